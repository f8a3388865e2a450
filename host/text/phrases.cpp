#include "text/phrases.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/counting_sort.hpp"
#include "text/stems.hpp"
#include "text/stop_words.hpp"

namespace topick {
namespace {

constexpr std::size_t kPasses = 2;  // the second joins phrases to words and to each other
constexpr std::int32_t kLeastDocuments = 5;

/// Two neighbours' stems, and the text that has them.
struct Sighting {
  std::int32_t left, right, text;
};

struct Tally {
  std::int64_t count = 0;
  std::int32_t texts = 0;
  std::int32_t last_text = -1;
};

std::uint64_t key_of(std::uint32_t left, std::uint32_t right) {
  return std::uint64_t{left} << 32 | right;
}

class Phrases {
 public:
  Phrases(TokenizedTexts& texts, const TextSettings& text)
      : texts_(texts), text_(text), stems_(text.stemmers), stop_words_(text) {
    meet_new_words();
  }

  /// The pairs of this pass, sorted.
  std::vector<std::string> find() {
    count_stems();
    const std::vector<std::vector<Sighting>> by_run = sight_pairs();
    std::vector<std::int64_t> run_offsets{0};
    for (const auto& run : by_run) run_offsets.push_back(run_offsets.back() + std::ssize(run));
    CountingSort sort(run_offsets, std::ssize(stem_counts_), [&](std::int32_t run, auto take) {
      for (const Sighting& pair : by_run[run]) take(pair.left);
    });
    std::vector<Sighting> by_left(run_offsets.back());
    sort.place([&](std::int32_t run, auto take) {
      for (const Sighting& pair : by_run[run]) by_left[take(pair.left)] = pair;
    });

    const std::vector<std::int64_t>& offsets = sort.offsets();
    const auto bounds = cut_by_cost(std::ssize(stem_counts_), 1 << 16, [&](std::int32_t left) {
      return offsets[left + 1] - offsets[left];
    });
    std::vector<std::vector<std::string>> parts(bounds.size() - 1);
    parallel_for(
        std::ssize(parts), [&] { return std::vector<Tally>(stem_counts_.size()); },
        [&](std::vector<Tally>& tallies, std::int64_t part) {
          for (std::int32_t left = bounds[part]; left < bounds[part + 1]; ++left)
            choose({by_left.begin() + offsets[left], by_left.begin() + offsets[left + 1]}, tallies,
                   parts[part]);
        });
    std::vector<std::string> found;
    for (const auto& part : parts) found.insert(found.end(), part.begin(), part.end());
    std::ranges::sort(found);
    return found;
  }

  void join(const std::vector<std::string>& phrases) {
    tsl::robin_set<std::uint64_t, NumberHash> pairs;
    std::vector<std::uint8_t> stem_roles(stems_.size());
    for (const std::string_view phrase : phrases) {
      const std::size_t space = phrase.find(' ');
      const std::int32_t left = stems_.find(phrase.substr(0, space));
      const std::int32_t right = stems_.find(phrase.substr(space + 1));
      if (left < 0 || right < 0) continue;
      pairs.insert(key_of(left, right));
      stem_roles[left] |= TokenizedTexts::kOpens;
      stem_roles[right] |= TokenizedTexts::kFollows;
    }
    std::vector<std::uint8_t> roles(stem_of_.size());
    std::ranges::transform(stem_of_, roles.begin(),
                           [&](std::int32_t stem) { return stem_roles[stem]; });
    texts_.join(roles, [&](Tokens rest) -> std::size_t {
      return 1 + pairs.count(key_of(stem_of_[rest[0].word], stem_of_[rest[1].word]));
    });
    first_phrase_ = stems_.size();
    meet_new_words();
  }

 private:
  void meet_new_words() {
    const LabelsView all = texts_.words();
    const std::vector<std::int32_t> more =
        stems_.add({all.offsets.subspan(stem_of_.size()), all.bytes});
    stem_of_.insert(stem_of_.end(), more.begin(), more.end());
  }

