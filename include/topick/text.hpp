// How text becomes words. The settings are in dataset.hpp.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "topick/dataset.hpp"
#include "topick/model.hpp"
#include "topick/notes.hpp"

namespace topick {

/// The usual `TextSettings::phrase_threshold`.
inline constexpr double kPhraseThreshold = 0.5;

/// The list called `english`, `chinese`, `chinese-names`, `russian`, `default` or `none`.
std::optional<std::vector<std::string>> built_in_stop_words(
    std::string_view name, Segmentation segmentation = Segmentation::kWords);

/// The entries on a dictionary's lines. As in jieba's, a frequency and a tag may follow an entry.
std::vector<std::string> dictionary_words(std::vector<std::string> lines);

/// The words that training on these UTF-8 texts would see in each, in order, between spaces.
Labels tokenize(LabelsView texts, const TextSettings& text = {}, const Notes& notes = ignore_notes);

/// Likewise, the words that a trained model sees.
Labels tokenize(LabelsView texts, const Model& model, const Notes& notes = ignore_notes);

}  // namespace topick
