// Bags of words in the format of Blei's lda-c: `pairs word:count word:count ...`, a document a
// line.
#pragma once

#include <filesystem>
#include <optional>

#include "data/line_reader.hpp"
#include "text/word_counter.hpp"
#include "topick/notes.hpp"

namespace topick {

bool looks_like_ldac(LineReader& lines);

/// The words are those of the file `vocabulary`. If that is empty they are those of a trained
/// model's, and then one nameless word for all ids beyond; or else the ids themselves.
WordCounts read_ldac(LineReader& lines, const std::filesystem::path& vocabulary,
                     std::optional<LabelsView> model_vocabulary, const Notes& notes);

}  // namespace topick
