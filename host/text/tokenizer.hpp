#pragma once

#include <unicode/brkiter.h>
#include <unicode/normalizer2.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "topick/dataset.hpp"

namespace topick {

class Dictionary;

/// Cuts UTF-8 text into case-folded words. Each thread needs a copy, which shares the dictionary.
/// Results last until the next call.
class Tokenizer {
 public:
  /// So many bytes after a word may be read.
  static constexpr std::size_t kPadding = 16;

  struct Word {
    std::string_view text;
    bool capital;   ///< was typed as a name is: "Tom" or "T", but not "TOM"
    bool attached;  ///< follows the word before on its line, with at most a space or a hyphen
    bool in_prose;  ///< a long word in lower case came before it on its line, so that is no title
  };

  explicit Tokenizer(const TextSettings& text = {});
  Tokenizer(const Tokenizer& other);
  Tokenizer& operator=(const Tokenizer&) = delete;

  std::span<const Word> words(std::string_view text);

  /// How `word` is spelled when it is found in a text.
  std::string_view spelling(std::string_view word);

 private:
  std::string_view fold(std::string_view text);
  void fold_unicode(std::string_view piece);
  void split_around_whole_words(std::string_view text);
  void split(std::string_view text);
  void split_ascii(std::string_view text);
  void split_unicode(std::string_view text);
  void split_at_spaces(std::string_view text);
  bool is_word(std::uint32_t categories) const;
  void take(std::string_view text);

  bool keep_numbers_;
  Segmentation segmentation_;
  std::shared_ptr<const Dictionary> dictionary_;
  std::unique_ptr<icu::BreakIterator> breaks_;
  std::string folded_;
  std::string_view typed_;  ///< the text as it came, with each piece where it is in `folded_`
  std::string aligned_;     ///< holds `typed_` if folding moved any piece
  std::vector<Word> words_;
  std::size_t line_end_ = 0;  ///< of the last word, in `typed_`
  bool in_prose_ = false;
};

}  // namespace topick
