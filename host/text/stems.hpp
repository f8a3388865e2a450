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

  std::int32_t size() const { return stems_.size(); }
  std::string_view operator[](std::int32_t number) const { return stems_[number]; }
  /// The number of a stem, or -1.
  std::int32_t find(std::string_view stem) const { return stems_.find(stem); }

 private:
  std::vector<std::string> languages_;
  LabelIndex stems_;
};

}  // namespace topick
