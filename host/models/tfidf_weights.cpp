#include "models/tfidf_weights.hpp"

#include <cmath>

#include "models/common.hpp"
#include "models/neighbours.hpp"

namespace topick {

std::vector<float> inverse_document_frequencies(SparseView bags) {
  const std::vector<std::int32_t> documents_with = column_counts(bags);
  std::vector<float> idf(bags.columns);
  for (std::int32_t word = 0; word < bags.columns; ++word) {
    idf[word] = std::log((1.0 + bags.rows()) / (1.0 + documents_with[word])) + 1;
  }
  return idf;
}

SparseRows tfidf_rows(SparseView bags, std::span<const float> idf) {
  SparseRows rows = copy_of(bags);
  for (std::size_t i = 0; i < rows.values.size(); ++i)
    rows.values[i] = (1 + std::log(rows.values[i])) * idf[rows.indices[i]];
  return unit_rows(std::move(rows));
}

}  // namespace topick
