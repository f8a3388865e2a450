#include "results.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <nlohmann/json.hpp>

#include "console.hpp"

namespace topick::cli {
namespace {

constexpr std::size_t kFlushBytes = 1 << 16;
constexpr std::size_t kFlushCells = 1 << 16;

/// Terminal columns, as fmt reckons them when it pads: a Chinese character takes two.
std::size_t width_of(std::string_view text) {
  const std::size_t ample = 2 * text.size();
  return ample + text.size() - fmt::formatted_size("{:{}}", text, ample);
}

}  // namespace

Style output_style(bool json) {
  if (json) return Style::kJson;
  return isatty(STDOUT_FILENO) != 0 ? Style::kTable : Style::kCsv;
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error(fmt::format("cannot write the results: {}", std::strerror(errno)));
  }
}

void print_json(const Json& json) {
  print(json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

Results::Results(Style style, const std::vector<std::string>& columns)
    : style_(style), widths_(columns.size()) {
  for (const std::string& column : columns) keys_.push_back(Json(column).dump() + ":");
  if (style == Style::kJson) {
    pending_ = "[";
  } else {
    for (const std::string& column : columns) id(column);
  }
}

Results& Results::id(std::string_view id) {
  if (style_ == Style::kJson) return cell(Json(id).dump());
  if (style_ == Style::kTable) return cell(printable(id));
  const auto is_special = [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; };
  if (std::ranges::none_of(id, is_special)) return cell(id);
  std::string quoted = "\"";
  for (const char c : id) quoted.append(c == '"' ? 2 : 1, c);
  return cell(quoted + '"');
}

Results& Results::text(std::string_view text) {
  const bool is_formula = style_ == Style::kCsv && text.find_first_of("=+-@\t\r") == 0;
  return is_formula ? id("'" + std::string(text)) : id(text);
}

Results& Results::number(float number) {
  char digits[32];
  // Programs get the shortest digits that read back as the same number.
  const char* const end = style_ == Style::kTable
                              ? fmt::format_to(digits, "{:#.6g}", number)
                              : std::to_chars(digits, std::end(digits), number).ptr;
  return cell({digits, end});
}

Results& Results::integer(std::int64_t integer) { return cell(std::to_string(integer)); }

Results& Results::cell(std::string_view formatted) {
  const bool last = column_ + 1 == keys_.size();
  if (style_ == Style::kTable) {
    widths_[column_] = std::max(widths_[column_], width_of(formatted));
    table_cells_.emplace_back(formatted);
  } else if (style_ == Style::kCsv) {
    pending_.append(formatted).push_back(last ? '\n' : ',');
  } else {
    if (column_ == 0) pending_ += has_rows_ ? ",\n{" : "\n{";
    pending_.append(keys_[column_]).append(formatted).push_back(last ? '}' : ',');
  }
  has_rows_ = true;
  column_ = last ? 0 : column_ + 1;
  if (last && (pending_.size() > kFlushBytes || table_cells_.size() > kFlushCells)) flush();
  return *this;
}

void Results::flush() {
  for (std::size_t i = 0; i < table_cells_.size(); ++i) {
    const std::size_t column = i % widths_.size();
    pending_ += column + 1 == widths_.size()
                    ? table_cells_[i] + "\n"
                    : fmt::format("{:{}}", table_cells_[i], widths_[column] + 2);
  }
  print(pending_);
  pending_.clear();
  table_cells_.clear();
}

void Results::finish() {
  if (style_ == Style::kJson) pending_ += "\n]\n";
  flush();
}

}  // namespace topick::cli
