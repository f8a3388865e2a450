#include "data/line_reader.hpp"

#include <archive.h>
#include <fmt/core.h>
#include <unicode/ucnv.h>

#include <algorithm>
#include <array>
#include <system_error>
#include <utility>

#include "data/fields.hpp"
#include "text/icu_status.hpp"

namespace topick {
namespace {

constexpr std::size_t kBlockBytes = 1 << 16;
constexpr std::size_t kSampleLines = 1000;
constexpr std::size_t kPeekBytes = 1 << 22;

std::string_view without_return(std::string_view line) {
  while (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

}  // namespace

/// Decompresses a file and decodes it, a block at a time.
class LineReader::Source {
 public:
  explicit Source(const std::string& name) : name_(name) {
    archive_read_support_filter_bzip2(archive_.get());
    archive_read_support_filter_gzip(archive_.get());
    archive_read_support_filter_xz(archive_.get());
    archive_read_support_filter_zstd(archive_.get());
    archive_read_support_format_empty(archive_.get());
    archive_read_support_format_raw(archive_.get());
    check(archive_read_open_filename(archive_.get(), name.c_str(), kBlockBytes));
    archive_entry* entry = nullptr;
    at_end_ = check(archive_read_next_header(archive_.get(), &entry)) == ARCHIVE_EOF;
    if (!at_end_) read_block();

    IcuStatus status;
    std::int32_t mark_length = 0;
    const char* marked =
        ucnv_detectUnicodeSignature(bytes_.data(), bytes_.size(), &mark_length, status);
    bytes_.erase(0, mark_length);
    decoder_.adoptInstead(ucnv_open(marked != nullptr ? marked : "UTF-8", status));
    encoder_.adoptInstead(ucnv_open("UTF-8", status));
    ucnv_setToUCallBack(decoder_.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        status);
    status.assertSuccess();
  }

  bool at_end() const { return at_end_; }

  /// Appends a block to `text`. False if it stopped early, at bytes that are not Unicode.
  bool append_to(std::string& text) {
    if (bytes_.empty()) read_block();
    at_end_ = bytes_.empty();
    const char* from = bytes_.data();
    char* to = decoded_.data();
    IcuStatus status;
    ucnv_convertEx(encoder_.getAlias(), decoder_.getAlias(), &to, to + decoded_.size(), &from,
                   from + bytes_.size(), pivot_.data(), &pivot_from_, &pivot_to_,
                   pivot_.data() + pivot_.size(), /*reset=*/0, /*flush=*/at_end_, status);
    text.append(decoded_.data(), to);
    bytes_.clear();
    return status.isSuccess();
  }

 private:
  void read_block() {
    bytes_.resize(kBlockBytes);
    bytes_.resize(check(archive_read_data(archive_.get(), bytes_.data(), kBlockBytes)));
  }

  la_ssize_t check(la_ssize_t result) const {
    if (result >= 0) return result;
    const char* cause = archive_error_string(archive_.get());
    throw InputError(fmt::format("{}: the file is unreadable, cut short or damaged{}{}", name_,
                                 cause != nullptr ? ": " : "", cause != nullptr ? cause : ""));
  }

  std::string name_;
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(),
                                                                  archive_read_free};
  icu::LocalUConverterPointer decoder_;
  icu::LocalUConverterPointer encoder_;
  std::string bytes_;
  std::array<char, 4 * kBlockBytes> decoded_;
  std::array<UChar, 1024> pivot_;
  UChar* pivot_from_ = pivot_.data();
  UChar* pivot_to_ = pivot_.data();
  bool at_end_ = false;
};

LineReader::LineReader(const std::filesystem::path& path) : name_(path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) fail_file("this is a folder; name a file");
  if (error) fail_file(error.message());
  source_ = std::make_unique<Source>(name_);
  read_more();
  // Spreadsheets on the Mac end lines with a lone return. Anywhere else, one is part of the text.
  const std::string_view head = without_return(text_);
  if (head.find('\n') == head.npos && head.find('\r') != head.npos) line_end_ = '\r';
}

LineReader::~LineReader() = default;

std::optional<std::string_view> LineReader::next() {
  const std::optional<std::size_t> end = find_end(0);
  if (!end) return std::nullopt;
  const std::string_view line = unread().substr(0, *end);
  position_ = std::min(position_ + *end + 1, text_.size());
  ++line_number_;
  return without_return(line);
}

std::optional<std::string_view> LineReader::next_filled() {
  std::optional<std::string_view> line = next();
  while (line && trimmed(*line).empty()) line = next();
  return line;
}

std::vector<std::string_view> LineReader::peek(std::size_t count) {
  std::vector<std::pair<std::size_t, std::size_t>> spans;  // reading on moves the text
  for (std::size_t start = 0; spans.size() < count && (spans.size() < 2 || start < kPeekBytes);) {
    const std::optional<std::size_t> end = find_end(start);
    if (!end) break;
    const std::string_view line = without_return(unread().substr(start, *end - start));
    if (!trimmed(line).empty()) spans.emplace_back(start, line.size());
    start = *end + 1;
  }
  std::vector<std::string_view> lines;
  lines.reserve(spans.size());
  for (const auto& [start, length] : spans) lines.push_back(unread().substr(start, length));
  return lines;
}

std::vector<std::string_view> LineReader::sample() {
  std::vector<std::string_view> lines = peek(kSampleLines);
  if (lines.empty()) fail_file("the file is empty");
  return lines;
}

void LineReader::fail(const std::string& cause) const {
  throw InputError(name_, line_number_, cause);
}

void LineReader::fail_in_sample(int index, const std::string& cause) {
  for (int line = 0; line <= index; ++line) next_filled();
  fail(cause);
}

void LineReader::fail_file(const std::string& cause) const {
  throw InputError(name_ + ": " + cause);
}

void LineReader::fail_ahead(std::size_t offset, const std::string& cause) const {
  const std::int64_t lines_before = std::ranges::count(unread().substr(0, offset), line_end_);
  throw InputError(name_, line_number_ + lines_before + 1, cause);
}

std::optional<std::size_t> LineReader::find_end(std::size_t start) {
  for (std::size_t searched = start;;) {
    const std::size_t end = unread().find(line_end_, searched);
    searched = std::max(start, std::min(end, unread().size()));
    if (searched - start > kMaxLineBytes) {
      fail_ahead(start, fmt::format("the line is longer than {} MiB", kMaxLineBytes >> 20));
    }
    if (end != std::string_view::npos) return end;
    if (!read_more()) return searched > start ? std::optional(searched) : std::nullopt;
  }
}

bool LineReader::read_more() {
  if (source_->at_end()) return false;
  text_.erase(0, std::exchange(position_, 0));
  const std::size_t old_size = text_.size();
  const bool valid = source_->append_to(text_);
  if (const std::size_t zero = text_.find('\0', old_size); zero != std::string::npos) {
    fail_ahead(zero, "a zero byte: this is not text; save it as UTF-8 text or CSV");
  }
  if (!valid) fail_ahead(text_.size(), "bytes that are not valid Unicode; save the file as UTF-8");
  return true;
}

}  // namespace topick
