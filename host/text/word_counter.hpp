#pragma once

#include <cstdint>
#include <string_view>

#include "text/label_index.hpp"
#include "topick/labels.hpp"
#include "topick/sparse.hpp"

namespace topick {

/// The largest count up to which a float holds every whole number.
constexpr std::int32_t kMaxWordCount = 1 << 24;

/// Documents before a vocabulary is chosen for them.
struct WordCounts {
  Labels words;
  SparseRows bags;  ///< a row's words do not repeat, but may come in any order
};

/// Turns a stream of texts into bags, a batch at a time on all threads. Words are numbered in
/// order of first appearance, whatever the number of threads.
class WordCounter {
 public:
  explicit WordCounter(bool keep_numbers) : keep_numbers_(keep_numbers) {}

  void add(std::string_view text);
  WordCounts finish() &&;

 private:
  void count_batch();

  bool keep_numbers_;
  Labels batch_;
  LabelIndex words_;
  SparseRows bags_;
};

}  // namespace topick
