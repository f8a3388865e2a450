#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "text/label_index.hpp"

namespace topick {

/// Numbers the Snowball stems of words. With no language a word is its own stem.
class Stems {
 public:
  /// Throws InputError for an unknown language.
  explicit Stems(std::vector<std::string> languages);

  /// The number of the stem of each of `words`. Each word of a phrase is stemmed alone.
  std::vector<std::int32_t> add(LabelsView words);
  LabelsView labels() const { return stems_.labels(); }

 private:
  std::vector<std::string> languages_;
  LabelIndex stems_;
};

}  // namespace topick
