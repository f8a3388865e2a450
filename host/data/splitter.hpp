#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "data/fields.hpp"
#include "data/line_reader.hpp"
#include "topick/error.hpp"

namespace topick {

constexpr std::size_t kMaxColumns = 20'000;

/// Cuts lines into fields, and trims those that are not quoted. A field counts as quoted only if
/// it is so from end to end, so that `"Weird Al" Yankovic` stays as it is.
class Splitter {
 public:
  /// A space stands for any run of blanks, and allows no quoting. A colon stands for two.
  explicit Splitter(char separator) : separator_(separator) {}

  /// The fields of the last split, which last no longer than its line. Splitting stops at the first
  /// beyond kMaxColumns.
  std::vector<std::string_view> fields;

  /// The quick way for the line that `text` starts with, if it has `width` fields, each filled and
  /// free of blanks, separators and inner quotes. Returns the line's length with its end, or else
  /// 0.
  std::size_t split_simple(std::string_view text, std::size_t width) {
    fields.resize(width);
    std::string_view rest = text;
    for (std::string_view* field = fields.data();; ++field) {
      const bool is_quoted = !rest.empty() && rest[0] == '"' && separator_ != ' ';
      if (is_quoted) rest.remove_prefix(1);
      const std::size_t length = find_stop(rest, separator_);
      if (length == 0 || length + 3 > rest.size() || (is_quoted && rest[length] != '"')) return 0;
      *field = rest.substr(0, length);
      rest.remove_prefix(length);
      if (is_quoted) rest.remove_prefix(1);
      if (field == &fields.back()) break;
      if (rest[0] != separator_ || (separator_ == ':' && rest[1] != ':')) return 0;
      pass_separator(rest);
    }
    const std::size_t end = rest[0] == '\r' ? 1 : 0;
    return rest[end] == '\n' ? text.size() - rest.size() + end + 1 : 0;
  }

  /// Takes quotes for ordinary characters.
  void split_plain(std::string_view line) {
    fields.clear();
    if (separator_ == ' ') line = trimmed(line);
    do {
      fields.push_back(take_plain(line));
    } while (fields.size() <= kMaxColumns && pass_separator(line));
  }

  /// Calls `take(field)` for each field of a line that may have any number.
  void for_each(std::string_view line, auto take) {
    do {
      text_.clear();
      take(separator_ != ' ' && take_quoted(line, nullptr) ? text_ : take_plain(line));
    } while (pass_separator(line));
  }

  /// A quote that is open at the end of the line goes on in `more`, or without it is no quote.
  void split(std::string_view line, LineReader* more = nullptr) {
    if (separator_ == ' ' || line.find('"') == line.npos) return split_plain(line);
    text_.clear();
    ends_.clear();
    do {
      if (!take_quoted(line, more)) text_ += take_plain(line);
      ends_.push_back(text_.size());
    } while (ends_.size() <= kMaxColumns && pass_separator(line));
    fields.clear();
    for (std::size_t start = 0; const std::size_t end : ends_) {
      fields.push_back(std::string_view(text_).substr(start, end - start));
      start = end;
    }
  }

 private:
  std::string_view separator() const {
    return separator_ == ':' ? "::" : std::string_view(&separator_, 1);
  }

  bool pass_separator(std::string_view& rest) const {
    if (rest.empty()) return false;
    rest.remove_prefix(separator().size());
    return true;
  }

  static std::string_view after_spaces(std::string_view text) {
    return text.substr(std::min(text.find_first_not_of(' '), text.size()));
  }

  std::string_view take_plain(std::string_view& rest) const {
    if (separator_ == ' ') return take_piece(rest);
    const std::string_view field =
        rest.substr(0, separator_ == ':' ? rest.find("::") : rest.find(separator_));
    rest.remove_prefix(field.size());
    return trimmed(field);
  }

  /// Moves a quoted field from `line` to `text_`. Changes nothing if the field is not quoted.
  bool take_quoted(std::string_view& line, LineReader* more) {
    std::string_view rest = after_spaces(line);
    if (!rest.starts_with('"')) return false;
    rest.remove_prefix(1);
    const std::size_t start = text_.size();
    const std::int64_t first_line = more != nullptr ? more->line_number() : 0;
    for (;;) {
      const std::size_t quote = rest.find('"');
      text_ += rest.substr(0, quote);
      if (quote == rest.npos) {
        const auto next =
            more != nullptr && text_.size() <= kMaxLineBytes ? more->next() : std::nullopt;
        if (!next && more != nullptr) fail_unclosed(*more, first_line);
        if (!next) break;
        text_ += '\n';
        rest = *next;
      } else if (rest.substr(quote).starts_with("\"\"")) {
        text_ += '"';
        rest.remove_prefix(quote + 2);
      } else {
        rest = after_spaces(rest.substr(quote + 1));
        if (!rest.empty() && !rest.starts_with(separator())) break;
        line = rest;
        return true;
      }
    }
    if (more != nullptr && more->line_number() != first_line) fail_unclosed(*more, first_line);
    text_.resize(start);
    return false;
  }

  [[noreturn]] static void fail_unclosed(const LineReader& lines, std::int64_t line) {
    throw InputError(
        lines.name(), line,
        "a quoted field starts here and is not closed; close it, and double the quotes inside it");
  }

  char separator_;
  std::string text_;
  std::vector<std::size_t> ends_;
};

}  // namespace topick
