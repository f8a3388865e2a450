// Nearest neighbours among sparse rows, by an inverted index.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "topick/sparse.hpp"
#include "topick/topics.hpp"

namespace topick {

/// Scales each row to length 1, so that products are cosines.
SparseRows unit_rows(SparseRows rows);
/// Each row's `most` largest values.
SparseRows heaviest_of_rows(SparseView rows, std::int64_t most);
/// Every value becomes 1.
SparseRows ones_of(SparseView rows);

/// out += scale * the matrix's row
inline void add_row(SparseView matrix, std::int32_t row, float scale, float* out) {
  for (std::int64_t i = matrix.offsets[row]; i < matrix.offsets[row + 1]; ++i) {
    out[matrix.indices[i]] += scale * matrix.values[i];
  }
}

/// The dense product. Columns of `left` beyond the rows of `right` count for nothing.
Matrix product_of(SparseView left, SparseView right);

class NeighbourIndex {
 public:
  static constexpr std::int64_t kExact = std::numeric_limits<std::int64_t>::max();

  /// A column keeps only its `most_rows` largest values. That bounds the cost of a query by its
  /// length, and loses least: what very many rows share tells them apart least.
  explicit NeighbourIndex(SparseView rows, std::int64_t most_rows = kExact);

  /// One for each thread.
  class Search {
   public:
    explicit Search(const NeighbourIndex& index);

    /// The k rows with the greatest positive product, in no order. Of equals, the first are taken.
    const std::vector<Weighted>& nearest(SparseView queries, std::int32_t query, std::int32_t k,
                                         std::int32_t except = -1);

   private:
    SparseView by_column_;
    std::vector<float> products_;
    std::vector<char> is_touched_;
    std::vector<std::int32_t> touched_;
    std::vector<Weighted> found_;
  };

  /// Row q holds query q's k nearest. If `queries` are the indexed rows, none finds itself.
  SparseRows nearest(SparseView queries, std::int32_t k, bool are_own_rows) const;

 private:
  SparseRows by_column_;
};

/// For each query, the cosines of its k nearest rows.
SparseRows nearest_rows(SparseView queries, SparseView rows, std::int32_t k, bool are_same_rows);

}  // namespace topick
