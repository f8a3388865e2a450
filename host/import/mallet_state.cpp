// MALLET's state: three lines of header, then a line for each token, in the documents' order.
//   #doc source pos typeindex type topic
//   #alpha : 0.5 0.5
//   #beta : 0.01
//   0 NA 0 0 green 1
#include <fmt/format.h>
#include <tsl/robin_map.h>

#include <algorithm>
#include <numeric>

#include "backend/gibbs.hpp"
#include "core/tensor_names.hpp"
#include "data/fields.hpp"
#include "data/line_reader.hpp"
#include "text/tokenized_texts.hpp"
#include "text/vocabulary.hpp"
#include "text/wording.hpp"
#include "topick/import.hpp"

namespace topick {
namespace {

struct Priors {
  std::vector<float> alpha;
  double alpha_sum = 0;
  double beta = 0;
};

std::string_view header_line(LineReader& lines, std::string_view prefix) {
  const std::string_view line = lines.next_filled().value_or("");
  if (!line.starts_with(prefix))
    lines.fail(
        fmt::format("'{}' should begin this line in a file from MALLET's --output-state", prefix));
  return line.substr(prefix.size());
}

/// The limits are those of lda's options.
Priors read_priors(LineReader& lines) {
  Priors priors;
  header_line(lines, "#doc source pos typeindex type topic");
  for (std::string_view rest = header_line(lines, "#alpha :"); !trimmed(rest).empty();) {
    const std::string_view field = take_piece(rest);
    const double alpha = to_real(field);
    if (!(alpha >= 1e-30 && alpha <= 1e6))
      lines.fail(excerpt(field) + " is no alpha above 0 and at most 1e6");
    if (priors.alpha.size() == kMaxTopics)
      lines.fail(fmt::format("there are more than {} topics", kMaxTopics));
    priors.alpha.push_back(alpha);
    priors.alpha_sum += alpha;
  }
  if (priors.alpha_sum < 1e-3 || priors.alpha_sum > 1e6)
    lines.fail("the sum of alpha must be from 0.001 to 1e6");
  priors.beta = to_real(trimmed(header_line(lines, "#beta :")));
  if (!(priors.beta >= 1e-6 && priors.beta <= 1e3))
    lines.fail("beta must be a number from 1e-6 to 1000");
  return priors;
}

std::string_view take_last_piece(std::string_view& rest) {
  const std::size_t space = rest.rfind(' ');
  if (space == std::string_view::npos) return std::exchange(rest, {});
  return std::exchange(rest, rest.substr(0, space)).substr(space + 1);
}

struct TokenLine {
  std::int64_t document, position, type_index, topic;
  std::string_view source, word;
};

/// The source may hold spaces, so the fields after it are taken from the right.
TokenLine parse_token(std::string_view rest, const LineReader& lines) {
  const auto number = [&](std::string_view field, std::string_view name) {
    const std::int64_t value = to_number<std::int64_t>(field).value_or(-1);
    if (value >= 0) return value;
    lines.fail(fmt::format(
        "the {} is {}, not a whole number; a line is 'doc source pos typeindex type topic'", name,
        excerpt(field)));
  };
  TokenLine token{.document = number(take_piece(rest), "doc")};
  token.topic = number(take_last_piece(rest), "topic");
  token.word = take_last_piece(rest);
  token.type_index = number(take_last_piece(rest), "typeindex");
  token.position = number(take_last_piece(rest), "pos");
  token.source = trimmed(rest);
  if (token.word.empty()) lines.fail("the type is empty");
  return token;
}

/// Appends a row of how often each of `columns` occurs, and empties them.
void add_tally(std::vector<std::int32_t>& columns, SparseRows& rows) {
  std::ranges::sort(columns);
  for (auto first = columns.begin(); first != columns.end();) {
    const auto last = std::upper_bound(first, columns.end(), *first);
    rows.add(*first, last - first);
    first = last;
  }
  rows.end_row();
  columns.clear();
}

/// Counts the tokens as they come, and holds those of only one document.
class State {
 public:
  State(const LineReader& lines, std::int32_t topics)
      : lines_(lines), topic_tokens_(topics), by_document_{topics} {}

  void add(const TokenLine& token) {
    if (token.document != sources_.size() - 1) start_document(token);
    if (token.position != std::ssize(words_in_document_))
      lines_.fail(fmt::format("the pos should be {}; lines are missing or out of order",
                              words_in_document_.size()));
    if (token.position == kMaxDocumentTokens)
      lines_.fail(fmt::format("the document has more than {} tokens", kMaxDocumentTokens));
    if (token.topic >= std::ssize(topic_tokens_))
      lines_.fail(fmt::format("the topic is {}, but alpha has {}", token.topic,
                              count_of(std::ssize(topic_tokens_), "value")));
    const std::int32_t word = words_.add(token.word);
    if (word == std::ssize(type_indices_)) type_indices_.push_back(token.type_index);
    if (type_indices_[word] != token.type_index)
      lines_.fail(
          fmt::format("{} had the typeindex {} before", excerpt(token.word), type_indices_[word]));
    words_in_document_.push_back(word);
    topics_in_document_.push_back(token.topic);
    ++cells_[std::int64_t{word} * kMaxTopics + token.topic];
    ++topic_tokens_[token.topic];
    ++tokens_;
  }

