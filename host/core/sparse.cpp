#include "topick/sparse.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/counting_sort.hpp"
#include "core/pages.hpp"

namespace topick {

SparseRows copy_of(SparseView matrix) {
  std::vector<std::int32_t> rows(matrix.rows());
  std::iota(rows.begin(), rows.end(), 0);
  return select_rows(matrix, rows);
}

SparseRows transposed(SparseView matrix) {
  CountingSort by_column = sort_by_column(matrix);
  const bool has_values = !matrix.values.empty();
  SparseRows result{matrix.rows(), by_column.offsets(),
                    large_vector<std::int32_t>(matrix.entries()),
                    large_vector<float>(has_values ? matrix.entries() : 0)};
  by_column.place([&](std::int32_t row, auto take) {
    for (std::int64_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      const std::int64_t slot = take(matrix.indices[entry]);
      result.indices[slot] = row;
      if (has_values) result.values[slot] = matrix.values[entry];
    }
  });
  return result;
}

SparseRows select_rows(SparseView matrix, std::span<const std::int32_t> rows) {
  SparseRows result{matrix.columns};
  for (const std::int32_t row : rows) {
    result.offsets.push_back(result.offsets.back() + (row < 0 ? 0 : matrix.length(row)));
  }
  result.indices = large_vector<std::int32_t>(result.offsets.back());
  result.values = large_vector<float>(result.offsets.back());
  parallel_runs(std::ssize(rows), 4096, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t i = first; i < last; ++i) {
      if (rows[i] < 0) continue;
      std::ranges::copy(matrix.indices_of(rows[i]), result.indices.begin() + result.offsets[i]);
      std::ranges::copy(matrix.values_of(rows[i]), result.values.begin() + result.offsets[i]);
    }
  });
  return result;
}

SparseRows rename_columns(SparseView matrix, std::span<const std::int32_t> new_index,
                          std::int32_t columns) {
  SparseRows result{columns};
  result.indices.reserve(matrix.entries());
  result.values.reserve(matrix.entries());
  std::vector<std::pair<std::int32_t, float>> kept;
  for (std::int32_t row = 0; row < matrix.rows(); ++row) {
    kept.clear();
    for (std::int64_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      const std::int32_t index = new_index[matrix.indices[entry]];
      if (index >= 0) kept.emplace_back(index, matrix.values[entry]);
    }
    if (!std::ranges::is_sorted(kept)) std::ranges::sort(kept);
    for (const auto& [index, value] : kept) result.add(index, value);
    result.end_row();
  }
  return result;
}

}  // namespace topick
