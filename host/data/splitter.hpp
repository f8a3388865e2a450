#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "data/fields.hpp"
#include "data/line_reader.hpp"
#include "topick/error.hpp"

namespace topick {

/// Cuts lines into fields, and trims those that are not quoted. A field counts as quoted only if
/// it is so from end to end, so that `"Weird Al" Yankovic` stays as it is.
class Splitter {
 public:
  /// A space stands for any run of blanks, and allows no quoting.
  explicit Splitter(char separator) : separator_(separator) {}

  /// The fields of the last split, which last no longer than its line.
  std::vector<std::string_view> fields;

  /// Takes quotes for ordinary characters.
  void split_plain(std::string_view line) {
    fields.clear();
    if (separator_ == ' ') {
      for (auto piece = take_piece(line); !piece.empty(); piece = take_piece(line))
        fields.push_back(piece);
      return;
    }
    do {
      fields.push_back(take_plain(line));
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
    } while (pass_separator(line));
    fields.clear();
    for (std::size_t start = 0; const std::size_t end : ends_) {
      fields.push_back(std::string_view(text_).substr(start, end - start));
      start = end;
    }
  }

 private:
  static bool pass_separator(std::string_view& rest) {
    if (rest.empty()) return false;
    rest.remove_prefix(1);
    return true;
  }

  static std::string_view after_spaces(std::string_view text) {
    return text.substr(std::min(text.find_first_not_of(' '), text.size()));
  }

  std::string_view take_plain(std::string_view& rest) const {
    const std::string_view field = rest.substr(0, rest.find(separator_));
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
        if (!rest.empty() && rest.front() != separator_) break;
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