  /// A phrase that pruning would drop must not take its words with it.
  std::int32_t least_documents() const {
    return std::max(kLeastDocuments, text_.min_documents.value_or(0));
  }

  void count_stems() {
    const std::vector<std::int64_t> counts = texts_.word_counts();
    tokens_ = std::reduce(counts.begin(), counts.end());
    stem_counts_.assign(stems_.size(), 0);
    for (std::size_t word = 0; word < counts.size(); ++word)
      stem_counts_[stem_of_[word]] += counts[word];
  }

  /// Each word's stem, or -1 if it is too rare for a phrase or is a stop word.
  std::vector<std::int32_t> candidates() const {
    std::vector<std::int32_t> stems = stem_of_;
    for (std::size_t word = 0; word < stems.size(); ++word) {
      if (stem_counts_[stems[word]] < least_documents() || stop_words_.has(texts_.words()[word]))
        stems[word] = -1;
    }
    return stems;
  }

  /// After the first pass, only pairs with a new phrase in them are left to judge.
  std::vector<std::vector<Sighting>> sight_pairs() const {
    const std::vector<std::int32_t> stems = candidates();
    const auto& runs = texts_.runs();
    std::vector<std::vector<Sighting>> by_run(runs.size());
    parallel_for(
        std::ssize(runs), [] { return std::vector<Sighting>(); },
        [&](std::vector<Sighting>& pairs, std::int64_t i) {
          const TokenizedTexts::Run& run = runs[i];
          pairs.resize(run.tokens.size());
          std::int64_t count = 0;
          std::int32_t left = -1;
          for (std::int32_t text = 0; text < run.size(); ++text) {
            for (const Token token : run[text]) {
              const std::int32_t right = stems[token.word];
              pairs[count] = {left, right, run.first_text + text};
              const std::int32_t low = std::min(left, right);
              const std::int32_t high = std::max(left, right);
              left = right;
              count += token.attached & (low >= 0) & (low != high) &
                       (high >= first_phrase_);  // no branch
            }
          }
          by_run[i].assign(pairs.begin(), pairs.begin() + count);
        });
    return by_run;
  }

  /// Judges the pairs that have one left stem. `tallies` is blank before and after.
  void choose(std::span<const Sighting> pairs, std::vector<Tally>& tallies,
              std::vector<std::string>& found) const {
    for (const auto& [left, right, text] : pairs) {
      ++tallies[right].count;
      tallies[right].texts += std::exchange(tallies[right].last_text, text) != text;
    }
    for (const auto& [left, right, text] : pairs) {
      const Tally tally = std::exchange(tallies[right], {});
      if (tally.texts >= least_documents() &&
          npmi(left, right, tally.count) >= *text_.phrase_threshold)
        found.push_back(std::string(stems_[left]).append(" ").append(stems_[right]));
    }
  }

  double npmi(std::int32_t left, std::int32_t right, std::int64_t together) const {
    const double apart = stem_counts_[left] / tokens_ * stem_counts_[right] / tokens_;
    return std::log(apart) / std::log(together / tokens_) - 1;
  }

  TokenizedTexts& texts_;
  const TextSettings& text_;
  Stems stems_;
  StopWords stop_words_;
  std::vector<std::int32_t> stem_of_;
  std::int32_t first_phrase_ = 0;  ///< the stems from this one on came of the last pass
  std::vector<std::int64_t> stem_counts_;
  double tokens_ = 0;
};

}  // namespace

std::vector<std::vector<std::string>> join_phrases(TokenizedTexts& texts,
                                                   const TextSettings& text) {
  if (text.joins ? text.joins->phrases.empty() : !text.phrase_threshold) return {};
  Phrases phrases(texts, text);
  if (text.joins) {
    for (const auto& pairs : text.joins->phrases) phrases.join(pairs);
    return text.joins->phrases;
  }
  std::vector<std::vector<std::string>> passes(kPasses);
  for (auto& pairs : passes) phrases.join(pairs = phrases.find());
  return passes;
}

}  // namespace topick
