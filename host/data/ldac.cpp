#include "data/ldac.hpp"

#include <algorithm>
#include <utility>

#include "data/fields.hpp"
#include "data/repeats.hpp"
#include "text/wording.hpp"

namespace topick {
namespace {

/// Without a vocabulary, the largest id alone sets the size of every table of words.
constexpr std::int32_t kMaxUnnamedWords = 1 << 24;

struct Pair {
  std::uint64_t word;
  double count;
};

std::optional<Pair> to_pair(std::string_view text) {
  const std::size_t colon = std::ranges::find(text, ':') - text.begin();
  const auto word = to_number<std::uint64_t>(text.substr(0, colon));
  if (!word || colon == text.size()) return std::nullopt;
  const std::string_view count = text.substr(colon + 1);
  if (const auto whole = to_number<std::uint32_t>(count))
    return Pair{*word, static_cast<double>(*whole)};
  if (const auto real = to_number<double>(count)) return Pair{*word, *real};  // gensim's "1.0"
  return std::nullopt;
}

Labels read_vocabulary(const std::filesystem::path& path) {
  LineReader lines(path);
  lines.sample();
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

/// Calls `take(word, count)` for each pair of the line.
void parse_document(const LineReader& lines, std::string_view line, auto take) {
  const std::string_view first = take_piece(line);
  const auto promised = to_number<std::int64_t>(first);
  if (!promised)
    lines.fail(
        fmt::format("an LDA-C line starts with its number of pairs, not {}", excerpt(first)));
  std::int64_t pairs = 0;
  for (auto piece = take_piece(line); !piece.empty(); piece = take_piece(line), ++pairs) {
    const std::optional<Pair> pair = to_pair(piece);
    if (!pair) lines.fail(fmt::format("expected word:count, not {}", excerpt(piece)));
    if (!(pair->count >= 0 && pair->count <= kMaxWordCount) ||
        pair->count != static_cast<std::int32_t>(pair->count)) {
      lines.fail(fmt::format("the count in {} is not a whole number from 0 to {}", excerpt(piece),
                             kMaxWordCount));
    }
    if (pair->count > 0) take(pair->word, pair->count);
  }
  if (pairs != *promised) {
    lines.fail(
        fmt::format("the line starts with {} but has {}", *promised, count_of(pairs, "pair")));
  }
}

}  // namespace

bool looks_like_ldac(LineReader& lines) {
  for (std::string_view line : lines.sample()) {
    if (trimmed(line) == "0") continue;
    if (!to_number<std::int64_t>(take_piece(line)) || !to_pair(take_piece(line))) return false;
    // One word among the pairs makes it prose: "3 10:30 meetings".
    for (auto piece = take_piece(line); !piece.empty(); piece = take_piece(line)) {
      if (piece.find(':') == piece.npos && !is_digit(piece[0])) return false;
    }
    return true;
  }
  return false;
}

WordCounts read_ldac(LineReader& lines, const std::filesystem::path& vocabulary,
                     std::optional<LabelsView> model_vocabulary, const Notes& notes) {
  const bool is_named = !vocabulary.empty();
  WordCounts counts;
  if (is_named) counts.words = read_vocabulary(vocabulary);
  const std::uint64_t limit = is_named           ? counts.words.size()
                              : model_vocabulary ? model_vocabulary->size()
                                                 : kMaxUnnamedWords;

  SparseRows& bags = counts.bags;
  std::vector<std::int64_t> line_of;
  while (const std::optional<std::string_view> line = lines.next_filled()) {
    if (bags.rows() == kMaxLabels) lines.fail(fmt::format("more than {} documents", kMaxLabels));
    parse_document(lines, *line, [&](std::uint64_t word, float count) {
      if (word >= limit && is_named) {
        lines.fail(fmt::format("word id {}, but {} has only {}, numbered from 0", word,
                               vocabulary.string(), count_of(limit, "word")));
      }
      if (word >= limit && !model_vocabulary) {
        lines.fail(fmt::format("word id {} is above {}; number the words from 0, or pass --vocab",
                               word, limit - 1));
      }
      bags.add(std::min(word, limit), count);
    });
    bags.end_row();
    line_of.push_back(lines.line_number());
  }
  if (const std::int64_t blank = line_of.back() - bags.rows(); blank > 0) {
    notes(fmt::format("{}: skipped {}; an empty document is written 0", lines.name(),
                      count_of(blank, "blank line")));
  }
  merge_repeats(bags, [&](std::span<const float> parts, std::int32_t row) {
    const double sum = sum_of(parts);
    if (sum <= kMaxWordCount) return sum;
    throw InputError(lines.name(), line_of[row],
                     fmt::format("a word's counts add up to more than {}", kMaxWordCount));
  });

  if (!is_named && model_vocabulary) {
    counts.words = Labels(*model_vocabulary);
    counts.words.push_back("");
  } else if (!is_named && !bags.indices.empty()) {
    counts.words = numbered_labels(std::ranges::max(bags.indices) + 1);
  }
  bags.columns = counts.words.size();
  return counts;
}

}  // namespace topick
