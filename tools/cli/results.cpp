#include "results.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <nlohmann/json.hpp>

#include "console.hpp"
#include "core/parallel.hpp"

namespace topick::cli {
namespace {

constexpr std::size_t kFlushBytes = 1 << 16;
constexpr std::size_t kFlushCells = 1 << 16;
constexpr std::int64_t kBatchValuesOfAThread = 1 << 20;
constexpr std::int64_t kCellsOfAPart = 1 << 14;
constexpr std::int64_t kPartsOfAThread = 4;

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

std::int64_t rows_of_a_batch(std::int64_t width) {
  return ceil_div(kBatchValuesOfAThread * omp_get_max_threads(), width);
}

Results::Results(Style style, const std::vector<std::string>& columns)
    : style_(style), columns_(columns.size()), widths_(columns_) {
  for (const std::string& column : columns) {
    if (style == Style::kJson) {
      keys_.push_back((keys_.empty() ? ",\n{" : "") + Json(column).dump() + ":");
    } else {
      id(column);
    }
  }
}

Results::Results(Style style, std::size_t columns, std::vector<std::string> keys)
    : style_(style), columns_(columns), keys_(std::move(keys)), is_part_(true) {}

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
  return is_formula ? id(fmt::format("'{}", text)) : id(text);
}

Results& Results::number(float number) {
  char digits[32];
  // Programs get the shortest digits that read back as the same number.
  const char* const end = style_ == Style::kTable
                              ? fmt::format_to(digits, "{:#.6g}", number)
                              : fmt::format_to(digits, FMT_COMPILE("{}"), number);
  return cell({digits, end});
}

Results& Results::integer(std::int64_t integer) { return cell(std::to_string(integer)); }

Results& Results::cell(std::string_view formatted) {
  const bool last = column_ + 1 == columns_;
  if (style_ == Style::kTable) {
    widths_[column_] = std::max(widths_[column_], width_of(formatted));
    table_cells_.emplace_back(formatted);
  } else if (style_ == Style::kCsv) {
    pending_.append(formatted).push_back(last ? '\n' : ',');
  } else {
    pending_.append(keys_[column_]).append(formatted).push_back(last ? '}' : ',');
  }
  column_ = last ? 0 : column_ + 1;
  if (last && !is_part_ && (pending_.size() > kFlushBytes || table_cells_.size() > kFlushCells))
    flush();
  return *this;
}

void Results::in_parallel(std::int64_t count, std::int64_t cells,
                          const std::function<void(Results&, std::int64_t)>& write) {
  const std::int64_t run = ceil_div(kCellsOfAPart, cells);
  if (style_ == Style::kTable || count <= run) {
    for (std::int64_t i = 0; i < count; ++i) write(*this, i);
    return;
  }
  flush();
  const std::int64_t parts =
      std::min(kPartsOfAThread * omp_get_max_threads(), ceil_div(count, run));
  std::vector<std::string> writing(parts), printing(parts);
  // One task prints the last round's parts, while the others write this round's.
  for (std::int64_t first = 0; first < count + parts * run; first += parts * run) {
    parallel_for(
        parts + 1, [&] { return Results(style_, columns_, keys_); },
        [&](Results& part, std::int64_t task) {
          if (task == 0) {
            for (std::string& rows : printing) print_rows(rows);
            return;
          }
          const std::int64_t begin = first + (task - 1) * run;
          part.pending_.swap(writing[task - 1]);
          for (std::int64_t i = begin; i < std::min(count, begin + run); ++i) write(part, i);
          part.pending_.swap(writing[task - 1]);
        });
    writing.swap(printing);
  }
}

void Results::print_rows(std::string& rows) {
  if (rows.empty()) return;
  if (style_ == Style::kJson && !has_printed_) rows[0] = '[';  // in place of a comma
  has_printed_ = true;
  print(rows);
  rows.clear();
}

void Results::flush() {
  for (std::size_t i = 0; i < table_cells_.size(); ++i) {
    const std::size_t column = i % widths_.size();
    pending_ += column + 1 == widths_.size()
                    ? table_cells_[i] + "\n"
                    : fmt::format("{:{}}", table_cells_[i], widths_[column] + 2);
  }
  print_rows(pending_);
  table_cells_.clear();
}

void Results::finish() {
  flush();
  if (style_ == Style::kJson) print(has_printed_ ? "\n]\n" : "[\n]\n");
}

}  // namespace topick::cli
