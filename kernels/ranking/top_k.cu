// Top-k in two passes over a row of scores. The first finds a floor that a few more than n of them
// reach, the second lists those, and radix selection on that list finds the best. Keys hold the
// item as well as the score, so no two are equal, and it does not matter which thread finds what.
#include "ranking/top_k.hpp"

#include <algorithm>
#include <cmath>

#include "common/warp.cuh"

namespace topick::cuda {
namespace {

constexpr int kDigitBits = 8;
constexpr int kThreads = 1 << kDigitBits;  // one for each bin
constexpr int kMaxima = 4 * kThreads;
constexpr int kMostListed = 2 * kMaxima;

struct Selection {
  DeviceRows scores;
  const std::int64_t* excluded_offsets;
  const std::int32_t* excluded;
  std::int64_t first_excluded;  ///< the offset that `excluded` starts at
  std::int32_t n;
  RankKey* keys;  ///< n for each row, cleared
};

/// The leading digits of the n-th best key, as far as they are known.
struct Threshold {
  RankKey prefix;
  int wanted;   ///< how many of the keys with this prefix are among the best
  int matches;  ///< how many keys have it
};

/// A key that exactly `wanted` of the `count` different keys reach. The block calls it together.
template <class KeyAt>
__device__ RankKey threshold_for(int wanted, int count, KeyAt key_at) {
  __shared__ int bins[kThreads];  // best digit first
  __shared__ int warp_totals[kThreads / kWarp];
  __shared__ Threshold found;
  Threshold known{0, wanted, count};
  RankKey known_bits = 0;
  for (int shift = 64 - kDigitBits; known.matches != known.wanted; shift -= kDigitBits) {
    bins[threadIdx.x] = 0;
    __syncthreads();
    for (std::uint32_t i = threadIdx.x; i < count; i += kThreads) {
      const RankKey key = key_at(i);
      if ((key & known_bits) == known.prefix) atomicAdd(&bins[(~key >> shift) % kThreads], 1);
    }
    __syncthreads();
    const int own = bins[threadIdx.x];
    const int better = block_exclusive_sum(own, warp_totals);
    if (better < known.wanted && known.wanted <= better + own) {
      found = {known.prefix | RankKey{kThreads - 1 - threadIdx.x} << shift, known.wanted - better,
               own};
    }
    __syncthreads();
    known = found;
    known_bits = ~RankKey{0} << shift;
  }
  return known.prefix;
}

/// Calls `visit(component, item, score)` for this thread's share of a row and its padding.
template <class Visit>
__device__ void for_each_score(const float* scores, std::uint32_t stride, Visit visit) {
#pragma unroll 4
  for (std::uint32_t item = 4 * threadIdx.x; item < stride; item += 4 * kThreads) {
    const float4 four = *reinterpret_cast<const float4*>(scores + item);
    visit(0, item, four.x);
    visit(1, item + 1, four.y);
    visit(2, item + 2, four.z);
    visit(3, item + 3, four.w);
  }
}

/// Lists the keys that reach a floor, and returns their number, which may exceed the list's room.
/// The floor is about the n-th greatest of the maxima of interleaved parts of the row.
__device__ int list_candidates(const float* scores, std::uint32_t stride, int n, RankKey* list) {
  __shared__ int listed;
  float maxima[4] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
  for_each_score(scores, stride,
                 [&](int i, std::uint32_t, float score) { maxima[i] = fmaxf(maxima[i], score); });
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int part = i * kThreads + threadIdx.x;
    list[part] = rank_key(maxima[i], part);
  }
  if (threadIdx.x == 0) listed = 0;
  const RankKey floor = threshold_for(n, kMaxima, [&](int i) { return list[i]; }) >> 32 << 32;

