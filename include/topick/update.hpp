#pragma once

#include <cstdint>
#include <optional>

#include "topick/read.hpp"
#include "topick/train.hpp"

namespace topick {

/// The kinds of data that the model has learned from, and so can take more of.
Inputs inputs_of(const Model& model);

/// Reads documents to add to a model: under its stop words, but with words that it does not know.
Corpus read_added_documents(const Model& model, const DocumentsFile& file,
                            const Notes& notes = ignore_notes);
/// Likewise for texts in memory.
Corpus make_added_corpus(const Model& model, LabelsView texts);

/// Merges `added` into the data that the model holds, and trains on from the model, with its
/// options. A repeated like counts once, a rating replaces an older one, and a document replaces
/// the one with its id, unless it is only numbered. Without `iterations`, the sweeps follow the
/// share of the data that is new.
Model update(const Model& model, const Dataset& added,
             std::optional<std::int64_t> iterations = std::nullopt, const Device& device = Device(),
             const Observer& observer = {});

}  // namespace topick
