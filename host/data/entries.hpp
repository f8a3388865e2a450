// Sparse matrices as files hold them: in any order, and with repeats.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "text/word_counter.hpp"
#include "topick/sparse.hpp"

namespace topick {

/// What an entry holds besides its row and column.
enum class Value { kNone, kWeight, kRating, kCount };

constexpr bool is_valid(double value, Value kind) {
  constexpr double kMax = std::numeric_limits<float>::max();
  if (kind == Value::kCount)
    return value >= 0 && value <= kMaxWordCount && value == static_cast<std::int32_t>(value);
  return value >= (kind == Value::kWeight ? 0 : -kMax) && value <= kMax;
}

/// Why the value that `text` spells is not valid.
std::string fault_of(std::string_view text, Value kind);

/// A stretch of a file's entries.
struct Entries {
  struct Run {
    std::int32_t row, length;
  };
  std::vector<Run> runs;
  std::vector<std::int32_t> columns;
  std::vector<float> values;  ///< or after `shrink` none, if all are 1

  void add(std::int32_t row, std::int32_t column, float value) {
    if (runs.empty() || runs.back().row != row) runs.push_back({row, 0});
    ++runs.back().length;
    columns.push_back(column);
    values.push_back(value);
  }

  /// Calls `visit(row, column, value)` for each entry in order.
  void for_each(auto visit) const {
    for (std::size_t entry = 0; const auto [row, length] : runs) {
      for (const std::size_t end = entry + length; entry < end; ++entry)
        visit(row, columns[entry], values.empty() ? 1 : values[entry]);
    }
  }

  /// Gives back spare memory, once all entries are added.
  void shrink();
};

/// A file's entries, in its order.
struct EntryList {
  std::int32_t rows = 0, columns = 0;
  std::vector<Entries> blocks;

  std::int64_t size() const;
  void transpose();
};

/// What becomes of the values of a repeated entry.
enum class Merge { kAdd, kKeepLast };

/// Sorts and merges the entries. A sum that a float cannot hold is rounded up.
SparseRows assemble(EntryList entries, Merge merge);

/// The first row that has a value above `bound`.
std::optional<std::int32_t> first_row_above(SparseView matrix, float bound);

}  // namespace topick
