// Which words a corpus keeps. The corpora made here have no ids or titles yet.
#pragma once

#include "text/word_counter.hpp"
#include "topick/dataset.hpp"
#include "topick/notes.hpp"

namespace topick {

/// Throws InputError if the settings make no sense.
void check_settings(const TextSettings& text);

NameRule name_rule(const TextSettings& text);

/// Settings for bags of words, whose maker has already chosen: what is unset prunes nothing.
TextSettings without_default_pruning(TextSettings text);

/// Settings under which new text gives the words of another program's model, as far as any can.
TextSettings settings_for(LabelsView vocabulary);

/// Drops stop words, and words that are too rare or too common, and merges those with one stem.
/// The rest keep their order.
Corpus choose_vocabulary(WordCounts counts, TextSettings text, const Notes& notes);

/// The place in `vocabulary` of each word, or of the word with its stem, or -1.
std::vector<std::int32_t> find_words(LabelsView vocabulary, LabelsView words,
                                     const TextSettings& text);

/// Renumbers the words as in `vocabulary`, and drops those that it lacks.
Corpus apply_vocabulary(const WordCounts& counts, LabelsView vocabulary, const TextSettings& text,
                        const Notes& notes);

}  // namespace topick
