#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "backend/backend.hpp"
#include "common/memory.hpp"

namespace topick::cuda {

struct alignas(16) RowSpan {
  std::int64_t begin;
  std::int32_t length, row;
};

/// Some of a sparse matrix's rows, as kernels see them: a block takes `spans[blockIdx.x]`.
struct RowsView {
  const RowSpan* spans;
  const std::int32_t* indices;
  const float* values;
};

/// A sparse matrix on the card, with its rows scheduled longest first.
class CardSparse final : public DeviceSparse {
 public:
  CardSparse(Context& context, const SparseRows& matrix)
      : indices_(context, matrix.indices), values_(context, matrix.values) {
    std::vector<RowSpan> spans(matrix.rows());
    for (std::int32_t row = 0; row < matrix.rows(); ++row) {
      spans[row] = {matrix.offsets[row], static_cast<std::int32_t>(matrix.view().length(row)), row};
    }
    std::ranges::stable_sort(spans, std::greater(), &RowSpan::length);
    lengths_.resize(spans.size());
    std::ranges::transform(spans, lengths_.begin(), &RowSpan::length);
    spans_ = {context, spans};
  }

  static const CardSparse& of(const DeviceSparse& base) {
    return dynamic_cast<const CardSparse&>(base);
  }

  std::int64_t rows() const { return std::ssize(lengths_); }
  RowsView view(std::int64_t first = 0) const {
    return {spans_.data() + first, indices_.data(), values_.data()};
  }

  /// Calls `launch(rows, count, size)` for buckets of rows that can share a launch shape: those
  /// whose `size_for(length)` is within a quarter of the longest one's.
  template <class SizeFor, class Launch>
  void for_each_bucket(SizeFor size_for, Launch launch) const {
    for (auto first = lengths_.begin(); first != lengths_.end();) {
      const int size = size_for(*first);
      const auto last = std::partition_point(first, lengths_.end(), [&](std::int32_t length) {
        return 4 * size_for(length) > 3 * size;
      });
      launch(view(first - lengths_.begin()), last - first, size);
      first = last;
    }
  }

 private:
  Array<std::int32_t> indices_;
  Array<float> values_;
  Array<RowSpan> spans_;
  std::vector<std::int32_t> lengths_;
};

}  // namespace topick::cuda
