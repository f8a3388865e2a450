#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "text/label_index.hpp"
#include "text/tokenizer.hpp"
#include "topick/sparse.hpp"

namespace topick {

/// The largest count up to which a float holds every whole number.
constexpr std::int32_t kMaxWordCount = 1 << 24;

struct Token {
  static constexpr int kWordBits = 29;

  std::uint32_t word : kWordBits;
  std::uint32_t capital : 1;   ///< see Tokenizer::Word
  std::uint32_t attached : 1;  ///< likewise; never set in a text's first token
  std::uint32_t in_prose : 1;
};

using Tokens = std::span<const Token>;

/// Texts as numbered words in their order. All work is on all threads, and words are numbered by
/// first appearance whatever their number.
class TokenizedTexts {
 public:
  /// Texts enough that numbering their words among the corpus's costs little beside finding them.
  static constexpr std::int64_t kRunBytes = 1 << 20;

  struct Run {
    std::int32_t first_text = 0;
    std::vector<Token> tokens;
    std::vector<std::int64_t> offsets{0};

    std::int32_t size() const { return static_cast<std::int32_t>(offsets.size()) - 1; }
    Tokens operator[](std::int32_t text) const {
      return Tokens(tokens).subspan(offsets[text], offsets[text + 1] - offsets[text]);
    }
  };

  void append(LabelsView texts, const Tokenizer& tokenizer);

  enum Role : std::uint8_t { kOpens = 1, kFollows = 2 };

  /// Goes through each text. Where a word that `roles` lets open has one attached that may follow,
  /// `length` says how many tokens from there on belong together. Two or more become one word, or
  /// none if `drops`.
  void join(std::span<const std::uint8_t> roles, const std::function<std::size_t(Tokens)>& length,
            bool drops = false);

  /// A row's words do not repeat, but come in any order. The tokens are used up.
  SparseRows take_bags();

  const std::vector<Run>& runs() const { return runs_; }
  /// Some may no longer occur, after `join`.
  LabelsView words() const { return words_.labels(); }
  std::vector<std::int64_t> word_counts() const;

 private:
  /// Words from `first_word` on are numbered by each run alone, and spelled in its `own_words`.
  void number_words(std::span<Run> runs, std::span<const Labels> own_words,
                    std::int32_t first_word);

  LabelIndex words_;
  std::vector<Run> runs_;
  std::int32_t size_ = 0;
};

}  // namespace topick
