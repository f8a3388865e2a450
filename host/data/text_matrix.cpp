// Matrix Market, and UCI's bags of words, which differ only in their headers.
#include <fmt/core.h>

#include <array>
#include <utility>

#include "data/blocks.hpp"
#include "data/fields.hpp"
#include "data/matrices.hpp"
#include "text/wording.hpp"

namespace topick {
namespace {

struct Header {
  std::int64_t rows = 0, columns = 0, entries = 0;
  bool is_dense = false;
  bool has_values = true;
  float mirror =
      0;  ///< what an entry is multiplied by across the diagonal, or 0 if it is not there
};

struct Part {
  Entries entries;
  std::int64_t stored = 0, zeros = 0;
};

/// Reads a line of as many sizes as there are places for.
void read_sizes(LineReader& lines, std::initializer_list<std::int64_t*> sizes,
                std::string_view what) {
  std::optional<std::string_view> line = lines.next_filled();
  while (line && line->starts_with('%')) line = lines.next_filled();
  if (!line) lines.fail_file(fmt::format("the file ends before {}", what));
  std::string_view rest = *line;
  bool is_whole = true;
  for (std::int64_t* size : sizes) {
    *size = to_number<std::int64_t>(take_piece(rest)).value_or(-1);
    is_whole &= *size >= 0;
  }
  if (!is_whole || !take_piece(rest).empty())
    lines.fail(fmt::format("expected {}, not {}", what, excerpt(*line)));
}

Header read_uci_header(LineReader& lines) {
  Header header;
  read_sizes(lines, {&header.rows}, "a Matrix Market banner, or UCI's number of documents");
  read_sizes(lines, {&header.columns}, "the number of words");
  read_sizes(lines, {&header.entries}, "the number of entries");
  return header;
}

Header read_market_header(LineReader& lines) {
  const std::string banner = lower_case(*lines.next_filled());
  std::array<std::string_view, 5> words;
  for (std::string_view rest = banner; std::string_view & word : words) word = take_piece(rest);
  const auto& [mark, object, layout, field, symmetry] = words;
  if (object != "matrix" || !is_among(layout, "coordinate array") ||
      !is_among(field, "real double integer unsigned-integer pattern") ||
      !is_among(symmetry, "general symmetric skew-symmetric")) {
    lines.fail(
        "expected '%%MatrixMarket matrix', 'coordinate' or 'array', 'real', 'integer' or "
        "'pattern', and 'general', 'symmetric' or 'skew-symmetric'");
  }
  Header header{.is_dense = layout == "array", .has_values = field != "pattern"};
  if (symmetry != "general") header.mirror = symmetry == "symmetric" ? 1 : -1;
  if (header.is_dense) {
    read_sizes(lines, {&header.rows, &header.columns}, "the numbers of rows and columns");
  } else {
    read_sizes(lines, {&header.rows, &header.columns, &header.entries},
               "the numbers of rows, columns and entries");
  }
  if (header.mirror != 0 && header.rows != header.columns)
    lines.fail("a symmetric matrix must be square");
  return header;
}

/// Adds the entry whose value is the `rest` of its line.
void add_entry(const LineReader& lines, const Header& header, Value kind, std::int32_t row,
               std::int32_t column, std::string_view rest, Part& part) {
  const std::string_view text = trimmed(rest);
  if (!header.has_values && !text.empty()) lines.fail("a pattern matrix has no values");
  const double value = header.has_values ? to_real(text) : 1;
  if (!is_valid(value, kind)) lines.fail(fault_of(text, kind));
  ++part.stored;
  // A dense matrix has no other way to leave a rating out.
  if (!is_kept(value, header.is_dense ? Value::kWeight : kind)) {
    ++part.zeros;
    return;
  }
  part.entries.add(row, column, value);
  if (header.mirror == 0 || row == column) return;
  if (!is_valid(header.mirror * value, kind)) lines.fail(fault_of(fmt::format("{}", -value), kind));
  part.entries.add(column, row, header.mirror * value);
}

Part read_coordinates(LineReader& lines, const Header& header, Value kind) {
  Part part;
  while (const std::optional<std::string_view> line = lines.next_filled()) {
    std::string_view rest = after_blanks(*line);
    if (rest.starts_with('%')) continue;
    const std::int64_t row = take_digits(rest);
    rest = after_blanks(rest);
    const std::int64_t column = take_digits(rest);
    if (column < 0 || (rest.empty() ? header.has_values : !is_blank(rest[0])))
      lines.fail(fmt::format("expected 'row column value', not {}", excerpt(*line)));
    if (row < 1 || row > header.rows || column < 1 || column > header.columns) {
      lines.fail(fmt::format("the entry lies outside the header's {} by {}; both count from 1",
                             header.rows, header.columns));
    }
    add_entry(lines, header, kind, row - 1, column - 1, rest, part);
  }
  part.entries.shrink();
  return part;
}

/// A value a line, column by column. Mirrored matrices hold the lower triangle.
Part read_dense(LineReader& lines, const Header& header, Value kind) {
  Part part;
  for (std::int32_t column = 0; column < header.columns && header.rows > 0; ++column) {
    const std::int32_t first = header.mirror == 0 ? 0 : column + (header.mirror < 0 ? 1 : 0);
    for (std::int32_t row = first; row < header.rows; ++row) {
      const std::optional<std::string_view> line = lines.next_filled();
      if (!line)
        lines.fail_file("there are fewer values than the header says; is the file cut short?");
      add_entry(lines, header, kind, row, column, *line, part);
    }
  }
  if (lines.next_filled()) lines.fail("there are more values than the header says");
  return part;
}

}  // namespace

EntryList of_shape(const std::string& name, std::int64_t rows, std::int64_t columns) {
  if (rows < 0 || columns < 0 || rows > kMaxLabels || columns > kMaxLabels) {
    throw InputError(
        fmt::format("{}: the header claims {} rows and {} columns; the limit is {} of each", name,
                    rows, columns, kMaxLabels));
  }
  return {static_cast<std::int32_t>(rows), static_cast<std::int32_t>(columns)};
}

void note_zeros(const std::string& name, std::int64_t zeros, const Notes& notes) {
  if (zeros > 0) notes(fmt::format("{}: skipped {}", name, count_of(zeros, "zero")));
}

bool is_matrix_market(LineReader& lines) {
  const std::vector<std::string_view> first = lines.peek(1);
  return !first.empty() && lower_case(after_blanks(first[0]).substr(0, 14)) == "%%matrixmarket";
}

bool looks_like_uci(LineReader& lines) {
  const std::vector<std::string_view> first = lines.peek(4);
  const auto is_size = [](std::string_view line) {
    return is_digits(trimmed(line)) && trimmed(line) != "0";
  };
  const auto is_entry = [](std::string_view line) {
    return to_number<int>(take_piece(line)) && to_number<int>(take_piece(line));
  };
  return first.size() >= 3 && std::all_of(first.begin(), first.begin() + 3, is_size) &&
         (first.size() == 3 || is_entry(first[3]));
}

EntryList read_text_matrix(LineReader& lines, Value kind, const Notes& notes) {
  const bool is_market = is_matrix_market(lines);
  const Header header = is_market ? read_market_header(lines) : read_uci_header(lines);
  EntryList matrix = of_shape(lines.name(), header.rows, header.columns);
  std::int64_t stored = 0, zeros = 0;
  const auto take = [&](Part part, std::int64_t /*shift*/) {
    stored += part.stored;
    zeros += part.zeros;
    matrix.blocks.push_back(std::move(part.entries));
  };
  if (header.is_dense) {
    take(read_dense(lines, header, kind), 0);
  } else {
    read_in_blocks(
        lines, [&](LineReader& block) { return read_coordinates(block, header, kind); }, take);
    if (stored != header.entries) {
      lines.fail_file(fmt::format("the header promises {} entries, but there are {}{}",
                                  header.entries, stored,
                                  stored < header.entries ? "; is the file cut short?" : ""));
    }
  }
  notes(fmt::format("{}: {}, {} by {}; ids are numbers from 0", lines.name(),
                    is_market ? "Matrix Market" : "UCI docword", matrix.rows, matrix.columns));
  note_zeros(lines.name(), zeros, notes);
  return matrix;
}

}  // namespace topick
