// Single characters of UTF-8 text. Where there is none, the result is negative.
#pragma once

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <cstdint>
#include <string_view>

namespace topick {

/// Removes the first character of `text`, and returns it.
inline UChar32 take_character(std::string_view& text) {
  if (text.empty()) return U_SENTINEL;
  std::size_t length = 0;
  UChar32 character = 0;
  U8_NEXT(text.data(), length, text.size(), character);  // NOLINT(bugprone-inc-dec-*): ICU's macro
  text.remove_prefix(length);
  return character;
}

inline UChar32 first_character(std::string_view text) { return take_character(text); }

inline UChar32 last_character(std::string_view text) {
  std::size_t start = text.empty() ? 0 : text.size() - 1;
  while (start > 0 && U8_IS_TRAIL(text[start])) --start;
  return first_character(text.substr(start));
}

inline bool is_ideograph(UChar32 character) {
  return u_hasBinaryProperty(character, UCHAR_IDEOGRAPHIC) != 0;
}

/// Whether a character is of a script that puts no spaces between words.
inline bool is_unspaced(UChar32 character) {
  const std::int32_t kind = u_getIntPropertyValue(character, UCHAR_LINE_BREAK);
  return kind == U_LB_IDEOGRAPHIC || kind == U_LB_COMPLEX_CONTEXT ||
         kind == U_LB_CONDITIONAL_JAPANESE_STARTER;
}

}  // namespace topick
