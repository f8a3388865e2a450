#include "text/vocabulary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "core/build_rows.hpp"
#include "core/checks.hpp"
#include "text/stems.hpp"
#include "text/stop_words.hpp"
#include "text/wording.hpp"

namespace topick {
namespace {

using Places = std::vector<std::int32_t>;

void choose_defaults(TextSettings& text, std::int32_t documents, std::int32_t words) {
  // In a toy corpus, how often a word occurs says nothing of its worth.
  const bool tiny = documents < 50 || words < 500;
  const std::int32_t usual_minimum = documents < 1'000 ? 2 : documents < 10'000 ? 3 : 5;
  text.min_documents = text.min_documents.value_or(tiny ? 1 : usual_minimum);
  text.max_document_share = text.max_document_share.value_or(tiny ? 1 : 0.5);
  text.stop_words = StopWords(text).words();
  text.names = name_rule(text);
}

/// For each word, the commonest of those with its stem. A stop word stands only for itself.
Places commonest_forms(const WordCounts& counts, const std::vector<std::uint8_t>& is_stop_word,
                       const TextSettings& text) {
  Places forms(counts.words.size());
  std::iota(forms.begin(), forms.end(), 0);
  if (text.stemmers.empty()) return forms;
  std::vector<double> tokens(forms.size());
  for (std::size_t entry = 0; entry < counts.bags.indices.size(); ++entry)
    tokens[counts.bags.indices[entry]] += counts.bags.values[entry];
  const Places stems = Stems(text.stemmers).add(counts.words);
  Places commonest(forms.size(), -1);
  for (const std::int32_t word : forms) {
    std::int32_t& best = commonest[stems[word]];
    if (!is_stop_word[word] && (best < 0 || tokens[word] > tokens[best])) best = word;
  }
  for (std::int32_t& word : forms) word = is_stop_word[word] ? word : commonest[stems[word]];
  return forms;
}

/// How many documents have each word, in any of the forms that it stands for.
std::vector<std::int32_t> count_documents(const SparseRows& bags, const Places& forms) {
  std::vector<std::int32_t> documents(forms.size());
  std::vector<std::int32_t> last(forms.size(), -1);
  for (std::int32_t row = 0; row < bags.rows(); ++row) {
    for (const std::int32_t word : bags.view().indices_of(row))
      documents[forms[word]] += std::exchange(last[forms[word]], row) != row;
  }
  return documents;
}

/// As `rename_columns`, but columns that get one place add up.
SparseRows merge_columns(const SparseRows& bags, const Places& places, std::int32_t columns) {
  return build_rows(bags.rows(), columns, [&](std::int32_t row, RowAccumulator& sums) {
    for (std::int64_t entry = bags.offsets[row]; entry < bags.offsets[row + 1]; ++entry) {
      if (const std::int32_t place = places[bags.indices[entry]]; place >= 0)
        sums.add(place, bags.values[entry]);
    }
  });
}

/// The lists travel in the header of the model's file, whose size is limited.
void check_size(const TextSettings& text) {
  constexpr std::size_t kMostBytes = 64 << 20;
  std::size_t bytes = 0;
  const auto add = [&](const std::vector<std::string>& words) {
    for (const std::string& word : words)
      bytes += word.size() + std::string_view(R"(\"\",)").size();
  };
  add(text.dictionary);
  add(*text.stop_words);
  add(text.joins->first_names);
  std::ranges::for_each(text.joins->phrases, add);
  if (bytes <= kMostBytes) return;
  throw InputError(
      "the dictionary, stop words and phrases take more than 64 MiB; shorten the lists, or raise "
      "--min-documents");
}

void note_joins(const Joins& joins, NameRule rule, const Notes& notes) {
  if (!joins.first_names.empty()) {
    notes(fmt::format("{} the names that start with one of {}, such as {} (--names)",
                      rule == NameRule::kDrop ? "dropped" : "joined",
                      count_of(std::ssize(joins.first_names), "word"),
                      excerpt(joins.first_names[0])));
  }
  std::int64_t phrases = 0;
  for (const auto& pass : joins.phrases) phrases += std::ssize(pass);
  if (!joins.phrases.empty())
    notes(fmt::format("joined {} (--phrase-threshold)", count_of(phrases, "phrase")));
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

void check_settings(const TextSettings& text) {
  if (text.min_documents.value_or(1) < 0) throw InputError("--min-documents cannot be negative");
  if (text.max_words < 0) throw InputError("--max-words cannot be negative");
  for (const auto& [flag, share] : {std::pair("--max-document-share", text.max_document_share),
                                    {"--phrase-threshold", text.phrase_threshold}}) {
    if (share && !(*share > 0 && *share <= 1))
      throw InputError(fmt::format("{} must be above 0 and at most 1", flag));
  }
  const Stems known_languages(text.stemmers);
}

NameRule name_rule(const TextSettings& text) { return text.names.value_or(NameRule::kSplit); }

TextSettings without_default_pruning(TextSettings text) {
  if (!text.stop_words) text.stop_words.emplace();
  text.min_documents = text.min_documents.value_or(1);
  text.max_document_share = text.max_document_share.value_or(1);
  return text;
}

TextSettings settings_for(LabelsView vocabulary) {
  TextSettings text = without_default_pruning({.names = NameRule::kSplit, .joins = Joins{}});
  const StopWords usual({});
  const Places places = find_labels(vocabulary, as_labels(usual.words()));
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (places[i] < 0) text.stop_words->push_back(usual.words()[i]);
  }
  Tokenizer tokenizer;
  for (std::int32_t i = 0; i < vocabulary.size(); ++i) {
    const std::size_t pieces = tokenizer.words(vocabulary[i]).size();
    text.keep_numbers |= pieces == 0;
    if (pieces > 1 && tokenizer.spelling(vocabulary[i]) == vocabulary[i])
      text.dictionary.emplace_back(vocabulary[i]);
  }
  check_size(text);
  return text;
}

Corpus choose_vocabulary(WordCounts counts, TextSettings text, const Notes& notes) {
  check_settings(text);
  if (!counts.joins && !text.joins && (text.names || text.phrase_threshold))
    throw InputError("--names and --phrases need text: bags of words have lost their order");
  if (counts.bags.indices.empty()) {
    throw InputError(
        "the documents have no words; check --docs-format and --text-columns, or pass "
        "--keep-numbers if the words are numbers");
  }
  choose_defaults(text, counts.bags.rows(), counts.words.size());
  text.joins = counts.joins.value_or(Joins{});
  note_joins(*text.joins, *text.names, notes);
  const std::vector<std::uint8_t> is_stop_word = StopWords(text).among(counts.words);
  const Places forms = commonest_forms(counts, is_stop_word, text);
  const std::vector<std::int32_t> documents_with = count_documents(counts.bags, forms);

  std::vector<std::int32_t> kept;
  for (std::int32_t word = 0; word < counts.words.size(); ++word) {
    // The unused words of a vocabulary file stay, so that its ids survive.
    if (forms[word] == word && (documents_with[word] > 0 || !counts.joins)) kept.push_back(word);
  }
  std::vector<std::string> dropped;
  const auto drop = [&](const std::string& reason, auto unwanted) {
    const std::size_t count = std::erase_if(kept, std::ref(unwanted));
    if (count > 0) dropped.push_back(fmt::format("{} {}", count_of(count, "word"), reason));
  };
  drop("on the stop list (--stop-words)",
       [&](std::int32_t word) { return is_stop_word[word] != 0; });
  if (const std::int32_t minimum = *text.min_documents; minimum > 1) {
    drop(fmt::format("in fewer than {} documents (--min-documents)", minimum),
         [&](std::int32_t word) { return documents_with[word] < minimum; });
  }
  const auto is_too_common = [&](std::int32_t word) {
    return static_cast<double>(documents_with[word]) / counts.bags.rows() >
           *text.max_document_share;
  };
  drop(fmt::format("in over {:g}% of documents (--max-document-share)",
                   100 * *text.max_document_share),
       is_too_common);
  // These become stop words, so that an update does not take them for new ones.
  for (std::int32_t word = 0; word < counts.words.size(); ++word) {
    if (is_too_common(forms[word])) text.stop_words->emplace_back(counts.words[word]);
  }
  text.stop_words = StopWords(text).words();
  check_size(text);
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
  for (std::int32_t word = 0; word < counts.words.size(); ++word)
    new_index[word] = new_index[forms[word]];
  const bool is_unchanged = std::ssize(kept) == counts.words.size() && is_well_formed(counts.bags);
  corpus.bags = is_unchanged ? std::move(counts.bags)
                             : merge_columns(counts.bags, new_index, corpus.vocabulary.size());
  const std::string pruning = fmt::format("dropped {}", fmt::join(dropped, ", "));
  if (corpus.bags.indices.empty()) {
    throw InputError(fmt::format("no word is left: {}; loosen the option named", pruning));
  }
  if (!dropped.empty()) notes(pruning);
  notes(summary(corpus.bags));
  return corpus;
}

Places find_words(LabelsView vocabulary, LabelsView words, const TextSettings& text) {
  Places places = find_labels(vocabulary, words);
  if (text.stemmers.empty()) return places;
  Stems stems(text.stemmers);
  const Places wanted = stems.add(words);
  Places place_of_stem(words.size() + std::size_t{1} * vocabulary.size(), -1);
  for (std::int32_t place = 0; const std::int32_t stem : stems.add(vocabulary))
    place_of_stem[stem] = place++;
  const std::vector<std::uint8_t> is_stop_word = StopWords(text).among(words);
  for (std::int32_t word = 0; word < words.size(); ++word) {
    if (places[word] < 0 && !is_stop_word[word]) places[word] = place_of_stem[wanted[word]];
  }
  return places;
}

Corpus apply_vocabulary(const WordCounts& counts, LabelsView vocabulary, const TextSettings& text,
                        const Notes& notes) {
  const Places places = find_words(vocabulary, counts.words, text);
  const std::vector<std::uint8_t> is_stop_word = StopWords(text).among(counts.words);
  double unknown = 0;
  for (std::size_t entry = 0; entry < counts.bags.indices.size(); ++entry) {
    const std::int32_t word = counts.bags.indices[entry];
    if (places[word] < 0 && !is_stop_word[word]) unknown += counts.bags.values[entry];
  }
  Corpus corpus{.bags = merge_columns(counts.bags, places, vocabulary.size()), .text = text};
  notes(summary(corpus.bags));
  if (unknown > 0)
    notes(fmt::format("skipped {} outside the model's vocabulary",
                      count_of(unknown, "unknown token")));
  return corpus;
}

}  // namespace topick