  for_each_score(scores, stride, [&](int, std::uint32_t item, float score) {
    if (score < score_of(floor) || rank_key(score, item) < floor) return;
    if (const int place = atomicAdd(&listed, 1); place < kMostListed)
      list[place] = rank_key(score, item);
  });
  __syncthreads();
  return listed;
}

/// Threads race only for places in the output, which has no order.
template <class KeyAt>
__device__ void write_best(int wanted, int count, KeyAt key_at, RankKey* out) {
  __shared__ int written;
  if (threadIdx.x == 0) written = 0;
  const RankKey least = threshold_for(wanted, count, key_at);
  __syncthreads();
  for (std::uint32_t i = threadIdx.x; i < count; i += kThreads) {
    if (const RankKey key = key_at(i); key >= least) out[atomicAdd(&written, 1)] = key;
  }
}

/// A block for each row of scores.
__global__ void __launch_bounds__(kThreads) select_best(Selection s) {
  __shared__ RankKey list[kMostListed];
  const std::int64_t row = blockIdx.x;
  float* const scores = s.scores[row];
  const std::int32_t items = s.scores.columns;

  // Excluded items and padding get the score that sorts below all others, and are never wanted.
  const std::int32_t* const excluded = s.excluded + (s.excluded_offsets[row] - s.first_excluded);
  const int excluded_count = s.excluded_offsets[row + 1] - s.excluded_offsets[row];
  for (int i = threadIdx.x; i < excluded_count; i += kThreads)
    scores[excluded[i]] = score_of(kNoItem);
  if (items + threadIdx.x < s.scores.stride) scores[items + threadIdx.x] = score_of(kNoItem);
  __syncthreads();
  const int wanted = min(s.n, items - excluded_count);
  if (wanted == 0) return;

  RankKey* const out = s.keys + row * s.n;
  const int listed =
      wanted <= 3 * kMaxima / 4 ? list_candidates(scores, s.scores.stride, wanted, list) : 0;
  if (wanted <= listed && listed <= kMostListed) {
    write_best(wanted, listed, [&](int i) { return list[i]; }, out);
  } else {  // a long list is wanted, or many scores tie
    write_best(wanted, items, [&](int i) { return rank_key(scores[i], i); }, out);
  }
}

class TiledRanker final : public Ranker {
 public:
  TiledRanker(Context& context, MatrixView items)
      : context_(context),
        items_(zeros(context, items.rows, items.columns)),
        tile_rows_(std::max<std::int64_t>(
            1, context.shapes().tile_scores / round_up(items.rows, kSliceFloats))),
        queries_(context),
        scores_(context),
        offsets_(context),
        excluded_(context),
        keys_(context) {
    upload(context, items, items_);
  }

  std::vector<RankKey> best(MatrixView queries, SparseView excluded, std::int32_t n) override {
    if (queries.rows == 0) return {};
    const DeviceRows on_card = reserve_rows(queries_, queries.rows, items_.columns);
    std::int64_t* const offsets = offsets_.reserve(excluded.offsets.size());
    std::int32_t* const indices = excluded_.reserve(excluded.entries());
    RankKey* const keys = keys_.reserve(queries.rows * n);
    upload(context_, queries, on_card);
    upload(context_, excluded.offsets, offsets);
    upload(context_, excluded.indices.subspan(excluded.offsets[0], excluded.entries()), indices);
    context_.runtime().clear(keys, sizeof(RankKey) * queries.rows * n);

    for (std::int64_t first = 0; first < queries.rows; first += tile_rows_) {
      const std::int64_t rows = std::min(tile_rows_, queries.rows - first);
      const DeviceRows scores = reserve_rows(scores_, rows, static_cast<std::int32_t>(items_.rows));
      // Scores are printed, and must agree with the exported vectors: no TF32 here.
      context_.runtime().multiply({on_card.slice(first, rows)}, transpose(items_), 1,
                                  Precision::kFloat, scores);
      launch(context_, select_best, {rows, kThreads},
             Selection{scores, offsets + first, indices, excluded.offsets[0], n, keys + first * n});
    }
    return download(context_, keys, queries.rows * n);
  }

 private:
  Context& context_;
  DeviceMatrix items_;
  std::int64_t tile_rows_;
  Workspace<float> queries_, scores_;
  Workspace<std::int64_t> offsets_;
  Workspace<std::int32_t> excluded_;
  Workspace<RankKey> keys_;
};

}  // namespace

std::unique_ptr<Ranker> make_ranker(Context& context, MatrixView items) {
  return std::make_unique<TiledRanker>(context, items);
}

}  // namespace topick::cuda
