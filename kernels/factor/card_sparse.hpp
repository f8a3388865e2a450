#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "common/memory.hpp"

namespace topick::cuda {

/// A row, or a piece of one.
struct alignas(16) RowSpan {
  std::int64_t begin;
  std::int32_t length, row;
};

/// Some of a sparse matrix's spans, as kernels see them: a block takes `spans[blockIdx.x]`.
struct RowsView {
  const RowSpan* spans;
  const std::int32_t* indices;
  const float* values;
};

/// A long row's pieces are [first, last).
struct LongRow {
  std::int32_t row, first, last;
};

/// A sparse matrix on the card, with its rows scheduled longest first. The long ones are also cut
/// into pieces, so that no block is left with a large share of the matrix.
class CardSparse final : public DeviceSparse {
 public:
  CardSparse(Context& context, SparseView matrix);
  /// The card sorts the entries, of which there may be kMostTransposed.
  static std::unique_ptr<CardSparse> transposed(Context& context, SparseView matrix);
  static constexpr std::int64_t kMostTransposed = INT32_MAX;

  static const CardSparse& of(const DeviceSparse& base) {
    return dynamic_cast<const CardSparse&>(base);
  }

  std::int64_t row_count() const { return std::ssize(lengths_); }
  RowsView rows(std::int64_t first) const { return view_of(rows_.data() + first); }

  /// They come first among `rows`.
  const std::vector<LongRow>& long_rows() const { return long_rows_; }
  const LongRow* long_rows_on_card() const { return long_rows_on_card_.data(); }
  std::int64_t piece_count() const { return std::ssize(pieces_); }
  RowsView pieces(std::int64_t first) const { return view_of(pieces_.data() + first); }

  /// For the operation that is repeated on this matrix.
  Replay& replay() const { return replay_; }

  /// From row `first` on, calls `launch(rows, count, size)` for buckets that can share a launch
  /// shape: rows whose `size_for(length)` is within a quarter of the longest one's.
  template <class SizeFor, class Launch>
  void for_each_bucket(std::int64_t first, SizeFor size_for, Launch launch) const {
    for (auto begin = lengths_.begin() + first; begin != lengths_.end();) {
      const int size = size_for(*begin);
      const auto end = std::partition_point(begin, lengths_.end(), [&](std::int32_t length) {
        return 4 * size_for(length) > 3 * size;
      });
      launch(rows(begin - lengths_.begin()), end - begin, size);
      begin = end;
    }
  }

 private:
  CardSparse(Context& context, std::int64_t entries);

  void upload_entries(SparseView matrix);
  void schedule(Context& context, std::span<const std::int64_t> offsets);
  RowsView view_of(const RowSpan* spans) const { return {spans, indices_.data(), values_.data()}; }

  Array<std::int32_t> indices_;
  Array<float> values_;
  Array<RowSpan> rows_, pieces_;
  Array<LongRow> long_rows_on_card_;
  std::vector<LongRow> long_rows_;
  std::vector<std::int32_t> lengths_;
  mutable Replay replay_;
};

}  // namespace topick::cuda
