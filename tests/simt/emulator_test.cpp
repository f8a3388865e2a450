// The emulator must catch the mistakes that the kernels' tests rely on it to catch.
#include <gmock/gmock.h>

#include <numeric>
#include <vector>

#include "common/memory.hpp"
#include "common/warp.cuh"
#include "simt/emulated_backend.hpp"
#include "topick/error.hpp"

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

__global__ void add(int* sum, int value) { *sum += value; }

class Emulator : public testing::Test {
 protected:
  Context context_{simt::make_emulated_runtime(), {}};
};

TEST_F(Emulator, RunsCollectivesAcrossWarps) {
  std::vector<int> values(128);
  std::iota(values.begin(), values.end(), 0);
  launch(context_, exclusive_sums, {1, 128}, values.data());
  for (int i = 0; i < 128; ++i) EXPECT_EQ(values[i], i * (i - 1) / 2);
}

TEST_F(Emulator, ReportsDivergentBarriersAndBadShuffles) {
  int out = 0;
  EXPECT_THAT([&] { launch(context_, skip_a_barrier, {1, 64}); },
              ThrowsMessage<simt::Error>(HasSubstr("deadlock")));
  EXPECT_THAT([&] { launch(context_, read_an_exited_lane, {1, 32}, &out); },
              ThrowsMessage<simt::Error>(HasSubstr("absent lane")));
  EXPECT_THROW(launch(context_, skip_a_barrier, {1, 32, simt::kSharedBytes + 1}), simt::Error);
}

TEST_F(Emulator, ShowsAMissingBarrier) {
  std::vector<int> out(64);
  launch(context_, forget_a_barrier, {1, 64, 64 * sizeof(int)}, out.data());
  EXPECT_THAT(out, testing::Contains(-1));
}

TEST_F(Emulator, ShowsAnArgumentThatAGraphsKeyLeavesOut) {
  Replay stale, keyed;
  int stale_sum = 0, keyed_sum = 0;
  const std::size_t launches = simt::graph_launches;
  for (const int value : {1, 1, 1, 10, 10, 10}) {
    stale.run(context_, [&] { launch(context_, add, {1, 1}, &stale_sum, value); });
    keyed.run(context_, [&] { launch(context_, add, {1, 1}, &keyed_sum, value); }, value);
  }
  EXPECT_EQ(stale_sum, 6);
  EXPECT_EQ(keyed_sum, 33);
  EXPECT_EQ(simt::graph_launches - launches, 5 + 4);
}

TEST_F(Emulator, RecordsAGraphAgainWhenMemoryHasMoved) {
  Replay replay;
  Workspace<int> workspace(context_);
  for (const int size : {1, 1000}) {
    int* const sum = workspace.reserve(size);
    *sum = 0;
    for (int i = 0; i < 3; ++i)
      replay.run(context_, [&] { launch(context_, add, {1, 1}, sum, 1); });
    EXPECT_EQ(*sum, 3);
  }
}

TEST_F(Emulator, RefusesToRecordWhatACardWould) {
  const Array<int> array(context_, 1);
  EXPECT_THROW(context_.runtime().record([&] { array.download(); }), simt::Error);
  EXPECT_THROW(context_.runtime().record([&] { Array<int>(context_, 1); }), simt::Error);
}

TEST(Shapes, AreReadFromAListAndChecked) {
  const Shapes shapes = Shapes::parse("draw_lanes=4,graphs=0");
  EXPECT_EQ(shapes.draw_lanes, 4);
  EXPECT_EQ(shapes.graphs, 0);
  EXPECT_EQ(shapes.long_row, Shapes{}.long_row);
  for (const char* list : {"lanes=4", "draw_lanes=3", "draw_lanes=16", "graphs", "graphs=1x"})
    EXPECT_THROW(Shapes::parse(list), InputError) << list;
}

}  // namespace
}  // namespace topick::cuda
