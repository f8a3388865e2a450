// Names of people and places. Left in pieces, "John" ties together texts that share nothing else,
// and topics fill up with first and last names.
#pragma once

#include <string>
#include <vector>

#include "text/stop_words.hpp"
#include "text/tokenized_texts.hpp"

namespace topick {

/// The words that are usually capitalised and followed by another capitalised word.
std::vector<std::string> find_first_names(const TokenizedTexts& texts, const StopWords& stop_words);

/// Joins or drops each first name and the capitalised words after it.
void join_names(TokenizedTexts& texts, const std::vector<std::string>& first_names, NameRule rule);

}  // namespace topick
