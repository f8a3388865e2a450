// The pieces of a line.
#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace topick {

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_empty(std::string_view text) { return text.empty(); }
constexpr bool has_digit(std::string_view text) { return std::ranges::any_of(text, is_digit); }
constexpr bool is_digits(std::string_view text) { return std::ranges::all_of(text, is_digit); }

constexpr std::string_view after_blanks(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  return text;
}

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return after_blanks(text);
}

/// Of ASCII letters alone.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c += c >= 'A' && c <= 'Z' ? 'a' - 'A' : 0;
  return lower;
}

/// Where `text` first has `mark` or a character up to the double quote, such as a blank or a line's
/// end; else its size. It tests eight at once, so short fields cost no mispredicted branch.
inline std::size_t find_stop(std::string_view text, char mark) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  const auto below = [](std::uint64_t bytes, int bound) {
    return (bytes - kOnes * bound) & ~bytes & kOnes * 0x80;
  };
  std::size_t place = 0;
  for (std::uint64_t bytes = 0; place + 8 <= text.size(); place += 8) {
    std::memcpy(&bytes, text.data() + place, 8);
    if (const std::uint64_t stops = below(bytes, '"' + 1) | below(bytes ^ kOnes * mark, 1))
      return place + std::countr_zero(stops) / 8;
  }
  while (place < text.size() && text[place] != mark && static_cast<std::uint8_t>(text[place]) > '"')
    ++place;
  return place;
}

/// Removes the first blank-separated piece from `rest` and returns it; empty if there is none.
inline std::string_view take_piece(std::string_view& rest) {
  rest = after_blanks(rest);
  std::size_t end = find_stop(rest, ' ');
  while (end < rest.size() && !is_blank(rest[end])) ++end;
  const std::string_view piece = rest.substr(0, end);
  rest.remove_prefix(end);
  return piece;
}

/// Whether `word` is one of the blank-separated `words`.
inline bool is_among(std::string_view word, std::string_view words) {
  for (auto piece = take_piece(words); !piece.empty(); piece = take_piece(words)) {
    if (piece == word) return true;
  }
  return false;
}

/// The number that all of `text` spells.
template <class Number>
std::optional<Number> to_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

/// Removes the digits, up to 18, that `rest` starts with, and returns their value; -1 if none.
constexpr std::int64_t take_digits(std::string_view& rest) {
  const std::size_t most = std::min<std::size_t>(rest.size(), 18);
  std::size_t length = 0;
  std::int64_t value = 0;
  for (; length < most && is_digit(rest[length]); ++length)
    value = 10 * value + (rest[length] - '0');
  rest.remove_prefix(length);
  return length > 0 ? value : -1;
}

/// The number that all of `text` spells, or NaN.
inline double to_real(std::string_view text) {
  std::string_view rest = text;
  const std::int64_t whole = take_digits(rest);
  if (whole >= 0 && rest.empty()) return static_cast<double>(whole);
  // Half stars, and gensim's "1.0".
  if (whole >= 0 && rest.size() == 2 && rest[0] == '.' && (rest[1] == '0' || rest[1] == '5'))
    return static_cast<double>(whole) + (rest[1] - '0') / 10.0;
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  return to_number<double>(text).value_or(std::numeric_limits<double>::quiet_NaN());
}

}  // namespace topick
