#pragma once

#include <span>
#include <vector>

#include "topick/sparse.hpp"

namespace topick {

/// ln((1 + documents) / (1 + documents with the word)) + 1, for each word.
std::vector<float> inverse_document_frequencies(SparseView bags);

/// Unit rows of (1 + ln count) * idf.
SparseRows tfidf_rows(SparseView bags, std::span<const float> idf);

}  // namespace topick
