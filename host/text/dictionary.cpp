#include "text/dictionary.hpp"

#include <algorithm>
#include <utility>

#include "text/characters.hpp"
#include "topick/text.hpp"

namespace topick {
namespace {

bool is_spelled(UChar32 character) {
  return (U_GET_GC_MASK(character) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_ND_MASK)) != 0 &&
         !is_unspaced(character);
}

bool is_inside_word(std::string_view text, std::size_t position) {
  return is_spelled(first_character(text.substr(position))) &&
         is_spelled(last_character(text.substr(0, position)));
}

}  // namespace

std::vector<std::string> dictionary_words(std::vector<std::string> lines) {
  for (std::string& line : lines) {
    // "Windows 95" is all entry, but Chinese has no use for a space.
    for (std::string_view rest = line; !rest.empty() && rest[0] != ' ';) {
      if (!is_unspaced(take_character(rest))) continue;
      line.resize(std::min(line.size(), line.find(' ')));
      break;
    }
    line.resize(std::min(line.size(), line.find('\t')));
  }
  return lines;
}

Dictionary::Dictionary(Labels words) : words_(std::move(words)) {
  for (std::int32_t i = 0; i < words_.size(); ++i) {
    const std::string_view word = words_[i];
    // An entry of one character has nothing to keep together, and would only cut other words.
    bool is_first = true;
    for (std::string_view rest = word; !rest.empty(); is_first = false) {
      take_character(rest);
      is_whole_[word.substr(0, word.size() - rest.size())] |= rest.empty() && !is_first;
    }
  }
}

std::size_t Dictionary::longest_at(std::string_view text, std::size_t start) const {
  std::size_t longest = 0;
  for (std::string_view rest = text.substr(start); !rest.empty();) {
    take_character(rest);
    const std::size_t end = text.size() - rest.size();
    const auto found = is_whole_.find(text.substr(start, end - start));
    if (found == is_whole_.end()) break;
    if (found->second && !is_inside_word(text, end)) longest = end - start;
  }
  return longest > 0 && !is_inside_word(text, start) ? longest : 0;
}

}  // namespace topick
