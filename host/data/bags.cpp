// Documents whose words are numbers, and the vocabularies that name them.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/blocks.hpp"
#include "data/matrices.hpp"
#include "data/source.hpp"
#include "text/wording.hpp"

namespace topick {
namespace {

/// Without a vocabulary, the largest id alone sets the size of every table of words.
constexpr std::int32_t kMaxUnnamedWords = 1 << 24;
/// How far a matrix's rows, or unnamed columns, may outnumber its entries. Each costs memory.
constexpr std::int64_t kMaxUnused = 1 << 20;

/// gensim's Dictionary.save_as_text: the number of documents, then `id word documents`, by word.
Labels read_gensim_dictionary(LineReader& lines) {
  lines.next_filled();
  LabelIndex words;
  std::vector<std::pair<std::int64_t, std::int32_t>> order;
  while (const std::optional<std::string_view> line = lines.next_filled()) {
    std::string_view rest = *line;
    const std::int64_t id = take_digits(rest);
    const std::size_t end = rest.rfind('\t');
    if (id < 0 || !rest.starts_with('\t') || end <= 1 ||
        words.add(rest.substr(1, end - 1)) != std::ssize(order))
      lines.fail("expected an id, a new word and a count, separated by tabs");
    order.emplace_back(id, std::ssize(order));
  }
  std::ranges::sort(order);
  Labels by_id;
  for (const auto& [id, word] : order) {
    if (id != by_id.size()) lines.fail_file(fmt::format("the ids skip or repeat at {}", id));
    by_id.push_back(words[word]);
  }
  return by_id;
}

Labels read_vocabulary(const DocumentsFile& file) {
  LineReader lines(file.vocabulary, file.encoding);
  if (const auto sample = lines.sample();
      sample.size() > 1 && is_digits(sample[0]) && std::ranges::count(sample[1], '\t') == 2)
    return read_gensim_dictionary(lines);
  LabelIndex words;
  while (const std::optional<std::string_view> line = lines.next_filled()) {
    const std::int32_t expected = words.size();
    if (lines.line_number() != expected + 1) {
      throw InputError(lines.name(), expected + 1,
                       "a blank line would shift the ids of the words below; fill or remove it");
    }
    if (const std::int32_t word = words.add(trimmed(*line)); word != expected) {
      lines.fail(fmt::format("the word {} is also in line {}", excerpt(words[word]), word + 1));
    }
  }
  return std::move(words).release();
}

/// Parses formats with a document a line: LDA-C's `pairs word:count ...`, the ctr program's
/// `words word ...`, and SVMlight's `label word:count ... # comment`.
struct BagLines {
  struct Part {
    Entries entries;
    Labels labels;
    std::int32_t documents = 0;
    std::int64_t largest_word = -1;
  };

  bool is_svmlight() const {
    return format == DocumentsFormat::kSvmLight || format == DocumentsFormat::kSvmLightFromZero;
  }

  Part operator()(LineReader& lines) const {
    Part part;
    while (const std::optional<std::string_view> line = lines.next_filled()) {
      std::string_view rest = is_svmlight() ? line->substr(0, line->find('#')) : *line;
      const std::string_view first = take_piece(rest);
      if (first.empty()) continue;
      if (is_svmlight()) {
        if (first.find(':') != first.npos) lines.fail("an SVMlight line starts with a label");
        if (after_blanks(rest).starts_with("qid:")) take_piece(rest);
        part.labels.push_back(first);
      }
      const std::int64_t pairs = add_pairs(lines, rest, part);
      if (!is_svmlight() && to_number<std::int64_t>(first) != pairs) {
        lines.fail(fmt::format(
            "the line starts with {} but has {}; pass --docs-format svmlight if that is a label",
            excerpt(first), count_of(pairs, "pair")));
      }
      ++part.documents;
    }
    part.entries.shrink();
    return part;
  }

  std::int64_t add_pairs(const LineReader& lines, std::string_view rest, Part& part) const {
    const std::int64_t first_word = format == DocumentsFormat::kSvmLight ? 1 : 0;
    std::int64_t pairs = 0;
    for (auto piece = take_piece(rest); !piece.empty(); piece = take_piece(rest), ++pairs) {
      std::string_view tail = piece;
      const std::int64_t id = take_digits(tail);
      const bool is_bare = tail.empty() && format == DocumentsFormat::kCountedLists;
      if (id < 0 || !(is_bare || tail.starts_with(':'))) {
        lines.fail(fmt::format("expected word:count, not {}{}", excerpt(piece),
                               tail.empty() ? "; pass --docs-format ctr for lists of words" : ""));
      }
      const double count = is_bare ? 1 : to_real(tail.substr(1));
      if (!is_valid(count, Value::kCount)) lines.fail(fault_of(tail.substr(1), Value::kCount));
      const std::int64_t word = id - first_word;
      if (word < 0) lines.fail("word id 0; pass --docs-format svmlight0 if ids count from 0");
      if (word >= words && !refusal.empty())
        lines.fail(fmt::format("word id {} is {}", id, refusal));
      if (count == 0) continue;
      part.entries.add(part.documents, std::min(word, words), count);
      part.largest_word = std::max(part.largest_word, word);
    }
    return pairs;
  }

