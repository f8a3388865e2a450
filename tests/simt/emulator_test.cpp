// The emulator must catch the mistakes that the kernels' tests rely on it to catch.
#include <gmock/gmock.h>

#include <numeric>
#include <vector>

#include "common/warp.cuh"

namespace topick::cuda {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

__global__ void exclusive_sums(int* values) {
  __shared__ int warp_totals[4];
  values[threadIdx.x] = block_exclusive_sum(values[threadIdx.x], warp_totals);
}

__global__ void skip_a_barrier() {
  if (threadIdx.x < 40) __syncthreads();
}

__global__ void read_an_exited_lane(int* out) {
  if (threadIdx.x > 0) *out = __shfl_sync(kWholeWarp, 1, 0);
}

__global__ void forget_a_barrier(int* out) {
  int* const shared = dynamic_shared<int>();
  shared[threadIdx.x] = 1;
  out[threadIdx.x] = shared[blockDim.x - 1 - threadIdx.x];
}

TEST(Emulator, RunsCollectivesAcrossWarps) {
  std::vector<int> values(128);
  std::iota(values.begin(), values.end(), 0);
  launch(exclusive_sums, {1, 128}, values.data());
  for (int i = 0; i < 128; ++i) EXPECT_EQ(values[i], i * (i - 1) / 2);
}

TEST(Emulator, ReportsDivergentBarriersAndBadShuffles) {
  int out = 0;
  EXPECT_THAT([] { launch(skip_a_barrier, {1, 64}); },
              ThrowsMessage<simt::Error>(HasSubstr("deadlock")));
  EXPECT_THAT([&] { launch(read_an_exited_lane, {1, 32}, &out); },
              ThrowsMessage<simt::Error>(HasSubstr("absent lane")));
  EXPECT_THROW(launch(skip_a_barrier, {1, 32, simt::kSharedBytes + 1}), simt::Error);
}

TEST(Emulator, ShowsAMissingBarrier) {
  std::vector<int> out(64);
  launch(forget_a_barrier, {1, 64, 64 * sizeof(int)}, out.data());
  EXPECT_THAT(out, testing::Contains(-1));
}

}  // namespace
}  // namespace topick::cuda
