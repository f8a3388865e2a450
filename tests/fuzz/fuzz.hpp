// A fuzz target defines `seeds` and `parse`. libfuzzer.cpp drives it in the fuzz build, and
// mutations.cpp in every other.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "support/scratch.hpp"

namespace topick::fuzz {

/// Inputs that `parse` accepts, to start from.
std::vector<std::string> seeds();

/// Parses `bytes` and checks the result. InputError is a refusal; any other exception is a fault.
void parse(std::string_view bytes);

inline void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

/// A temporary file, which lasts until the next one of that name.
inline std::filesystem::path file_of(std::string_view bytes, std::string_view name = "input") {
  static const test::Scratch scratch;
  std::filesystem::remove(scratch / name);  // Truncating would make ext4 flush it.
  return scratch.write(name, bytes);
}

}  // namespace topick::fuzz
