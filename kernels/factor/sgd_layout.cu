#include "factor/sgd_layout.hpp"

#include "common/warp.cuh"

namespace topick::cuda {
namespace {

__global__ void count_degrees(const SgdEntry* entries, std::int64_t count, std::int32_t* degrees) {
  if (const std::int64_t i = thread_in_grid(); i < count) atomicAdd(&degrees[entries[i].item], 1);
}

/// A thread for each user. It shuffles in place, so the card never holds the entries twice.
__global__ void cut_runs(const std::int64_t* offsets, const std::int64_t* first_run,
                         std::int32_t users, Random random, SgdEntry* entries, SgdRun* runs) {
  const std::int64_t user = thread_in_grid();
  if (user >= users) return;
  const std::int64_t begin = offsets[user];
  const auto length = static_cast<std::int32_t>(offsets[user + 1] - begin);
  const std::uint64_t key = key_of(random(user));
  for (std::int32_t i = 1; i < length; ++i)
    std::swap(entries[begin + i], entries[begin + below(i + 1, quick_random(key, i))]);
  for (std::int64_t run = first_run[user], first = 0; first < length;
       first += SgdRun::kMostEntries) {
    runs[run++] = {begin + first, static_cast<std::int32_t>(user),
                   min(SgdRun::kMostEntries, static_cast<std::int32_t>(length - first))};
  }
}

}  // namespace

SgdLayout::SgdLayout(Context& context, SparseView matrix, std::uint64_t seed)
    : entries(context, matrix.entries()),
      offsets(context, matrix.offsets.size()),
      item_degrees(Array<std::int32_t>::zeros(context, matrix.columns)) {
  upload_with(context, entries.data(), matrix.entries(),
              [&](SgdEntry* out, std::int64_t first, std::int64_t last) {
                for (std::int64_t i = first; i < last; ++i)
                  *out++ = {matrix.indices[i], matrix.values[i]};
              });
  offsets.upload(matrix.offsets);
  launch(context, count_degrees, grid_for(matrix.entries()), entries.data(), matrix.entries(),
         item_degrees.data());

  std::vector<std::int64_t> first_run{0};
  for (std::int32_t user = 0; user < matrix.rows(); ++user)
    first_run.push_back(first_run.back() + ceil_div(matrix.length(user), SgdRun::kMostEntries));
  runs = Array<SgdRun>(context, first_run.back());
  launch(context, cut_runs, grid_for(matrix.rows(), 2 * kWarp), offsets.data(),
         Array<std::int64_t>(context, first_run).data(), matrix.rows(),
         Random{seed, Stream::kSgdRuns}, entries.data(), runs.data());
}

}  // namespace topick::cuda
