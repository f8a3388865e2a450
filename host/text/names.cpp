#include "text/names.hpp"

#include <algorithm>

namespace topick {
namespace {

constexpr std::int64_t kLeastSightings = 3;
constexpr double kLeastOpeningShare = 0.6;
constexpr std::size_t kMostNameWords = 4;

bool goes_on_with_name(Token token) { return token.capital && token.attached; }

}  // namespace

std::vector<std::string> find_first_names(const TokenizedTexts& texts,
                                          const StopWords& stop_words) {
  const LabelsView words = texts.words();
  std::vector<std::int64_t> openings(words.size());
  std::int64_t capitals = 0;
  std::int64_t all = 0;
  for (const auto& [tokens, offsets] : texts.runs()) {
    all += std::ssize(tokens);
    for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
      capitals += tokens[i].capital;
      if (tokens[i].capital && goes_on_with_name(tokens[i + 1])) ++openings[tokens[i].word];
    }
  }
  if (2 * capitals > all) return {};  // In Titles Such As This, Capitals Say Nothing

  const std::vector<std::int64_t> counts = texts.word_counts();
  Labels found;
  for (std::int32_t word = 0; word < words.size(); ++word) {
    if (openings[word] >= kLeastSightings && openings[word] >= kLeastOpeningShare * counts[word])
      found.push_back(words[word]);
  }
  const std::vector<std::uint8_t> is_stop_word = stop_words.among(found);
  std::vector<std::string> names;
  for (std::int32_t i = 0; i < found.size(); ++i) {
    if (!is_stop_word[i]) names.emplace_back(found[i]);
  }
  return names;
}

void join_names(TokenizedTexts& texts, const std::vector<std::string>& first_names, NameRule rule) {
  if (first_names.empty()) return;
  Labels wanted;
  for (const std::string& name : first_names) wanted.push_back(name);
  std::vector<std::uint8_t> is_first_name(texts.words().size());
  for (const std::int32_t word : find_labels(texts.words(), wanted)) {
    if (word >= 0) is_first_name[word] = 1;
  }
  const auto length = [&](Tokens rest) -> std::size_t {
    if (!rest[0].capital || !is_first_name[rest[0].word]) return 1;
    rest = rest.first(std::min(rest.size(), kMostNameWords));
    return std::ranges::find_if_not(rest.subspan(1), goes_on_with_name) - rest.begin();
  };
  texts.join(length, rule == NameRule::kDrop);
}

}  // namespace topick
