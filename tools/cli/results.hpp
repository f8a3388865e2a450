// Standard output: an aligned table on a terminal, CSV in a pipe, or JSON.
#pragma once

#include <cstdint>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace topick::cli {

using Json = nlohmann::ordered_json;

enum class Style { kTable, kCsv, kJson };
Style output_style(bool json);

/// Both throw Error if standard output cannot take it.
void print(std::string_view text);
void print_json(const Json& json);

/// How many queries to answer at a time, if each has `width` numbers: enough for all threads.
std::int64_t rows_of_a_batch(std::int64_t width);

/// Rows, written as they come: cell by cell, in the order of the columns.
class Results {
 public:
  Results(Style style, const std::vector<std::string>& columns);

  /// Comes back exactly as typed.
  Results& id(std::string_view id);
  /// In CSV, gets a leading apostrophe if a spreadsheet would take it for a formula.
  Results& text(std::string_view text);
  Results& number(float number);
  Results& integer(std::int64_t integer);

  /// Calls `write(results, i)` for each i below `count`, on several threads at once, and keeps the
  /// rows in order. Each call writes whole rows, of about `cells` cells in all.
  void in_parallel(std::int64_t count, std::int64_t cells,
                   const std::function<void(Results&, std::int64_t)>& write);

  void finish();

 private:
  Results(Style style, std::size_t columns, std::vector<std::string> keys);  // a part

  Results& cell(std::string_view formatted);
  void flush();
  void print_rows(std::string& rows);

  Style style_;
  std::size_t columns_;
  std::vector<std::string> keys_;  // in JSON
  std::size_t column_ = 0;
  bool has_printed_ = false;
  bool is_part_ = false;  // of in_parallel, which prints for it
  std::string pending_;
  std::vector<std::string> table_cells_;
  std::vector<std::size_t> widths_;
};

}  // namespace topick::cli
