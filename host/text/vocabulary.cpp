#include "text/vocabulary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <sstream>
#include <utility>

#include "text/stop_words.hpp"
#include "text/tokenizer.hpp"
#include "text/wording.hpp"

namespace topick {
namespace {

std::vector<std::string> built_in_stop_words() {
  std::vector<std::string> words;
  for (const char* list : kStopWordLists) {
    std::istringstream stream(list);
    for (std::string word; stream >> word;) words.push_back(word);
  }
  return words;
}

/// The stop words that `text` asks for, spelled as tokens are, and sorted.
std::vector<std::string> stop_words_of(const TextSettings& text) {
  std::vector<std::string> words = text.stop_words ? *text.stop_words : built_in_stop_words();
  Tokenizer tokenizer;
  for (std::string& word : words) word = tokenizer.spelling(word);
  std::ranges::sort(words);
  words.erase(std::unique(words.begin(), words.end()), words.end());
  return words;
}

/// A test for stop words. It folds each word, since those of a vocabulary file come as typed.
auto is_among(const std::vector<std::string>& stop_words) {
  return [&stop_words, tokenizer = Tokenizer()](std::string_view word) mutable {
    return !stop_words.empty() &&
           std::binary_search(stop_words.begin(), stop_words.end(), tokenizer.spelling(word));
  };
}

void check(const TextSettings& text) {
  if (text.min_documents.value_or(1) < 0) throw InputError("--min-documents cannot be negative");
  if (text.max_words < 0) throw InputError("--max-words cannot be negative");
  if (const double share = text.max_document_share.value_or(1); !(share > 0 && share <= 1)) {
    throw InputError("--max-document-share must be above 0 and at most 1");
  }
}

void choose_defaults(TextSettings& text, std::int32_t documents, std::int32_t words) {
  // In a toy corpus, how often a word occurs says nothing of its worth.
  const bool tiny = documents < 50 || words < 500;
  const std::int32_t usual_minimum = documents < 1'000 ? 2 : documents < 10'000 ? 3 : 5;
  text.min_documents = text.min_documents.value_or(tiny ? 1 : usual_minimum);
  text.max_document_share = text.max_document_share.value_or(tiny ? 1 : 0.5);
  text.stop_words = stop_words_of(text);
}

std::int64_t total(const std::vector<float>& counts) {
  return std::accumulate(counts.begin(), counts.end(), 0.0);
}

std::string summary(const SparseRows& bags) {
  std::int32_t empty = 0;
  for (std::int32_t row = 0; row < bags.rows(); ++row) empty += bags.view().length(row) == 0;
  return fmt::format("read {}{}: {} of {}", count_of(bags.rows(), "document"),
                     empty > 0 ? fmt::format(" ({} without words)", empty) : "",
                     count_of(total(bags.values), "token"), count_of(bags.columns, "word"));
}

}  // namespace

TextSettings without_default_pruning(TextSettings text) {
  if (!text.stop_words) text.stop_words.emplace();
  text.min_documents = text.min_documents.value_or(1);
  text.max_document_share = text.max_document_share.value_or(1);
  return text;
}

Corpus choose_vocabulary(const WordCounts& counts, TextSettings text, const Notes& notes) {
  check(text);
  if (counts.bags.indices.empty()) {
    throw InputError(
        "the documents have no words; check --docs-format and --text-columns, or pass "
        "--keep-numbers if the words are numbers");
  }
  choose_defaults(text, counts.bags.rows(), counts.words.size());
  std::vector<std::int32_t> documents_with(counts.words.size());
  for (const std::int32_t word : counts.bags.indices) ++documents_with[word];

  std::vector<std::int32_t> kept(counts.words.size());
  std::iota(kept.begin(), kept.end(), 0);
  std::vector<std::string> dropped;
  const auto drop = [&](const std::string& reason, auto unwanted) {
    const std::size_t count = std::erase_if(kept, std::ref(unwanted));
    if (count > 0) dropped.push_back(fmt::format("{} {}", count_of(count, "word"), reason));
  };
  auto is_stop_word = is_among(*text.stop_words);
  drop("on the stop list (--stop-words)",
       [&](std::int32_t word) { return is_stop_word(counts.words[word]); });
  // A minimum of 1 spares even the unused words of a vocabulary file, so that its ids survive.
  if (const std::int32_t minimum = *text.min_documents; minimum > 1) {
    drop(fmt::format("in fewer than {} documents (--min-documents)", minimum),
         [&](std::int32_t word) { return documents_with[word] < minimum; });
  }
  // These become stop words, so that an update does not take them for new ones.
  drop(fmt::format("in over {:g}% of documents (--max-document-share)",
                   100 * *text.max_document_share),
       [&](std::int32_t word) {
         const double share = static_cast<double>(documents_with[word]) / counts.bags.rows();
         if (share > *text.max_document_share) text.stop_words->emplace_back(counts.words[word]);
         return share > *text.max_document_share;
       });
  text.stop_words = stop_words_of(text);
  if (text.max_words > 0 && std::ssize(kept) > text.max_words) {
    const auto rank = [&](std::int32_t word) { return std::pair(-documents_with[word], word); };
    std::vector<std::int32_t> ranked = kept;
    std::ranges::nth_element(ranked, ranked.begin() + text.max_words, {}, rank);
    drop(fmt::format("beyond the commonest {} (--max-words)", text.max_words),
         [&](std::int32_t word) { return rank(word) >= rank(ranked[text.max_words]); });
  }

  Corpus corpus{.text = std::move(text)};
  std::vector<std::int32_t> new_index(counts.words.size(), -1);
  for (const std::int32_t word : kept) {
    new_index[word] = corpus.vocabulary.size();
    corpus.vocabulary.push_back(counts.words[word]);
  }
  corpus.bags = rename_columns(counts.bags, new_index, corpus.vocabulary.size());
  const std::string pruning = fmt::format("dropped {}", fmt::join(dropped, ", "));
  if (corpus.bags.indices.empty()) {
    throw InputError(fmt::format("no word is left: {}; loosen the option named", pruning));
  }
  if (!dropped.empty()) notes(pruning);
  notes(summary(corpus.bags));
  return corpus;
}

Corpus apply_vocabulary(const WordCounts& counts, LabelsView vocabulary, const TextSettings& text,
                        const Notes& notes) {
  const std::vector<std::int32_t> new_index = find_labels(vocabulary, counts.words);
  const std::vector<std::string> stop_words = stop_words_of(text);
  auto is_stop_word = is_among(stop_words);
  std::vector<bool> is_unknown(counts.words.size());
  for (std::int32_t word = 0; word < counts.words.size(); ++word) {
    is_unknown[word] = new_index[word] < 0 && !is_stop_word(counts.words[word]);
  }
  double unknown = 0;
  for (std::size_t entry = 0; entry < counts.bags.indices.size(); ++entry) {
    if (is_unknown[counts.bags.indices[entry]]) unknown += counts.bags.values[entry];
  }
  Corpus corpus{.bags = rename_columns(counts.bags, new_index, vocabulary.size()), .text = text};
  notes(summary(corpus.bags));
  if (unknown > 0)
    notes(fmt::format("skipped {} outside the model's vocabulary",
                      count_of(unknown, "unknown token")));
  return corpus;
}

}  // namespace topick
