// Standard output: an aligned table on a terminal, CSV in a pipe, or JSON.
#pragma once

#include <cstdint>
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

  void finish();

 private:
  Results& cell(std::string_view formatted);
  void flush();

  Style style_;
  std::vector<std::string> keys_;
  std::size_t column_ = 0;
  bool has_rows_ = false;
  std::string pending_;
  std::vector<std::string> table_cells_;
  std::vector<std::size_t> widths_;
};

}  // namespace topick::cli
