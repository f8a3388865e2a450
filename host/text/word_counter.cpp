#include "text/word_counter.hpp"

#include <omp.h>

#include <utility>

#include "text/names.hpp"
#include "text/phrases.hpp"
#include "text/vocabulary.hpp"

namespace topick {

WordCounter::WordCounter(const TextSettings& text) : text_(text), tokenizer_(text) {
  check_settings(text);
}

void WordCounter::add(std::string_view text) {
  constexpr std::int64_t kRunsPerThread = 4;
  constexpr std::int32_t kMostTexts = 1 << 24;  // which may all be empty
  batch_.push_back(text);
  if (batch_.size() < kMostTexts &&
      std::ssize(batch_.bytes) < TokenizedTexts::kRunBytes * kRunsPerThread * omp_get_max_threads())
    return;
  texts_.append(batch_, tokenizer_);
  batch_.bytes.clear();
  batch_.offsets.resize(1);
}

WordCounts WordCounter::finish(std::vector<TokenizedTexts::Run>* in_order) && {
  texts_.append(std::exchange(batch_, {}), tokenizer_);
  Joins joins;
  if (const NameRule rule = name_rule(text_); rule != NameRule::kSplit) {
    joins.first_names =
        text_.joins ? text_.joins->first_names : find_first_names(texts_, StopWords(text_));
    join_names(texts_, joins.first_names, rule);
  }
  joins.phrases = join_phrases(texts_, text_);
  if (in_order != nullptr) *in_order = texts_.runs();
  return {Labels(texts_.words()), texts_.take_bags(), std::move(joins)};
}

}  // namespace topick
