#pragma once

#include <tsl/robin_map.h>

#include <string_view>

#include "topick/labels.hpp"

namespace topick {

/// A user's words, to be found in folded text.
class Dictionary {
 public:
  /// The words must be folded too.
  explicit Dictionary(Labels words);
  Dictionary(const Dictionary&) = delete;
  Dictionary& operator=(const Dictionary&) = delete;

  /// The length of the longest entry at `start` that is not part of a longer spaced word, or 0.
  std::size_t longest_at(std::string_view text, std::size_t start) const;

 private:
  Labels words_;
  tsl::robin_map<std::string_view, bool> is_whole_;  ///< of each start of each word
};

}  // namespace topick
