#include "data/line_reader.hpp"

#include <fmt/core.h>
#include <unicode/ucnv.h>

#include <algorithm>
#include <array>
#include <utility>

#include "text/icu_status.hpp"

namespace topick {
namespace {

constexpr std::size_t kSampleLines = 1000;
constexpr std::size_t kPeekBytes = 1 << 22;
constexpr std::int64_t kMaxBlankLines = 1 << 20;

}  // namespace

/// Turns a file's bytes into UTF-8, up to its end or to the first that are not text.
class LineReader::Decoder {
 public:
  enum class State { kReading, kAtEnd, kMisencoded, kNotText };

  Decoder(Input& input, const std::string& encoding) : input_(input), bytes_(input.read()) {
    IcuStatus status;
    std::int32_t mark_length = 0;
    const char* marked = bytes_.empty() ? nullptr
                                        : ucnv_detectUnicodeSignature(bytes_.data(), bytes_.size(),
                                                                      &mark_length, status);
    bytes_.remove_prefix(mark_length);
    name = marked != nullptr ? marked : encoding.empty() ? "UTF-8" : encoding;
    from_.adoptInstead(ucnv_open(name.c_str(), status));
    if (status.isFailure()) {
      throw InputError(fmt::format(
          "--encoding {} is unknown; try a name such as latin1, gb18030 or windows-1251", name));
    }
    to_.adoptInstead(ucnv_open("UTF-8", status));
    ucnv_setToUCallBack(from_.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        status);
    status.assertSuccess();
  }

  void append_to(std::string& text) {
    if (bytes_.empty()) bytes_ = input_.read();
    const bool is_last = bytes_.empty();
    const char* const first = is_last ? "" : bytes_.data();
    const char* from = first;
    char* to = decoded_.data();
    IcuStatus status;
    ucnv_convertEx(to_.getAlias(), from_.getAlias(), &to, to + decoded_.size(), &from,
                   from + bytes_.size(), pivot_.data(), &pivot_from_, &pivot_to_,
                   pivot_.data() + pivot_.size(), /*reset=*/0, /*flush=*/is_last, status);
    bytes_.remove_prefix(from - first);

    const std::string_view decoded(decoded_.data(), to);
    const std::size_t zero = decoded.find('\0');
    text += decoded.substr(0, zero);
    if (zero != decoded.npos) {
      state = State::kNotText;
    } else if (status.isFailure() && status.get() != U_BUFFER_OVERFLOW_ERROR) {
      const bool has_zeros =
          ucnv_getMinCharSize(from_.getAlias()) == 1 && bytes_.find('\0') != bytes_.npos;
      state = has_zeros ? State::kNotText : State::kMisencoded;
    } else if (is_last && status.isSuccess()) {
      state = State::kAtEnd;
    }
  }

  std::string name;
  State state = State::kReading;

