#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "data/blocks.hpp"
#include "data/likes_columns.hpp"
#include "data/pairs.hpp"
#include "text/wording.hpp"

namespace topick {
namespace {

/// Evidence, from all lines of a file of lists, of what it really is.
struct Shapes {
  std::int64_t lines = 0;
  std::int64_t counted = 0;  ///< lines that start with their number of items
  std::int64_t first_uncounted = 0;
  std::array<std::int64_t, 2>
      weighted{};  ///< lines of three and of four fields, the third a number

  void add(const Shapes& later, std::int64_t shift) {
    if (counted == lines) first_uncounted = later.first_uncounted + shift;
    lines += later.lines;
    counted += later.counted;
    for (const int width : {0, 1}) weighted[width] += later.weighted[width];
  }

  /// A few damaged lines must not turn another format into lists.
  void refuse_if_doubtful(const LineReader& reader, LikesFormat format) const {
    const auto nearly_all = [&](std::int64_t count) { return count * 10 >= lines * 9; };
    if (counted == lines || format == LikesFormat::kLists) return;
    if (nearly_all(counted) || format == LikesFormat::kCountedLists) {
      throw InputError(reader.name(), first_uncounted,
                       "the line does not start with its number of items, as in a users.dat; mend "
                       "it, or pass --likes-format lists if lines start with a user");
    }
    if (std::ranges::any_of(weighted, nearly_all)) {
      reader.fail_file(
          "the lines may be 'user item weight' or 'user item item'; pass --likes-format table or "
          "--likes-format lists");
    }
  }
};

/// LDA-C's `2 0:3 4:1`, as in a mult.dat.
bool are_bags(const std::vector<Row>& rows) {
  const auto is_pair = [](std::string_view field) {
    return take_digits(field) >= 0 && field.starts_with(':') && is_digits(field.substr(1));
  };
  return std::ranges::all_of(rows,
                             [&](const Row& row) {
                               return !row.empty() &&
                                      to_number<std::size_t>(row[0]) == row.size() - 1 &&
                                      std::all_of(row.begin() + 1, row.end(), is_pair);
                             }) &&
         std::ranges::any_of(rows, [](const Row& row) { return row.size() > 1; });
}

struct Part {
  Labels heads;
  Entries entries;  ///< lines x items
  BlockIds items;
  Shapes shapes;
};

/// Lists that lie `in_a_column` have blanks between their items, whatever follows the user.
Part read_part(LineReader& lines, char separator, bool in_a_column, const IdIndex& known_items) {
  Part part;
  Splitter splitter(separator);
  while (const std::optional<std::string_view> line = lines.next_filled()) {
    const std::int32_t row = part.heads.size();
    bool is_first = true;
    std::size_t items = 0;
    bool has_weight = false;
    const auto add_item = [&](std::string_view item) {
      if (item.empty()) return;
      if (part.heads.size() == row) lines.fail("the line has no user");
      if (++items == 2) has_weight = !std::isnan(to_real(item));
      part.entries.add(row, part.items.number(item, known_items), 1);
    };
    splitter.for_each(*line, [&](std::string_view field) {
      if (std::exchange(is_first, false)) {
        if (!field.empty()) part.heads.push_back(field);
      } else {
        while (!field.empty()) add_item(in_a_column ? take_piece(field) : std::exchange(field, {}));
      }
    });
    if (part.heads.size() == row) continue;
    part.shapes.add({1,
                     to_number<std::size_t>(part.heads[row]) == items,
                     lines.line_number(),
                     {has_weight && items == 2, has_weight && items == 3}},
                    0);
  }
  part.entries.shrink();
  return part;
}

}  // namespace

void read_lists(LineReader& lines, const Layout& layout, LikesFormat format, PairEntries& pairs,
                const Notes& notes) {
  if (format == LikesFormat::kDetect && are_bags(layout.sample)) {
    lines.fail_file(
        "these are bags of words, for --docs; pass --likes-format ctr if ids hold colons");
  }
  skip_lines_above(lines, layout, notes);
  if (find_column(layout.header, kUserNames)) lines.next_filled();
  // Pairs that are said to be lists have the items in the second field.
  const auto is_pair = [](const Row& row) { return row.size() <= 2; };
  const bool in_a_column =
      layout.separator != ' ' &&
      (has_lists_in_a_column(layout) ||
       (format != LikesFormat::kDetect && std::ranges::all_of(layout.sample, is_pair)));
  Labels heads;
  Shapes shapes;
  read_in_blocks(
      lines,
      [&](LineReader& block) {
        return read_part(block, layout.separator, in_a_column, pairs.items);
      },
      [&](Part part, std::int64_t shift) {
        if (part.heads.size() > kMaxLabels - heads.size()) lines.fail_file("too many lines");
        part.items.settle(pairs.items, part.entries.columns);
        for (Entries::Run& run : part.entries.runs) run.row += heads.size();
        for (std::int32_t i = 0; i < part.heads.size(); ++i) heads.push_back(part.heads[i]);
        shapes.add(part.shapes, shift);
        pairs.entries.blocks.push_back(std::move(part.entries));
      });
  shapes.refuse_if_doubtful(lines, format);
  // Told that these are lists, take the numbers for users unless that would join several lines.
  const bool counted =
      shapes.counted == shapes.lines &&
      (format != LikesFormat::kLists ||
       count_distinct(heads.size(), [&](std::int32_t line) { return heads[line]; }) < heads.size());
  notes(fmt::format("{}: {}", lines.name(),
                    counted ? "lines of 'count item item ...'; a user is a line number from 0"
                            : "lines of 'user item item ...'"));

  std::int64_t bare = heads.size();
  for (Entries& block : pairs.entries.blocks) {
    for (Entries::Run& run : block.runs)
      run.row = counted ? pairs.users.add(run.row) : pairs.users.add(heads[run.row]);
    bare -= std::ssize(block.runs);
  }
  if (bare > 0)
    notes(fmt::format("{}: skipped {} without items", lines.name(), count_of(bare, "line")));
}

}  // namespace topick
