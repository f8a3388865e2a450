#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "topick/dataset.hpp"

namespace topick {

/// The stop words that some settings ask for.
class StopWords {
 public:
  explicit StopWords(const TextSettings& text);

  /// Spelled as tokens are, and sorted.
  const std::vector<std::string>& words() const { return words_; }

  bool has(std::string_view token) const {
    return std::binary_search(words_.begin(), words_.end(), token);
  }
  /// Whether each word is one. Each is folded first, since a vocabulary file's come as typed.
  std::vector<std::uint8_t> among(LabelsView words) const;

 private:
  std::vector<std::string> words_;
};

}  // namespace topick
