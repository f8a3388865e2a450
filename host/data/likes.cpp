#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "data/blocks.hpp"
#include "data/likes_columns.hpp"
#include "data/matrices.hpp"
#include "data/pairs.hpp"
#include "text/wording.hpp"

namespace topick {
namespace {

/// `1,234`, or between semicolons also `1.234`.
bool may_hold_thousands(std::string_view field, char separator) {
  if (field.size() < 5) return false;
  if (field[0] == '+' || field[0] == '-') field.remove_prefix(1);
  const std::size_t mark = field.size() - 4;
  return mark >= 1 && mark <= 3 && field[0] != '0' &&
         (field[mark] == ',' || (field[mark] == '.' && separator == ';'));
}

/// With a point for a decimal comma, and without the spaces of `1 234`.
std::string in_plain_spelling(std::string_view number) {
  std::string plain;
  while (!number.empty()) {
    for (const std::string_view space : {" ", "\u00A0", "\u202F"}) {
      if (number.starts_with(space) && number.size() >= space.size() + 3 &&
          is_digits(number.substr(space.size(), 3)))
        number.remove_prefix(space.size());
    }
    plain += number[0] == ',' ? '.' : number[0];
    number.remove_prefix(1);
  }
  return plain;
}

float value_in(const TableReader& table, int column, char separator, Value kind) {
  const std::string_view field = table[column];
  if (may_hold_thousands(field, separator)) {
    table.fail(
        fmt::format("{} may hold decimals or thousands; write it with no mark, or with "
                    "another number of decimals",
                    excerpt(field)));
  }
  double value = to_real(field);
  if (std::isnan(value)) value = to_real(in_plain_spelling(field));
  if (!is_valid(value, kind)) table.fail(fault_of(field, kind));
  return static_cast<float>(value);
}

void read_table(LineReader& lines, const Layout& layout, const LikesColumns& columns, Value kind,
                PairEntries& pairs, const Notes& notes) {
  struct Part {
    Entries entries;
    BlockIds users, items;
    Labels times;
    Skipped skipped;
    std::int64_t zeros = 0;
  };
  const std::string_view remedy =
      kind == Value::kWeight ? "quote ids that hold the separator, or pass --likes-format lists"
                             : "quote fields that hold the separator";
  const auto parse = [&](LineReader& block) {
    Part part;
    TableReader table(block, layout, remedy);
    while (table.next()) {
      const std::string_view user = table.id(columns.user), item = table.id(columns.item);
      const float value =
          columns.value ? value_in(table, *columns.value, layout.separator, kind) : 1;
      if (!is_kept(value, kind)) {
        ++part.zeros;
        continue;
      }
      part.entries.add(part.users.number(user, pairs.users), part.items.number(item, pairs.items),
                       value);
      if (columns.time) part.times.push_back(table[*columns.time]);
    }
    part.entries.shrink();
    part.skipped = table.skipped;
    return part;
  };

  Skipped skipped;
  std::int64_t zeros = 0;
  skip_header(lines, layout, notes);
  read_in_blocks(lines, parse, [&](Part part, std::int64_t /*shift*/) {
    part.users.settle(pairs.users, part.entries.runs | std::views::transform(&Entries::Run::row));
    part.items.settle(pairs.items, part.entries.columns);
    pairs.entries.blocks.push_back(std::move(part.entries));
    if (part.times.size() > kMaxLabels - pairs.times.size())
      lines.fail_file("too many rows to keep their times");
    for (std::int32_t row = 0; row < part.times.size(); ++row)
      pairs.times.push_back(part.times[row]);
    skipped.add(part.skipped);
    zeros += part.zeros;
  });
  pairs.has_values = columns.value.has_value();
  skipped.note(lines, notes);
  if (zeros > 0)
    notes(fmt::format("{}: skipped {} of weight 0", lines.name(), count_of(zeros, "row")));
}

/// Takes only the rows and columns that have entries, whatever shape the matrix claims.
void take_matrix(EntryList matrix, PairEntries& pairs) {
  for (Entries& block : matrix.blocks) {
    for (Entries::Run& run : block.runs) run.row = pairs.users.add(run.row);
    for (std::int32_t& column : block.columns) column = pairs.items.add(column);
  }
  pairs.entries = std::move(matrix);
  pairs.has_values = true;
}

void gather(Input& input, const LikesFile& file, Value kind, bool wants_times, PairEntries& pairs,
            const Notes& notes) {
  using enum LikesFormat;
  const auto refuse_columns = [&] {
    if (!file.columns.empty()) input.fail("--columns is only for tables");
  };
  if (input.is_npz()) {
    refuse_columns();
    return take_matrix(read_npz(input, kind, notes), pairs);
  }
  LineReader lines(input.one_file(), file.encoding);
  if (file.format == kMatrix || is_matrix_market(lines)) {
    refuse_columns();
    return take_matrix(read_text_matrix(lines, kind, notes), pairs);
  }
  if (file.format == kDetect && looks_like_uci(lines)) {
    lines.fail_file(
        "three lone numbers may open a matrix; pass --likes-format uci or --likes-format lists");
  }
  const Layout layout = find_likes_layout(lines, file);
  const bool may_be_lists = kind == Value::kWeight && !layout.is_json && file.columns.empty();
  if (may_be_lists &&
      (file.format == kDetect ? !is_likes_table(lines, layout) : file.format != kTable))
    return read_lists(lines, layout, file.format, pairs, notes);
  if (kind == Value::kRating && (file.format == kLists || file.format == kCountedLists))
    lines.fail_file("lists of items hold no ratings; pass them as --likes");
  read_table(lines, layout, choose_likes_columns(lines, layout, file, kind, wants_times, notes),
             kind, pairs, notes);
}

/// For each entry of `by_user`, the time in the last row of its pair.
Labels times_of_entries(const EntryList& rows, const Labels& row_times, SparseView by_user) {
  std::vector<std::int32_t> last_rows(by_user.entries());
  for (std::int32_t row = 0; const Entries& block : rows.blocks) {
    block.for_each([&](std::int32_t user, std::int32_t item, float /*value*/) {
      last_rows[&*std::ranges::lower_bound(by_user.indices_of(user), item) -
                by_user.indices.data()] = row++;
    });
  }
  Labels times;
  for (const std::int32_t row : last_rows) times.push_back(row_times[row]);
  return times;
}

/// `Data` is Likes or Ratings.
template <class Data>
Timed<Data> read_feedback(const LikesFile& file, bool wants_times, const Notes& notes) {
  constexpr bool kRatings = std::is_same_v<Data, Ratings>;
  Input input(file.path);
  PairEntries pairs;
  gather(input, file, kRatings ? Value::kRating : Value::kWeight, wants_times, pairs, notes);
  const std::int64_t rows = pairs.entries.size();
  if (rows == 0) {
    input.fail(
        kRatings ? "no ratings found; expected rows of 'user,item,rating'"
                 : "no likes found; expected rows of 'user,item' or lines of 'user item item ...'");
  }
  Timed<Data> timed{{std::move(pairs.users).release(), std::move(pairs.items).release()}};
  auto& [users, items, by_user] = timed.data;
  pairs.entries.rows = users.size();
  pairs.entries.columns = items.size();
  if (file.transposed) {
    pairs.entries.transpose();
    std::swap(users, items);
    notes(input.name() + ": users and items change places");
  }

  const Merge merge = pairs.has_values && !kRatings ? Merge::kAdd : Merge::kKeepLast;
  if (pairs.times.empty()) {
    by_user = assemble(std::move(pairs.entries), merge);
  } else {
    by_user = assemble(pairs.entries, merge);
    timed.times = times_of_entries(pairs.entries, pairs.times, by_user);
  }
  const std::int64_t kept = by_user.view().entries();
  if (kept < rows) {
    if (const auto user = first_row_above(by_user, std::numeric_limits<float>::max()))
      input.fail(fmt::format("the weights of user {} add up to infinity", excerpt(users[*user])));
    notes(fmt::format("{}: {} {}", input.name(), kRatings ? "kept the last rating of" : "merged",
                      count_of(rows - kept, "repeated pair")));
  }
  notes(fmt::format("read {} of {} by {}", count_of(kept, kRatings ? "rating" : "like"),
                    count_of(items.size(), "item"), count_of(users.size(), "user")));
  return timed;
}

}  // namespace

Likes read_likes(const LikesFile& file, const Notes& notes) {
  return read_feedback<Likes>(file, false, notes).data;
}

Ratings read_ratings(const PairsFile& file, const Notes& notes) {
  return read_feedback<Ratings>(file, false, notes).data;
}

Timed<Likes> read_timed_likes(const LikesFile& file, const Notes& notes) {
  return read_feedback<Likes>(file, true, notes);
}

Timed<Ratings> read_timed_ratings(const PairsFile& file, const Notes& notes) {
  return read_feedback<Ratings>(file, true, notes);
}

Pairs read_pairs(const PairsFile& file, const Notes& notes) {
  LineReader lines(file.path, file.encoding);
  if ((file.format != LikesFormat::kDetect && file.format != LikesFormat::kTable) ||
      is_matrix_market(lines))
    lines.fail_file("pairs must be a table of 'user,item'");
  const Layout layout = find_likes_layout(lines, file);
  const LikesColumns columns =
      choose_likes_columns(lines, layout, file, Value::kNone, false, notes);
  skip_header(lines, layout, notes);
  Pairs pairs;
  TableReader table(lines, layout, "quote ids that hold the separator");
  while (table.next()) {
    if (pairs.users.size() == kMaxLabels) table.fail("too many rows");
    pairs.users.push_back(table.id(columns.user));
    pairs.items.push_back(table.id(columns.item));
  }
  table.skipped.note(lines, notes);
  if (pairs.users.empty()) lines.fail_file("no pairs found; expected rows of 'user,item'");
  if (file.transposed) std::swap(pairs.users, pairs.items);
  return pairs;
}

}  // namespace topick
