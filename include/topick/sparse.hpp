#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace topick {

/// Compressed sparse rows held elsewhere. Indices ascend within a row and do not repeat.
struct SparseView {
  std::int32_t columns = 0;
  std::span<const std::int64_t> offsets;  ///< rows + 1 positions in `indices` and `values`
  std::span<const std::int32_t> indices;
  std::span<const float> values;

  std::int32_t rows() const { return static_cast<std::int32_t>(offsets.size()) - 1; }
  std::int64_t entries() const { return offsets.back() - offsets.front(); }
  std::int64_t length(std::int32_t row) const { return offsets[row + 1] - offsets[row]; }
  std::span<const std::int32_t> indices_of(std::int32_t row) const {
    return indices.subspan(offsets[row], length(row));
  }
  std::span<const float> values_of(std::int32_t row) const {
    return values.subspan(offsets[row], length(row));
  }
  SparseView slice(std::int32_t first, std::int32_t count) const {
    return {columns, offsets.subspan(first, count + 1), indices, values};
  }
};

/// The owner of a SparseView's arrays.
struct SparseRows {
  std::int32_t columns = 0;
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int32_t> indices;
  std::vector<float> values;

  SparseView view() const { return {columns, offsets, indices, values}; }
  operator SparseView() const { return view(); }
  std::int32_t rows() const { return view().rows(); }

  void add(std::int32_t index, float value) {
    indices.push_back(index);
    values.push_back(value);
  }
  void end_row() { offsets.push_back(static_cast<std::int64_t>(indices.size())); }
};

SparseRows copy_of(SparseView matrix);
SparseRows transposed(SparseView matrix);

/// The given rows in the given order; -1 stands for an empty row.
SparseRows select_rows(SparseView matrix, std::span<const std::int32_t> rows);

/// Renames column c to `new_index[c]`, of `columns` in all, or drops it if that is -1.
/// No two columns may get the same index.
SparseRows rename_columns(SparseView matrix, std::span<const std::int32_t> new_index,
                          std::int32_t columns);

}  // namespace topick
