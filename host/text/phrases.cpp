#include "text/phrases.hpp"

#include <tsl/robin_map.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/parallel.hpp"
#include "text/stems.hpp"
#include "text/stop_words.hpp"

namespace topick {
namespace {

constexpr std::size_t kPasses = 2;  // the second joins phrases to words and to each other
constexpr std::int32_t kLeastDocuments = 5;

/// Two stems' numbers.
using Pair = std::uint64_t;
Pair pair_of(std::uint32_t left, std::uint32_t right) { return Pair{left} << 32 | right; }

struct Sightings {
  std::int64_t count = 0;
  std::int32_t documents = 0;
  std::int32_t last_document = -1;
};

class Phrases {
 public:
  Phrases(TokenizedTexts& texts, const TextSettings& text)
      : texts_(texts), text_(text), stems_(text.stemmers) {
    meet_new_words();
  }

  /// The pairs of this pass, sorted.
  std::vector<std::string> find() {
    count_stems();
    // Each thread reads all the tokens, which is quick, and counts its own share of the pairs.
    std::vector<std::vector<std::string>> shares(omp_get_max_threads());
    parallel_for(std::ssize(shares), [&](std::int32_t share) {
      for (const auto& [pair, seen] : count_pairs(share, std::ssize(shares))) {
        const std::int32_t left = pair >> 32;
        const auto right = static_cast<std::int32_t>(pair);
        if (seen.documents < least_documents() ||
            npmi(left, right, seen.count) < *text_.phrase_threshold)
          continue;
        shares[share].push_back(std::string(stems_.labels()[left]) + ' ' += stems_.labels()[right]);
      }
    });
    std::vector<std::string> found;
    for (const auto& share : shares) found.insert(found.end(), share.begin(), share.end());
    std::ranges::sort(found);
    return found;
  }

  void join(const std::vector<std::string>& phrases) {
    Labels halves;
    for (const std::string_view phrase : phrases) {
      const std::size_t space = phrase.find(' ');
      halves.push_back(phrase.substr(0, space));
      halves.push_back(phrase.substr(space + 1));
    }
    const std::vector<std::int32_t> stems = find_labels(stems_.labels(), halves);
    tsl::robin_set<Pair, NumberHash> pairs;
    std::vector<std::uint8_t> opens(stems_.labels().size());
    for (std::size_t i = 0; i < stems.size(); i += 2) {
      if (stems[i] < 0 || stems[i + 1] < 0) continue;
      pairs.insert(pair_of(stems[i], stems[i + 1]));
      opens[stems[i]] = 1;
    }
    texts_.join([&](Tokens rest) -> std::size_t {
      const std::int32_t left = stem_of_[rest[0].word];
      return opens[left] && pairs.contains(pair_of(left, stem_of_[rest[1].word])) ? 2 : 1;
    });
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
    stem_counts_.assign(stems_.labels().size(), 0);
    for (std::size_t word = 0; word < counts.size(); ++word)
      stem_counts_[stem_of_[word]] += counts[word];
    const std::vector<std::uint8_t> is_stop_word = StopWords(text_).among(texts_.words());
    candidate_ = stem_of_;
    for (std::size_t word = 0; word < counts.size(); ++word) {
      if (is_stop_word[word] || stem_counts_[stem_of_[word]] < least_documents())
        candidate_[word] = -1;
    }
  }

  tsl::robin_map<Pair, Sightings, NumberHash> count_pairs(std::int32_t share,
                                                          std::int32_t shares) const {
    tsl::robin_map<Pair, Sightings, NumberHash> pairs;
    std::vector<Pair> own;
    std::int32_t document = 0;
    for (const TokenizedTexts::Run& run : texts_.runs()) {
      for (std::int32_t text = 0; text < run.size(); ++text, ++document) {
        // Gathered without branches first, so that the table's cache misses overlap.
        own.resize(run[text].size());
        std::size_t count = 0;
        std::int32_t left = -1;
        for (const Token token : run[text]) {
          const std::int32_t right = candidate_[token.word];
          own[count] = pair_of(left, right);
          count += token.attached & ((left | right) >= 0) & (left != right) &
                   ((left + right) % shares == share);
          left = right;
        }
        for (const Pair pair : std::span(own).first(count)) {
          Sightings& seen = pairs[pair];
          ++seen.count;
          seen.documents += std::exchange(seen.last_document, document) != document;
        }
      }
    }
    return pairs;
  }

  double npmi(std::int32_t left, std::int32_t right, std::int64_t together) const {
    const double joint = std::log(together / tokens_);
    return std::log(stem_counts_[left] / tokens_ * stem_counts_[right] / tokens_) / joint - 1;
  }

  TokenizedTexts& texts_;
  const TextSettings& text_;
  Stems stems_;
  std::vector<std::int32_t> stem_of_;
  std::vector<std::int32_t> candidate_;  ///< a word's stem, or -1 if it can be in no new phrase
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
