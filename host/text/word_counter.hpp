#pragma once

#include <optional>
#include <string_view>

#include "text/tokenized_texts.hpp"
#include "topick/dataset.hpp"

namespace topick {

/// Documents before a vocabulary is chosen for them.
struct WordCounts {
  Labels words;
  SparseRows bags;             ///< a row's words do not repeat, but may come in any order
  std::optional<Joins> joins;  ///< unset for documents that came as bags
};

/// Turns a stream of texts into bags, with names and phrases joined.
class WordCounter {
 public:
  /// `text` must outlive the counter. Throws InputError if it makes no sense.
  explicit WordCounter(const TextSettings& text);

  void add(std::string_view text);
  /// Also gives the texts' words in their order to `in_order`, if that is not null.
  WordCounts finish(std::vector<TokenizedTexts::Run>* in_order = nullptr) &&;

 private:
  const TextSettings& text_;
  Tokenizer tokenizer_;
  Labels batch_;
  TokenizedTexts texts_;
};

}  // namespace topick
