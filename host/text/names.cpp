#include "text/names.hpp"

#include <algorithm>

namespace topick {
namespace {

constexpr std::int64_t kLeastSightings = 3;
constexpr double kLeastOpeningShare = 0.6;
constexpr std::size_t kMostNameWords = 4;

struct Uses {
  std::int64_t all = 0;
  std::int64_t openings = 0;
};

bool goes_on_with_name(Token token) { return token.capital & token.attached; }

}  // namespace

std::vector<std::string> find_first_names(const TokenizedTexts& texts,
                                          const StopWords& stop_words) {
  const LabelsView words = texts.words();
  std::vector<Uses> uses(words.size());
  for (const TokenizedTexts::Run& run : texts.runs()) {
    const Tokens tokens = run.tokens;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      const Token next = i + 1 < tokens.size() ? tokens[i + 1] : Token{};
      const bool opens = tokens[i].capital & goes_on_with_name(next);
      Uses& word = uses[tokens[i].word];
      word.all += tokens[i].in_prose | !opens;  // In Titles Like This, Capitals Say Nothing
      word.openings += tokens[i].in_prose & opens;
    }
  }
  std::vector<std::string> names;
  for (std::int32_t word = 0; word < words.size(); ++word) {
    const auto [all, openings] = uses[word];
    if (openings >= kLeastSightings && openings >= kLeastOpeningShare * all &&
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
