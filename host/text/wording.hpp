#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace topick {

/// "1 word", "2 words".
inline std::string count_of(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// The start of `text` in quotes, on one line, for a message.
inline std::string excerpt(std::string_view text) {
  std::size_t length = std::min({text.size(), text.find('\n'), std::size_t{40}});
  while (length < text.size() && (text[length] & 0xC0) == 0x80) ++length;  // a whole character
  return fmt::format("'{}{}'", text.substr(0, length), length < text.size() ? "..." : "");
}

}  // namespace topick
