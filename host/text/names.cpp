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
  std::vector<std::int64_t> counts(words.size());
  for (const TokenizedTexts::Run& run : texts.runs()) {
    const Tokens tokens = run.tokens;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      const bool opens =
          tokens[i].capital && i + 1 < tokens.size() && goes_on_with_name(tokens[i + 1]);
      if (opens && !tokens[i].in_prose) continue;  // In Titles Like This, Capitals Say Nothing
      ++counts[tokens[i].word];
      openings[tokens[i].word] += opens;
    }
  }
  std::vector<std::string> names;
  for (std::int32_t word = 0; word < words.size(); ++word) {
    if (openings[word] >= kLeastSightings && openings[word] >= kLeastOpeningShare * counts[word] &&
        !stop_words.has(words[word]))
      names.emplace_back(words[word]);
  }
  return names;
}

void join_names(TokenizedTexts& texts, const std::vector<std::string>& first_names, NameRule rule) {
  if (first_names.empty()) return;
  std::vector<std::uint8_t> roles(texts.words().size(), TokenizedTexts::kFollows);
  for (const std::int32_t word : find_labels(texts.words(), as_labels(first_names))) {
    if (word >= 0) roles[word] |= TokenizedTexts::kOpens;
  }
  const auto length = [](Tokens rest) -> std::size_t {
    if (!rest[0].capital) return 1;
    rest = rest.first(std::min(rest.size(), kMostNameWords));
    return std::ranges::find_if_not(rest.subspan(1), goes_on_with_name) - rest.begin();
  };
  texts.join(roles, length, rule == NameRule::kDrop);
}

}  // namespace topick
