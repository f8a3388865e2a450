#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace topick {

constexpr std::size_t kMaxLineBytes = std::size_t{1} << 28;

/// Streams a plain or compressed file, or a pipe, as lines of valid UTF-8 without their endings.
/// The lines that it gives last until its next call.
class LineReader {
 public:
  explicit LineReader(const std::filesystem::path& path);
  ~LineReader();

  std::optional<std::string_view> next();

  /// Like `next`, but passes over blank lines.
  std::optional<std::string_view> next_filled();

  /// The next `count` lines that are not blank, left unread; fewer if they are very long.
  std::vector<std::string_view> peek(std::size_t count);

  /// The lines from which to tell a file's format. An empty file is an error.
  std::vector<std::string_view> sample();

  const std::string& name() const { return name_; }
  /// Of the line last read, from 1.
  std::int64_t line_number() const { return line_number_; }
  /// Throws InputError for the line last read.
  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void fail_in_sample(int index, const std::string& cause);
  [[noreturn]] void fail_file(const std::string& cause) const;

 private:
  class Source;

  std::string_view unread() const { return std::string_view(text_).substr(position_); }
  /// Where in `unread()` the line that starts at `start` ends; nothing if no line is left.
  std::optional<std::size_t> find_end(std::size_t start);
  bool read_more();
  [[noreturn]] void fail_ahead(std::size_t offset, const std::string& cause) const;

  std::string name_;
  std::unique_ptr<Source> source_;
  std::string text_;
  std::size_t position_ = 0;
  std::int64_t line_number_ = 0;
  char line_end_ = '\n';
};

}  // namespace topick
