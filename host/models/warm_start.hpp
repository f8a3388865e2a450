// What trainers share in going on from an older model.
#pragma once

#include <algorithm>

#include "core/tensor_names.hpp"
#include "topick/scorer.hpp"

namespace topick {

inline bool same_row(SparseView a, std::int32_t row_a, SparseView b, std::int32_t row_b) {
  return std::ranges::equal(a.indices_of(row_a), b.indices_of(row_b)) &&
         std::ranges::equal(a.values_of(row_a), b.values_of(row_b));
}

/// Gives each item that was liked in `start` the leading columns of the vector that it had there.
inline void resume_items(const Model& start, LabelsView ids, Matrix& vectors) {
  const Scorer old(start);
  tensor::require(old.item_vectors.columns >= vectors.columns, tensor::kItemVectors);
  const std::vector<std::int32_t> places = find_labels(old.items, ids);
  for (std::int32_t item = 0; item < vectors.rows; ++item) {
    if (places[item] < 0 || places[item] >= old.likes.columns) continue;
    std::copy_n(old.item_vectors[places[item]].begin(), vectors.columns, vectors[item].begin());
  }
}

}  // namespace topick