  void finish(ModelParts& parts, const Notes& notes) && {
    if (tokens_ == 0) lines_.fail_file("the state has no tokens");
    end_document();
    if (std::ranges::max(bags_.values) > kMaxWordCount)
      lines_.fail_file(fmt::format("a document has one word more than {} times", kMaxWordCount));
    Labels vocabulary;
    std::vector<std::int32_t> places(words_.size());
    for (const std::int32_t word : in_mallets_order(notes)) {
      places[word] = vocabulary.size();
      vocabulary.push_back(words_[word]);
    }
    notes(fmt::format("read {}: {} of {} in {}", count_of(sources_.size(), "document"),
                      count_of(tokens_, "token"), count_of(words_.size(), "word"),
                      count_of(std::ssize(topic_tokens_), "topic")));
    bags_.columns = words_.size();
    parts.text = settings_for(vocabulary);
    parts.put(tensor::kTopicTokens, std::vector<float>(topic_tokens_.begin(), topic_tokens_.end()));
    parts.put(tensor::kWordTopicCounts, by_word(places));
    parts.put(tensor::kDocumentTopicCounts, std::move(by_document_));
    parts.put(tensor::kBags, rename_columns(bags_, places, bags_.columns));
    parts.put(tensor::kWords, std::move(vocabulary));
    parts.put(tensor::kDocuments, numbered_labels(sources_.size()));
    parts.put(tensor::kDocumentTitles, sources_.bytes.empty() ? Labels() : std::move(sources_));
  }

 private:
  /// Empty documents have no lines.
  void start_document(const TokenLine& token) {
    constexpr std::int64_t kMostEmptyDocuments = 100'000;  // beyond one for each token so far
    if (token.document < sources_.size()) lines_.fail("the documents are out of order");
    if (token.document > kMostEmptyDocuments + 2 * tokens_ || token.document >= kMaxLabels)
      lines_.fail(fmt::format("the document number {} is far beyond the {} so far", token.document,
                              count_of(tokens_, "token")));
    while (sources_.size() < token.document) sources_.push_back("");
    while (bags_.rows() < token.document) end_document();
    sources_.push_back(token.source == "NA" ? "" : token.source);
  }

  void end_document() {
    add_tally(words_in_document_, bags_);
    add_tally(topics_in_document_, by_document_);
  }

  std::vector<std::int32_t> in_mallets_order(const Notes& notes) const {
    std::vector<std::int32_t> order(words_.size());
    std::iota(order.begin(), order.end(), 0);
    const auto index_of = [&](std::int32_t word) { return type_indices_[word]; };
    std::ranges::sort(order, {}, index_of);
    if (const auto twin = std::ranges::adjacent_find(order, {}, index_of); twin != order.end())
      lines_.fail_file(fmt::format("{} and {} have the same typeindex", excerpt(words_[twin[0]]),
                                   excerpt(words_[twin[1]])));
    if (const std::int64_t unused = index_of(order.back()) - (words_.size() - 1); unused > 0)
      notes(fmt::format("left out {} of MALLET's alphabet that no document has",
                        count_of(unused, "word")));
    return order;
  }

  SparseRows by_word(std::span<const std::int32_t> places) const {
    std::vector<std::pair<std::int64_t, float>> cells;
    cells.reserve(cells_.size());
    for (const auto& [cell, count] : cells_)
      cells.emplace_back(std::int64_t{places[cell / kMaxTopics]} * kMaxTopics + cell % kMaxTopics,
                         count);
    std::ranges::sort(cells);
    SparseRows rows{static_cast<std::int32_t>(topic_tokens_.size())};
    for (const auto& [cell, count] : cells) {
      if (cell / kMaxTopics > rows.rows()) rows.end_row();
      rows.add(cell % kMaxTopics, count);
    }
    rows.end_row();
    return rows;
  }

  const LineReader& lines_;
  std::int64_t tokens_ = 0;
  std::vector<std::int64_t> topic_tokens_;
  LabelIndex words_;  ///< in order of appearance, which need not be MALLET's
  std::vector<std::int64_t> type_indices_;
  tsl::robin_map<std::int64_t, std::int64_t, NumberHash> cells_;  ///< of words x topics
  Labels sources_;
  std::vector<std::int32_t> words_in_document_, topics_in_document_;
  SparseRows bags_, by_document_;
};

}  // namespace

Model import_mallet_state(const std::filesystem::path& path, const Notes& notes) {
  LineReader lines(path);
  Priors priors = read_priors(lines);
  const std::int64_t topics = std::ssize(priors.alpha);
  State state(lines, topics);
  while (const std::optional<std::string_view> line = lines.next_filled())
    state.add(parse_token(trimmed(*line), lines));

  // Equal alphas mean that MALLET was not asked to fit them, and then neither are we.
  const bool is_symmetric = std::ranges::count(priors.alpha, priors.alpha[0]) == topics;
  ModelParts parts{"lda",
                   {{"topics", topics},
                    {"alpha-sum", priors.alpha_sum},
                    {"beta", priors.beta},
                    {"fixed-priors", is_symmetric},
                    {"iterations", 1000},
                    {"seed", 1}}};
  parts.put(tensor::kAlpha, std::move(priors.alpha));
  parts.put(tensor::kBeta, std::vector{static_cast<float>(priors.beta)});
  std::move(state).finish(parts, notes);
  return Model(std::move(parts));
}

}  // namespace topick
