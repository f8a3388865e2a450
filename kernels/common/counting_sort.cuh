// A stable counting sort of elements that come in rows, with no atomics and no second copy.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "common/memory.hpp"
#include "common/warp.cuh"

namespace topick::cuda {

/// Keys ascend within a row. Element i goes to the bucket of its key in group i % groups.
struct SortKeys {
  constexpr std::int64_t buckets() const { return std::int64_t{count} * groups; }

  const std::uint32_t* row_begin;
  const std::uint32_t* keys;
  std::int32_t count;  ///< of possible keys
  std::int32_t groups = 1;
};

namespace sorting {

inline constexpr int kThreads = 256;

/// Each band of rows has a cursor for each bucket.
struct Bands {
  const std::int32_t* first_row;
  std::uint32_t* cursors;
  std::uint32_t* bucket_begin;
  std::int32_t count;
};

/// A block for each band, which takes its rows in turn, and a thread for each run of equal keys in
/// a row: no two meet on a cursor.
template <class Place>
__global__ void __launch_bounds__(kThreads)
    visit_bands(SortKeys in, Bands bands, bool only_counts, Place place) {
  std::uint32_t* const cursors = bands.cursors + blockIdx.x * in.buckets();
  for (int row = bands.first_row[blockIdx.x]; row < bands.first_row[blockIdx.x + 1]; ++row) {
    const std::uint32_t begin = in.row_begin[row], end = in.row_begin[row + 1];
    for (std::uint32_t first = begin + threadIdx.x; first < end; first += kThreads) {
      const std::uint32_t key = in.keys[first];
      if (first > begin && in.keys[first - 1] == key) continue;
      for (std::uint32_t i = first; i < end && in.keys[i] == key; ++i) {
        const std::int64_t bucket = std::int64_t{in.count} * (i % in.groups) + key;
        const std::uint32_t position = bands.bucket_begin[bucket] + cursors[bucket]++;
        if (!only_counts) place(row, i, position);
      }
    }
    __syncthreads();
  }
}

/// A thread for each bucket. It turns the bands' counts into cursors, and leaves their total where
/// the next bucket will begin.
static __global__ void start_cursors(Bands bands, std::int64_t buckets) {
  const std::int64_t bucket = thread_in_grid();
  if (bucket >= buckets) return;
  std::uint32_t total = 0;
  for (int band = 0; band < bands.count; ++band) {
    std::uint32_t& cursor = bands.cursors[band * buckets + bucket];
    const std::uint32_t count = cursor;
    cursor = total;
    total += count;
  }
  bands.bucket_begin[bucket + 1] = total;
}

/// As many bands as fill the card, unless their cursors would outweigh the elements.
inline std::vector<std::int32_t> cut_bands(std::span<const std::uint32_t> row_begin,
                                           std::int64_t buckets) {
  constexpr std::int64_t kMostBands = 1024;
  constexpr std::int64_t kFewCursors = 1 << 25;
  const auto rows = static_cast<std::int32_t>(row_begin.size() - 1);
  const std::int64_t elements = row_begin.back();
  const std::int64_t fit = std::max(elements / 2, kFewCursors) / (buckets + 1);
  const auto bands =
      std::clamp<std::int64_t>(std::min<std::int64_t>(fit, rows / 16), 1, kMostBands);
  // A block takes as long over a short row as over one that keeps its threads busy.
  return cut_by_cost(rows, (elements + std::int64_t{rows} * kThreads) / bands + 1,
                     [&](std::int32_t i) { return row_begin[i + 1] - row_begin[i] + kThreads; });
}

}  // namespace sorting

/// Calls `place(row, element, sorted position)` on the card, and returns where each bucket begins.
/// `row_begin` is the host's copy of the keys'.
template <class Place>
std::vector<std::uint32_t> counting_sort(Context& context, SortKeys keys,
                                         std::span<const std::uint32_t> row_begin, Place place) {
  const Array<std::int32_t> first_row(context, sorting::cut_bands(row_begin, keys.buckets()));
  const auto count = static_cast<std::int32_t>(first_row.size() - 1);
  const auto cursors = Array<std::uint32_t>::zeros(context, count * keys.buckets());
  auto bucket_begin = Array<std::uint32_t>::zeros(context, keys.buckets() + 1);
  const sorting::Bands bands{first_row.data(), cursors.data(), bucket_begin.data(), count};
  const Grid grid{count, sorting::kThreads};

  launch(context, sorting::visit_bands<Place>, grid, keys, bands, true, place);
  launch(context, sorting::start_cursors, grid_for(keys.buckets()), bands, keys.buckets());
  std::vector<std::uint32_t> offsets = bucket_begin.download();
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  bucket_begin.upload(offsets);
  launch(context, sorting::visit_bands<Place>, grid, keys, bands, false, place);
  return offsets;
}

}  // namespace topick::cuda