 private:
  Input& input_;
  std::string_view bytes_;
  icu::LocalUConverterPointer from_, to_;
  std::array<char, 1 << 17> decoded_;
  std::array<UChar, 1024> pivot_;
  UChar* pivot_from_ = pivot_.data();
  UChar* pivot_to_ = pivot_.data();
};

LineReader::LineReader(const std::filesystem::path& path, const std::string& encoding)
    : own_input_(std::make_unique<Input>(path)) {
  open(own_input_->one_file(), encoding);
}

LineReader::LineReader(Input& input, const std::string& encoding) { open(input, encoding); }

LineReader::LineReader(const LineReader& owner, const Block& block)
    : name_(owner.name_),
      unread_(block.text),
      decoded_(block.start + std::ssize(block.text)),
      stop_(block.end),
      line_end_(owner.line_end_) {}

LineReader::~LineReader() = default;

void LineReader::open(Input& input, const std::string& encoding) {
  name_ = input.name();
  decoder_ = std::make_unique<Decoder>(input, encoding);
  read_more();
  // Spreadsheets on the Mac end lines with a lone return. Anywhere else, one is part of the text.
  const std::string_view head = without_return(unread_);
  const auto count = [&](char c) { return std::ranges::count(head, c); };
  if (head.find('\r') < head.find('\n') && head.find("\r\n") == head.npos &&
      count('\r') > count('\n'))
    line_end_ = '\r';
}

std::string_view LineReader::rest() {
  while (read_more()) {
    if (unread_.size() > kMaxLineBytes)
      fail_file(fmt::format("the text is longer than {} MiB; split it", kMaxLineBytes >> 20));
  }
  return unread_;
}

std::vector<std::string_view> LineReader::peek(std::size_t count) {
  std::vector<std::pair<std::size_t, std::size_t>> spans;  // reading on moves the text
  std::int64_t blank = 0;
  for (std::size_t start = 0; spans.size() < count && (spans.size() < 2 || start < kPeekBytes);) {
    const std::size_t end = find_end(start);
    if (end == std::string_view::npos) break;
    const std::string_view line = without_return(unread_.substr(start, end - start));
    if (!after_blanks(line).empty()) {
      spans.emplace_back(start, line.size());
      blank = 0;
    } else if (++blank > kMaxBlankLines || start > kMaxLineBytes + kPeekBytes) {
      throw InputError(name_, line_number_at(start), "too many blank lines in a row");
    }
    start = end + 1;
  }
  std::vector<std::string_view> lines;
  lines.reserve(spans.size());
  for (const auto& [start, length] : spans) lines.push_back(unread_.substr(start, length));
  return lines;
}

std::vector<std::string_view> LineReader::sample() {
  std::vector<std::string_view> lines = peek(kSampleLines);
  if (lines.empty()) fail_file("the file is empty");
  return lines;
}

std::vector<LineReader::Block> LineReader::blocks(std::size_t count, std::size_t bytes) {
  while (unread_.size() < count * bytes && read_more()) continue;
  std::vector<Block> blocks;
  for (std::size_t start = 0; start < unread_.size() && blocks.size() < count;) {
    const std::size_t line_end = unread_.find(line_end_, start + bytes);
    if (line_end == unread_.npos && start > 0) break;
    const std::size_t end = line_end == unread_.npos ? unread_.size() : line_end + 1;
    blocks.push_back({offset() + static_cast<std::int64_t>(start),
                      offset() + static_cast<std::int64_t>(end), unread_.substr(start)});
    start = end;
  }
  return blocks;
}

void LineReader::read_ahead(std::size_t bytes) {
  while (ahead_.size() < bytes && decoder_->state == Decoder::State::kReading)
    decoder_->append_to(ahead_);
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

std::int64_t LineReader::line_number_at(std::size_t place) const {
  return line_number_ + std::ranges::count(unread_.substr(0, place), line_end_) + 1;
}

std::size_t LineReader::find_end(std::size_t start) {
  for (std::size_t searched = start;;) {
    const std::size_t end = unread_.find(line_end_, searched);
    searched = std::max(start, std::min(end, unread_.size()));
    if (searched - start > kMaxLineBytes) {
      throw InputError(name_, line_number_at(start),
                       fmt::format("the line is longer than {} MiB", kMaxLineBytes >> 20));
    }
    if (end != std::string_view::npos) return end;
    if (!read_more()) return searched > start ? searched : std::string_view::npos;
  }
}

bool LineReader::read_more() {
  if (!decoder_) fail("the row goes on beyond the block");
  read_ahead(1);
  if (!ahead_.empty()) {
    text_.erase(0, text_.size() - unread_.size());
    // Doubling from just below the limit would hold a refused line twice.
    if (text_.size() > kMaxLineBytes / 4 && text_.capacity() < kMaxLineBytes)
      text_.reserve(2 * kMaxLineBytes);
    unread_ = text_ += ahead_;
    decoded_ += std::ssize(ahead_);
    ahead_.clear();
    return true;
  }
  if (decoder_->state == Decoder::State::kAtEnd) return false;
  if (decoder_->state == Decoder::State::kNotText) {
    throw NotText(name_, line_number_at(unread_.size()),
                  "a zero byte: this is not text; save it as text or CSV, or if it is UTF-16 "
                  "without a byte-order mark pass --encoding utf-16le");
  }
  throw InputError(name_, line_number_at(unread_.size()),
                   fmt::format("bytes that are not valid {}; name the file's encoding with "
                               "--encoding, such as latin1, gb18030 or windows-1251",
                               decoder_->name));
}

}  // namespace topick
