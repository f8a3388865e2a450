#pragma once

#include "topick/model.hpp"

namespace topick {

/// Topic proportions for new bags of words, by Gibbs sampling against an LDA model's fixed topics.
/// Random numbers count from each document's own start, so its batch cannot change its result.
Matrix infer_by_gibbs(const Model& model, SparseView bags);

}  // namespace topick
