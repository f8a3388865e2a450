// Top-k by radix selection. Keys hold the item as well as the score, so no two are equal, and the
// set that is selected does not depend on which thread finds what.
#include "ranking/top_k.hpp"

#include <algorithm>

#include "common/warp.cuh"

namespace topick::cuda {
namespace {

constexpr int kDigitBits = 11;  // Two passes then settle most rows.
constexpr int kBins = 1 << kDigitBits;
constexpr int kThreads = 256;
constexpr int kBinsOfThread = kBins / kThreads;

struct Selection {
  DeviceRows scores;
  const std::int64_t* excluded_offsets;
  const std::int32_t* excluded;
  std::int32_t n;
  RankKey* keys;  ///< n for each row, cleared
};

/// The leading digits of the n-th best key, as far as they are known.
struct Threshold {
  RankKey prefix;
  int wanted;   ///< how many of the keys with this prefix are among the best
  int matches;  ///< how many keys have it
};

/// Narrows the threshold by one digit. `bins` count keys that share its prefix, best digit first.
__device__ void choose_digit(const int* bins, int shift, Threshold& threshold) {
  __shared__ int warp_totals[kThreads / kWarp];
  const int first = threadIdx.x * kBinsOfThread;
  const Threshold known = threshold;
  int own = 0;
  for (int bin = first; bin < first + kBinsOfThread; ++bin) own += bins[bin];
  int better = block_exclusive_sum(own, warp_totals);
  for (int bin = first; bin < first + kBinsOfThread; better += bins[bin++]) {
    if (better >= known.wanted || better + bins[bin] < known.wanted) continue;
    threshold = {known.prefix | static_cast<RankKey>(kBins - 1 - bin) << shift,
                 known.wanted - better, bins[bin]};
  }
  __syncthreads();
}

/// A block for each row of scores. Threads race only for places in the output, which has no order.
__global__ void __launch_bounds__(kThreads) select_best(Selection s) {
  __shared__ int bins[kBins];
  __shared__ Threshold threshold;
  __shared__ int written;
  const std::int64_t row = blockIdx.x;
  float* const scores = s.scores[row];
  const std::int32_t items = s.scores.columns;

  // An excluded item gets the score that sorts below all others, and is then never wanted.
  const std::int64_t first = s.excluded_offsets[row];
  const int excluded = s.excluded_offsets[row + 1] - first;
  for (int i = threadIdx.x; i < excluded; i += kThreads)
    scores[s.excluded[first + i]] = score_of(kNoItem);
  const int wanted = min(s.n, items - excluded);
  if (wanted == 0) return;
  if (threadIdx.x == 0) {
    threshold = {0, wanted, items};
    written = 0;
  }

  RankKey known_bits = 0;
  // The last digit overlaps the one before, whose bits it finds again.
  for (int shift = 64 - kDigitBits;; shift = max(shift - kDigitBits, 0)) {
    for (int bin = threadIdx.x; bin < kBins; bin += kThreads) bins[bin] = 0;
    __syncthreads();
    const RankKey prefix = threshold.prefix;
#pragma unroll 4
    for (std::uint32_t item = threadIdx.x; item < items; item += kThreads) {
      const RankKey key = rank_key(scores[item], item);
      if ((key & known_bits) == prefix) atomicAdd(&bins[kBins - 1 - (key >> shift) % kBins], 1);
    }
    __syncthreads();
    choose_digit(bins, shift, threshold);
    if (threshold.matches == threshold.wanted) break;
    known_bits = ~RankKey{0} << shift;
  }

  const RankKey least = threshold.prefix;
#pragma unroll 4
  for (std::uint32_t item = threadIdx.x; item < items; item += kThreads) {
    const RankKey key = rank_key(scores[item], item);
    if (key >= least) s.keys[row * s.n + atomicAdd(&written, 1)] = key;
  }
}

class TiledRanker final : public Ranker {
 public:
  TiledRanker(Context& context, MatrixView items, std::int64_t tile_scores)
      : context_(context),
        items_(zeros(context, items.rows, items.columns)),
        tile_rows_(std::max<std::int64_t>(1, tile_scores / round_up(items.rows, kSliceFloats))),
        scores_(context) {
    upload(context, items, items_);
  }

  std::vector<RankKey> best(MatrixView queries, SparseView excluded, std::int32_t n) override {
    const DeviceMatrix on_card = zeros(context_, queries.rows, items_.columns);
    upload(context_, queries, on_card);
    Array<std::int64_t> offsets(context_, excluded.offsets.size());
    Array<std::int32_t> indices(context_, excluded.indices.size());
    offsets.upload(excluded.offsets);
    indices.upload(excluded.indices);
    const auto keys = Array<RankKey>::zeros(context_, queries.rows * n);

    const auto items = static_cast<std::int32_t>(items_.rows);
    const auto stride = static_cast<std::int32_t>(round_up(items, kSliceFloats));
    for (std::int64_t first = 0; first < queries.rows; first += tile_rows_) {
      const std::int64_t rows = std::min(tile_rows_, queries.rows - first);
      const DeviceRows scores{scores_.reserve(rows * stride), rows, items, stride};
      // Scores are printed, and must agree with the exported vectors: no TF32 here.
      context_.runtime().multiply({on_card.slice(first, rows)}, transpose(items_), 1,
                                  Precision::kFloat, scores);
      launch(select_best, {rows, kThreads},
             Selection{scores, offsets.data() + first, indices.data(), n, keys.data() + first * n});
    }
    return keys.download();
  }

 private:
  Context& context_;
  DeviceMatrix items_;
  std::int64_t tile_rows_;
  Workspace<float> scores_;
};

}  // namespace

std::unique_ptr<Ranker> make_ranker(Context& context, MatrixView items, std::int64_t tile_scores) {
  return std::make_unique<TiledRanker>(context, items, tile_scores);
}

}  // namespace topick::cuda