  DocumentsFormat format;
  std::int64_t words;
  std::string refusal;  ///< of a word beyond those; if there is none, all count as one more
};

EntryList read_bag_lines(LineReader& lines, const BagLines& parser, Labels& labels,
                         const Notes& notes) {
  EntryList bags;
  read_in_blocks(lines, parser, [&](BagLines::Part part, std::int64_t /*shift*/) {
    if (part.documents > kMaxLabels - bags.rows)
      lines.fail_file(fmt::format("more than {} documents", kMaxLabels));
    for (Entries::Run& run : part.entries.runs) run.row += bags.rows;
    for (std::int32_t i = 0; i < part.labels.size(); ++i) labels.push_back(part.labels[i]);
    bags.rows += part.documents;
    bags.columns =
        std::max<std::int64_t>(bags.columns, std::min(part.largest_word, parser.words) + 1);
    bags.blocks.push_back(std::move(part.entries));
  });
  if (const std::int64_t others = lines.line_number() - bags.rows; others > 0) {
    notes(fmt::format(
        "{}: skipped {}; an empty document is written 0", lines.name(),
        count_of(others, parser.is_svmlight() ? "blank or comment line" : "blank line")));
  }
  return bags;
}

EntryList read_bag_matrix(DocumentsSource& source, std::optional<std::int32_t> named_words,
                          const Notes& notes) {
  EntryList bags = source.lines ? read_text_matrix(*source.lines, Value::kCount, notes)
                                : read_npz(*source.input, Value::kCount, notes);
  if (source.file.transposed) bags.transpose();
  const auto fail = [&](const std::string& cause) {
    source.input->fail(fmt::format("the matrix has {} and {}, but {}",
                                   count_of(bags.rows, "document"), count_of(bags.columns, "word"),
                                   cause));
  };
  if (named_words && bags.columns != named_words && bags.rows == named_words)
    fail(fmt::format("the vocabulary has {}; pass --transpose-docs if rows are words",
                     *named_words));
  if (named_words && bags.columns > named_words)
    fail(fmt::format("the vocabulary has only {}", *named_words));
  if (std::max(bags.rows, named_words ? 0 : bags.columns) > bags.size() + kMaxUnused)
    fail(fmt::format("only {} entries; mend its header, or leave out what is unused", bags.size()));
  return bags;
}

}  // namespace

Bags read_bags(DocumentsSource& source, std::optional<LabelsView> model_vocabulary,
               const Notes& notes) {
  const DocumentsFile& file = source.file;
  const bool is_named = !file.vocabulary.empty();
  const bool has_nameless_word = !is_named && model_vocabulary;
  Bags result;
  Labels& words = result.counts.words;
  if (is_named) words = read_vocabulary(file);
  if (has_nameless_word) words = Labels(*model_vocabulary);

  EntryList entries;
  if (source.format == DocumentsFormat::kMatrix) {
    entries = read_bag_matrix(source, is_named ? std::optional(words.size()) : std::nullopt, notes);
    for (Entries& block : entries.blocks) {
      if (!has_nameless_word) break;
      for (std::int32_t& word : block.columns) word = std::min(word, words.size());
    }
  } else {
    BagLines parser{source.format, words.size()};
    if (is_named) {
      parser.refusal = fmt::format("beyond the {} of {}", count_of(words.size(), "word"),
                                   file.vocabulary.string());
    } else if (!has_nameless_word) {
      parser.words = kMaxUnnamedWords;
      parser.refusal =
          fmt::format("above {}; number the words from 0, or pass --vocab", kMaxUnnamedWords - 1);
    }
    entries = read_bag_lines(*source.lines, parser, result.labels, notes);
  }
  if (entries.rows == 0) source.input->fail("there are no documents");

  if (has_nameless_word) words.push_back("");
  if (words.empty()) words = numbered_labels(entries.columns);
  entries.columns = words.size();
  const std::int64_t stored = entries.size();
  const SparseView bags = result.counts.bags = assemble(std::move(entries), Merge::kAdd);
  if (const auto row =
          bags.entries() < stored ? first_row_above(bags, kMaxWordCount) : std::nullopt) {
    source.input->fail(
        fmt::format("a word's counts in document {} add up to more than {}", *row, kMaxWordCount));
  }
  return result;
}

}  // namespace topick
