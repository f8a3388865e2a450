#pragma once

#include <unicode/brkiter.h>
#include <unicode/normalizer2.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace topick {

/// Cuts UTF-8 text into case-folded words. One for each thread; results last until its next call.
class Tokenizer {
 public:
  explicit Tokenizer(bool keep_numbers = false);

  std::span<const std::string_view> words(std::string_view text);

  /// How `word` is spelled when it is found in a text.
  std::string_view spelling(std::string_view word);

 private:
  std::string_view fold(std::string_view text);
  void split_ascii(std::string_view text);
  void split_unicode(std::string_view text);
  void take(std::string_view token, bool has_letter, bool has_digit);

  bool keep_numbers_;
  const icu::Normalizer2* normalizer_;
  std::unique_ptr<icu::BreakIterator> breaks_;
  std::string folded_;
  std::vector<std::string_view> words_;
};

}  // namespace topick
