#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/fields.hpp"
#include "data/input.hpp"
#include "topick/error.hpp"

namespace topick {

constexpr std::size_t kMaxLineBytes = std::size_t{1} << 26;

/// The refusal of a file that holds zero bytes.
class NotText : public InputError {
 public:
  using InputError::InputError;
};

/// Streams a file as lines of valid UTF-8 without their endings. The lines that it gives last
/// until its next call.
class LineReader {
 public:
  /// Whole lines that lie in a reader's memory, for another thread to parse.
  struct Block {
    std::int64_t start, end;  ///< as `offset()` counts
    std::string_view text;    ///< goes on beyond the end, as the last row may
  };

  /// `encoding` is a name that ICU knows, or empty for UTF-8. A byte-order mark overrides it.
  explicit LineReader(const std::filesystem::path& path, const std::string& encoding = {});
  /// Reads the current file of `input`.
  LineReader(Input& input, const std::string& encoding);
  /// Numbers lines from the block's start, stops at its end, and fails if its text runs out.
  LineReader(const LineReader& owner, const Block& block);
  ~LineReader();

  std::optional<std::string_view> next() {
    std::size_t end = unread_.find(line_end_);
    if (end > kMaxLineBytes) end = find_end(0);
    if (end == std::string_view::npos) return std::nullopt;
    const std::string_view line = unread_.substr(0, end);
    skip(std::min(end + 1, unread_.size()), 1);
    return without_return(line);
  }

  /// Like `next`, but passes over blank lines, and ends where `stop_at` says.
  std::optional<std::string_view> next_filled() {
    while (offset() < stop_) {
      const std::optional<std::string_view> line = next();
      if (!line || !after_blanks(*line).empty()) return line;
    }
    return std::nullopt;
  }

  /// All that is unread, which must be no longer than a line may be.
  std::string_view rest();

  /// The next `count` lines that are not blank, left unread; fewer if they are very long.
  std::vector<std::string_view> peek(std::size_t count);
  /// The lines from which to tell a file's format. An empty file is an error.
  std::vector<std::string_view> sample();

  /// What is in memory of the lines to come. Nothing at `stop_at`'s place, or unless they end in
  /// LF.
  std::string_view at_hand() const {
    return offset() < stop_ && line_end_ == '\n' ? unread_ : std::string_view();
  }
  void skip(std::size_t bytes, std::int64_t lines) {
    unread_.remove_prefix(bytes);
    line_number_ += lines;
  }
  /// How many bytes of UTF-8 have been read.
  std::int64_t offset() const { return decoded_ - std::ssize(unread_); }
  void stop_at(std::int64_t offset) { stop_ = offset; }
  /// The lines to come, left unread, as about `count` blocks of about `bytes`.
  std::vector<Block> blocks(std::size_t count, std::size_t bytes);
  /// Decodes text for later calls, and leaves blocks as they are.
  void read_ahead(std::size_t bytes);

  const std::string& name() const { return name_; }
  /// Of the line last read, from 1.
  std::int64_t line_number() const { return line_number_; }
  /// Throws InputError for the line last read.
  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void fail_in_sample(int index, const std::string& cause);
  [[noreturn]] void fail_file(const std::string& cause) const;

 private:
  class Decoder;

  static std::string_view without_return(std::string_view line) {
    while (line.ends_with('\r')) line.remove_suffix(1);
    return line;
  }

  void open(Input& input, const std::string& encoding);
  /// Where in `unread_` the line that starts at `start` ends; `npos` if no line is left.
  std::size_t find_end(std::size_t start);
  bool read_more();
  /// Of the line that has the byte at `place` in `unread_`.
  std::int64_t line_number_at(std::size_t place) const;

  std::unique_ptr<Input> own_input_;
  std::unique_ptr<Decoder> decoder_;
  std::string name_;
  std::string text_, ahead_;
  std::string_view unread_;
  std::int64_t decoded_ = 0;  ///< the offset at which `unread_` ends
  std::int64_t stop_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t line_number_ = 0;
  char line_end_ = '\n';
};

}  // namespace topick
