// Which words a corpus keeps. The corpora made here have no ids or titles yet.
#pragma once

#include "text/word_counter.hpp"
#include "topick/dataset.hpp"
#include "topick/notes.hpp"

namespace topick {

/// Settings for bags of words, whose maker has already chosen: what is unset prunes nothing.
TextSettings without_default_pruning(TextSettings text);

/// Drops stop words, and words that are too rare or too common. The rest keep their order.
Corpus choose_vocabulary(const WordCounts& counts, TextSettings text, const Notes& notes);

/// Renumbers the words as in `vocabulary`, and drops those that it lacks.
Corpus apply_vocabulary(const WordCounts& counts, LabelsView vocabulary, const TextSettings& text,
                        const Notes& notes);

}  // namespace topick
