#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/parallel.hpp"
#include "topick/sparse.hpp"

namespace topick {

/// Sums positive values by column, in time proportional to what was added.
class RowAccumulator {
 public:
  explicit RowAccumulator(std::int32_t columns) : sums_(columns), touched_(columns + 1) {}

  void add(std::int32_t column, float value) {
    touched_[size_] = column;
    size_ += sums_[column] == 0 ? 1 : 0;
    sums_[column] += value;
  }

  void add(SparseView matrix, std::int32_t row) {
    for (std::int64_t i = matrix.offsets[row]; i < matrix.offsets[row + 1]; ++i) {
      add(matrix.indices[i], matrix.values[i]);
    }
  }

  std::size_t size() const { return size_; }
  void sort() { std::sort(touched_.data(), touched_.data() + size_); }

  /// Calls `visit(column, sum)` for each column that has one, and starts again from zero.
  template <class Visit>
  void drain(Visit visit) {
    for (const std::int32_t column : std::span(touched_.data(), std::exchange(size_, 0))) {
      visit(column, std::exchange(sums_[column], 0));
    }
  }

  /// Drains the sums into a new row.
  void flush(SparseRows& out) {
    sort();
    drain([&](std::int32_t column, float sum) { out.add(column, sum); });
    out.end_row();
  }

 private:
  std::vector<float> sums_;
  std::vector<std::int32_t> touched_;
  std::size_t size_ = 0;
};

/// The rows of all the parts, in order.
inline SparseRows stack_rows(std::vector<SparseRows> parts, std::int32_t columns) {
  SparseRows result{columns};
  std::vector<std::int64_t> starts;
  for (const SparseRows& part : parts) {
    const std::int64_t start = starts.emplace_back(result.offsets.back());
    for (std::int32_t row = 1; row <= part.rows(); ++row)
      result.offsets.push_back(start + part.offsets[row]);
  }
  result.indices.resize(result.offsets.back());
  result.values.resize(result.offsets.back());
  parallel_for(std::ssize(parts), [&](std::int64_t i) {
    const SparseRows part = std::move(parts[i]);
    std::ranges::copy(part.indices, result.indices.begin() + starts[i]);
    std::ranges::copy(part.values, result.values.begin() + starts[i]);
  });
  return result;
}

/// Builds a sparse matrix in parallel: `fill(row, accumulator)` adds up each row.
template <class Fill>
SparseRows build_rows(std::int32_t rows, std::int32_t columns, Fill fill) {
  constexpr std::int64_t kRun = 256;
  std::vector<SparseRows> runs(ceil_div(rows, kRun));
  parallel_for(
      std::ssize(runs), [&] { return RowAccumulator(columns); },
      [&](RowAccumulator& sums, std::int64_t run) {
        for (std::int32_t row = run * kRun; row < std::min<std::int64_t>(rows, (run + 1) * kRun);
             ++row) {
          fill(row, sums);
          sums.flush(runs[run]);
        }
      });

  return stack_rows(std::move(runs), columns);
}

}  // namespace topick
