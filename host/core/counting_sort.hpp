#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/parallel.hpp"
#include "topick/sparse.hpp"

namespace topick {

/// A stable parallel counting sort of elements that come in rows, such as a sparse matrix's.
///
/// `visit(row, take)` calls `take(bucket)` for each of the row's elements, in order. It is called
/// twice: the constructor counts, and in `place` each `take` returns the element's sorted position.
class CountingSort {
 public:
  /// `row_offsets` says how the work grows with the rows; it only balances the threads.
  template <class Visit>
  CountingSort(std::span<const std::int64_t> row_offsets, std::int64_t buckets, Visit visit)
      : offsets_(buckets + 1) {
    const std::int64_t work = row_offsets.back() - row_offsets.front();
    // Each band has a cursor for each bucket, and those must not outweigh the elements.
    const std::int64_t bands =
        std::clamp<std::int64_t>(work / (buckets + 1) / 4, 1, omp_get_max_threads());
    bands_ = cut_by_cost(static_cast<std::int32_t>(row_offsets.size()) - 1, work / bands + 1,
                         [&](std::int32_t row) { return row_offsets[row + 1] - row_offsets[row]; });
    cursors_.assign(bands_.size() - 1, std::vector<std::int64_t>(buckets));
    place(visit);
    for (std::int64_t bucket = 0, total = 0; bucket < buckets; ++bucket) {
      for (std::vector<std::int64_t>& cursors : cursors_) {
        std::swap(total, cursors[bucket]);
        total += cursors[bucket];
      }
      offsets_[bucket + 1] = total;
    }
  }

  /// Where each bucket starts, and last the number of elements.
  const std::vector<std::int64_t>& offsets() const { return offsets_; }

  template <class Visit>
  void place(Visit visit) {
    parallel_for(std::ssize(cursors_), [&](std::int64_t band) {
      const auto take = [cursors = cursors_[band].data()](std::int64_t bucket) {
        return cursors[bucket]++;
      };
      for (std::int32_t row = bands_[band]; row < bands_[band + 1]; ++row) visit(row, take);
    });
  }

 private:
  std::vector<std::int64_t> offsets_;
  std::vector<std::int32_t> bands_;
  std::vector<std::vector<std::int64_t>> cursors_;
};

inline CountingSort sort_by_column(SparseView matrix) {
  return {matrix.offsets, matrix.columns, [&](std::int32_t row, auto take) {
            for (const std::int32_t column : matrix.indices_of(row)) take(column);
          }};
}

}  // namespace topick
