#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace topick {

/// A row-major matrix held elsewhere in host memory.
struct MatrixView {
  const float* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;

  std::span<const float> operator[](std::int64_t row) const {
    return {data + row * columns, static_cast<std::size_t>(columns)};
  }
  std::span<const float> values() const { return {data, static_cast<std::size_t>(rows * columns)}; }
  MatrixView slice(std::int64_t first, std::int64_t count) const {
    return {data + first * columns, count, columns};
  }
};

/// The owner of a MatrixView's values.
struct Matrix {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<float> values;

  Matrix() = default;
  Matrix(std::int64_t row_count, std::int64_t column_count, float value = 0)
      : rows(row_count), columns(column_count), values(rows * columns, value) {}

  MatrixView view() const { return {values.data(), rows, columns}; }
  operator MatrixView() const { return view(); }
  std::span<const float> operator[](std::int64_t row) const { return view()[row]; }
  std::span<float> operator[](std::int64_t row) {
    return std::span(values).subspan(row * columns, columns);
  }
  bool operator==(const Matrix&) const = default;

  /// Adds rows of the same width.
  void append(MatrixView more) {
    values.insert(values.end(), more.values().begin(), more.values().end());
    rows += more.rows;
  }
};

/// The given rows in the given order.
Matrix select_rows(MatrixView matrix, std::span<const std::int32_t> rows);

}  // namespace topick
