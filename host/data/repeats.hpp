#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <tuple>
#include <vector>

#include "core/parallel.hpp"
#include "topick/sparse.hpp"

namespace topick {

inline double sum_of(std::span<const float> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// Sorts each row, and replaces the entries of one column by `merge(values, row)`, with the values
/// in the order that they had.
template <class Merge>
void merge_repeats(SparseRows& matrix, Merge merge) {
  parallel_runs(matrix.rows(), 1024, [&](std::int64_t first, std::int64_t last) {
    std::vector<std::tuple<std::int32_t, std::int64_t, float>> entries;
    for (std::int64_t row = first; row < last; ++row) {
      if (std::ranges::is_sorted(matrix.view().indices_of(row))) continue;
      entries.clear();
      for (std::int64_t i = matrix.offsets[row]; i < matrix.offsets[row + 1]; ++i) {
        entries.emplace_back(matrix.indices[i], i, matrix.values[i]);
      }
      std::ranges::sort(entries);
      for (std::int64_t i = matrix.offsets[row]; const auto& [index, place, value] : entries) {
        matrix.indices[i] = index;
        matrix.values[i++] = value;
      }
    }
  });
  std::int64_t kept = 0;
  for (std::int64_t row = 0, i = 0; row < matrix.rows(); ++row) {
    for (const std::int64_t end = matrix.offsets[row + 1]; i < end; ++kept) {
      const std::int32_t index = matrix.indices[i];
      const std::int64_t first = i;
      while (i < end && matrix.indices[i] == index) ++i;
      matrix.indices[kept] = index;
      matrix.values[kept] = merge(std::span<const float>(&matrix.values[first], i - first), row);
    }
    matrix.offsets[row + 1] = kept;
  }
  matrix.indices.resize(kept);
  matrix.values.resize(kept);
}

}  // namespace topick
