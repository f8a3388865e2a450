#include "text/tokenized_texts.hpp"

#include <array>
#include <cstring>
#include <utility>

#include "core/build_rows.hpp"
#include "text/characters.hpp"
#include "text/wording.hpp"

namespace topick {
namespace {

Token token_of(std::int64_t word, bool capital = false, bool attached = false,
               bool in_prose = false) {
  if (word >> Token::kWordBits != 0) throw InputError("the texts have over 2^29 distinct words");
  return {static_cast<std::uint32_t>(word), capital, attached, in_prose};
}

/// Numbers a tokenizer's words. Most are short and were seen lately, and those are found by
/// comparing two integers in a table that stays in the cache.
class WordNumbers {
 public:
  std::int32_t add(std::string_view word) {
    if (word.size() > kShort) return index_.add(word);
    // A word has no zero byte, so zeros can fill it up.
    static constexpr std::array<std::uint64_t, 4> kMasks{~0ULL, ~0ULL, 0, 0};
    const char* const mask = reinterpret_cast<const char*>(&kMasks[2]) - word.size();
    const std::uint64_t head = load(&word.front()) & load(mask);
    const auto tail = static_cast<std::uint32_t>(load(&word.front() + 8) & load(mask + 8));
    Recent& recent = recent_[(head + tail) * 0x9E3779B97F4A7C15 >> (64 - kRecentBits)];
    if ((recent.head != head) | (recent.tail != tail)) recent = {head, tail, index_.add(word)};
    return recent.number;
  }

  Labels release() && { return std::move(index_).release(); }

 private:
  struct Recent {
    std::uint64_t head;
    std::uint32_t tail;
    std::int32_t number;
  };
  static constexpr std::size_t kShort = sizeof(Recent::head) + sizeof(Recent::tail);
  static constexpr int kRecentBits = 14;

  static std::uint64_t load(const char* bytes) {
    std::uint64_t value = 0;
    std::memcpy(&value, bytes, sizeof value);
    return value;
  }

