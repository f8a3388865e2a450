// Phrases: neighbours that occur together far more often than chance would have it, by normalised
// pointwise mutual information (Bouma 2009). Words are compared by their stems.
#pragma once

#include <string>
#include <vector>

#include "text/tokenized_texts.hpp"

namespace topick {

/// Joins the phrases of `text.joins`, or else those that it finds, and returns them.
std::vector<std::vector<std::string>> join_phrases(TokenizedTexts& texts, const TextSettings& text);

}  // namespace topick
