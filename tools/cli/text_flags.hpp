// The flags that say how text becomes words.
#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "flags.hpp"
#include "topick/dataset.hpp"

namespace topick::cli {

class TextFlags {
 public:
  void declare(Flags flags);

  bool given() const { return *this != TextFlags(); }
  /// The files that the flags may name.
  std::vector<std::filesystem::path> files() const;
  /// Reads those files.
  TextSettings settings(const std::string& encoding) const;

  bool operator==(const TextFlags&) const = default;

 private:
  std::vector<std::filesystem::path> stop_lists() const;

  TextSettings text_;
  std::filesystem::path stop_words_, dictionary_;
  bool phrases_ = false;
};

/// For `info`: the flags that decide what a word is, and their values.
std::vector<std::pair<std::string, std::string>> describe_words(const TextSettings& text);

}  // namespace topick::cli