  LabelIndex index_;
  std::vector<Recent> recent_ = std::vector<Recent>(1 << kRecentBits);
};

/// new_york, but 人工智能.
void spell_together(Tokens tokens, LabelsView words, std::string& joined) {
  joined = words[tokens[0].word];
  for (const Token token : tokens.subspan(1)) {
    const std::string_view word = words[token.word];
    if (!is_unspaced(last_character(joined)) && !is_unspaced(first_character(word))) joined += '_';
    joined += word;
  }
}

/// `entry_of` is -1 for every word, before and after.
SparseRows bags_of(const TokenizedTexts::Run& run, LabelsView words,
                   std::vector<std::int32_t>& entry_of) {
  SparseRows bags;
  std::vector<std::int32_t> counts;
  for (std::int32_t text = 0; text < run.size(); ++text) {
    // Without branches: whether a word is new to its text cannot be predicted.
    const std::size_t first = bags.indices.size();
    bags.indices.resize(first + run[text].size());
    counts.assign(run[text].size(), 0);
    std::int32_t distinct = 0;
    for (const Token token : run[text]) {
      std::int32_t& entry = entry_of[token.word];
      bags.indices[first + distinct] = token.word;
      const bool is_new = entry < 0;
      entry += (distinct + 1) * is_new;
      distinct += is_new;
      ++counts[entry];
    }
    bags.indices.resize(first + distinct);
    for (const std::int32_t word : std::span(bags.indices).subspan(first)) {
      const std::int32_t count = counts[std::exchange(entry_of[word], -1)];
      if (count > kMaxWordCount) {
        throw InputError(fmt::format("a text has {} more than {} times; split it",
                                     excerpt(words[word]), kMaxWordCount));
      }
      bags.values.push_back(count);
    }
    bags.end_row();
  }
  return bags;
}

}  // namespace

void TokenizedTexts::append(LabelsView texts, const Tokenizer& tokenizer) {
  if (texts.size() > kMaxLabels - size_)
    throw InputError(fmt::format("more than {} documents", kMaxLabels));
  const std::vector<std::int32_t> bounds = cut_by_cost(
      texts.size(), kRunBytes, [&](std::int32_t text) { return std::ssize(texts[text]); });
  std::vector<Labels> own_words(bounds.size() - 1);
  runs_.resize(runs_.size() + own_words.size());
  const std::span<Run> added = std::span(runs_).last(own_words.size());
  parallel_for(
      std::ssize(added), [&] { return tokenizer; },
      [&](Tokenizer& own, std::int64_t i) {
        WordNumbers words;
        Run run{size_ + bounds[i]};
        for (std::int32_t text = bounds[i]; text < bounds[i + 1]; ++text) {
          for (const auto& [word, capital, attached, in_prose] : own.words(texts[text]))
            run.tokens.push_back(token_of(words.add(word), capital, attached, in_prose));
          run.offsets.push_back(std::ssize(run.tokens));
        }
        added[i] = run;  // a copy has no spare capacity
        own_words[i] = std::move(words).release();
      });
  number_words(added, own_words, 0);
  size_ += texts.size();
}

void TokenizedTexts::join(std::span<const std::uint8_t> roles,
                          const std::function<std::size_t(Tokens)>& length, bool drops) {
  // One rare branch, in place of three that cannot be predicted.
  const auto may_join = [roles](Token left, Token right) {
    return (roles[left.word] & roles[right.word] / kFollows & right.attached) != 0;
  };
  const std::int64_t known = words_.size();
  std::vector<Labels> own_words(runs_.size());
  parallel_for(std::ssize(runs_), [&](std::int64_t i) {
    Run& run = runs_[i];
    LabelIndex joined;
    std::string spelling;
    std::int64_t read = 0;
    std::int64_t written = 0;
    for (std::int64_t& end : std::span(run.offsets).subspan(1)) {
      while (read < end) {
        const Tokens rest = Tokens(run.tokens).subspan(read, end - read);
        const std::size_t count = rest.size() > 1 && may_join(rest[0], rest[1]) ? length(rest) : 1;
        read += count;
        if (count == 1) {
          run.tokens[written++] = rest[0];
        } else if (!drops) {
          spell_together(rest.first(count), words(), spelling);
          run.tokens[written++] = token_of(known + joined.add(spelling), false, rest[0].attached);
        } else if (read < end) {
          run.tokens[read].attached = false;
        }
      }
      end = written;
    }
    run.tokens.resize(written);
    own_words[i] = std::move(joined).release();
  });
  number_words(runs_, own_words, known);
}

void TokenizedTexts::number_words(std::span<Run> runs, std::span<const Labels> own_words,
                                  std::int32_t first_word) {
  std::vector<std::vector<std::uint32_t>> numbers(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    for (std::int32_t word = 0; word < own_words[i].size(); ++word)
      numbers[i].push_back(token_of(words_.add(own_words[i][word])).word);
  }
  parallel_for(std::ssize(runs), [&](std::int64_t i) {
    for (Token& token : runs[i].tokens) {
      if (token.word >= first_word) token.word = numbers[i][token.word - first_word];
    }
  });
}

std::vector<std::int64_t> TokenizedTexts::word_counts() const {
  std::vector<std::int64_t> counts(words_.size());
  for (const Run& run : runs_) {
    for (const Token token : run.tokens) ++counts[token.word];
  }
  return counts;
}

SparseRows TokenizedTexts::take_bags() {
  std::vector<SparseRows> parts(runs_.size());
  parallel_for(
      std::ssize(runs_), [&] { return std::vector<std::int32_t>(words_.size(), -1); },
      [&](std::vector<std::int32_t>& entry_of, std::int64_t i) {
        parts[i] = bags_of(std::exchange(runs_[i], {}), words(), entry_of);
      });
  return stack_rows(std::move(parts), words_.size());
}

}  // namespace topick
