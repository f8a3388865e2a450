// Whether a file of likes is a table, and what the columns of likes, ratings or pairs hold.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "data/entries.hpp"
#include "data/id_index.hpp"
#include "data/table.hpp"
#include "topick/read.hpp"

namespace topick {

constexpr std::string_view kUserNames =
    "user userid uid username customer customerid visitorid memberid reviewerid reader readerid";
constexpr std::string_view kItemNames =
    "item itemid iid movieid artistid bookid productid songid trackid articleid docid isbn asin "
    "sku movie film artist book product song track article doc";
constexpr std::string_view kWeightNames =
    "weight weights count counts plays playcount listens clicks views quantity confidence value "
    "score rating";
constexpr std::string_view kRatingNames =
    "rating ratings stars score bookrating overall rate grade";
/// Those that no id is spelled like, so that one of them makes a header.
constexpr std::string_view kSureNames =
    "user userid customerid visitorid memberid reviewerid readerid item itemid movieid artistid "
    "bookid productid songid trackid articleid docid weight rating";
constexpr std::string_view kTimeNames = "timestamp time date datetime ts createdat";

struct LikesColumns {
  int user = 0;
  int item = 0;
  std::optional<int> value;
  std::optional<int> time;
};

inline Layout find_likes_layout(LineReader& lines, const LikesFile& file) {
  const std::string chosen = names_among(file.columns);
  const auto names_in = [&](const Row& row) -> int {
    if (!chosen.empty())
      return std::ranges::count_if(
          row, [&](const std::string& name) { return is_among(plain_name(name), chosen); });
    const bool has_user = find_column(row, kUserNames).has_value();
    const bool has_item = find_column(row, kItemNames).has_value();
    const int names = has_user + has_item + find_column(row, kWeightNames).has_value();
    // `alice,book` is a like, and so is `bob,book,count`.
    return (has_user && has_item) || find_column(row, kSureNames) ? names : 0;
  };
  return find_layout(lines, {.names_in = names_in, .id_columns = 2, .default_separator = ' '});
}

/// Unix time from 1973 on, in seconds or any finer unit, or a date.
inline bool is_time(std::string_view field) {
  if (const auto number = to_number<double>(field)) return *number >= 1e8 && *number < 1e19;
  return field.size() >= 6 && is_digit(field[0]) &&
         std::ranges::count_if(field, [](char c) { return c == '-' || c == '/' || c == '.'; }) >= 2;
}

/// `7<tab>1 2 3` is a user's list, where `7<tab>Blade Runner` is a pair.
inline bool has_lists_in_a_column(const Layout& layout) {
  const auto is_numbers = [](std::string_view field) {
    return field.find_first_not_of("0123456789 ") == field.npos;
  };
  const auto is_one = [](std::string_view field) { return field.find(' ') == field.npos; };
  return layout.width == 2 && layout.all_in_column(1, is_numbers) &&
         !layout.all_in_column(1, is_one);
}

/// LIBMF's `row column value`, told from lists of two items by a user that comes again or by a
/// value that is no id.
inline bool has_triples(const Layout& layout) {
  const std::vector<Row>& rows = layout.sample;
  const auto is_triple = [&](const Row& row) {
    return std::ssize(row) == layout.width && to_number<double>(row[2]) &&
           (layout.width == 3 || is_time(row[3]));
  };
  if (layout.width < 3 || layout.width > 4 || !std::ranges::all_of(rows, is_triple)) return false;
  if (!layout.all_in_column(2, is_digits)) return true;
  const auto is_count = [&](std::string_view head) {
    return to_number<int>(head) == layout.width - 1;
  };
  return !layout.all_in_column(0, is_count) && count_distinct(std::ssize(rows), [&](int row) {
                                                 return std::string_view(rows[row][0]);
                                               }) < std::ssize(rows);
}

/// Above rows without a header, a title cannot be told from a damaged row.
inline void refuse_title(LineReader& lines, const Layout& layout) {
  const auto has_separator = [](std::string_view line) {
    return trimmed(line).find_first_of("\t,;") != line.npos;
  };
  if (layout.separator == ' ' && layout.header.empty() &&
      holds_for_most(lines.sample(), has_separator)) {
    lines.fail_in_sample(layout.lines_above,
                         "this line lacks the separators of those below; remove it if it is a "
                         "title, or pass --likes-format lists for lists of likes");
  }
}

inline bool is_likes_table(LineReader& lines, const Layout& layout) {
  if (has_lists_in_a_column(layout)) return false;
  if (!layout.header.empty()) return true;
  refuse_title(lines, layout);
  if (layout.separator == ' ') return has_triples(layout);
  // Without a header, only the number of fields tells a table from lists.
  const auto fields_of = [](const Row& row) {
    return std::ssize(row) - std::ranges::count(row, "");
  };
  const auto most = std::ranges::max(layout.sample | std::views::transform(fields_of));
  if (most <= 3 ||
      (most == 4 && (layout.all_in_column(2, is_time) || layout.all_in_column(3, is_time))))
    return true;
  const auto full = std::ranges::count(layout.sample, layout.width, fields_of);
  if (layout.separator == '\t' && full * 10 < std::ssize(layout.sample) * 9) return false;
  lines.fail_file(
      fmt::format("rows of up to {} fields and no header may be a table or lists of items; pass "
                  "--likes-format table or --likes-format lists",
                  most));
}

/// `user,m1,m2,m3`: a row for each user, and a short number or nothing in all other columns.
inline bool has_a_column_for_each_item(const Layout& layout, int user) {
  const auto is_mark = [](std::string_view field) {
    return field.empty() || (field.size() <= 3 && to_number<double>(field));
  };
  const auto holds_marks = [&](int column) {
    return column == user || layout.all_in_column(column, is_mark);
  };
  const auto user_in = [&](int row) {
    return user < std::ssize(layout.sample[row]) ? layout.sample[row][user] : std::string_view();
  };
  return layout.width > 3 && std::ranges::all_of(std::views::iota(0, layout.width), holds_marks) &&
         count_distinct(std::ssize(layout.sample), user_in) == std::ssize(layout.sample);
}

/// Shapes that would pass for pairs, and give nonsense.
inline void refuse_other_shapes(const LineReader& lines, const Layout& layout, int user) {
  const auto is_one = [](std::string_view field) {
    return field.find_first_of(" ,;|") == field.npos;
  };
  const std::optional<int> list = find_column(layout.header, "items itemids");
  const bool has_lists = list && !layout.all_in_column(*list, is_one);
  if (!has_lists &&
      (find_column(layout.header, kWeightNames) || !has_a_column_for_each_item(layout, user)))
    return;
  lines.fail_file(
      fmt::format("the table seems to have {}; write a row for each user and item, or pass "
                  "--columns if it has that",
                  has_lists ? "a list of items in a row" : "a column for each item"));
}

inline LikesColumns guess_likes_columns(const LineReader& lines, const Layout& layout, Value kind) {
  const std::optional<int> user = find_column(layout.header, kUserNames);
  const std::optional<int> item = find_column(layout.header, kItemNames);
  std::optional<int> time = find_column(layout.header, kTimeNames);
  std::optional<int> value = find_column(layout.header, kRatingNames);
  if (kind != Value::kRating || !value) value = find_column(layout.header, kWeightNames);

  if (user && !item) refuse_other_shapes(lines, layout, *user);

  std::vector<int> spare;
  for (int column = 0; column < layout.width; ++column) {
    const bool is_row_number = !layout.header.empty() && layout.header[column].empty();
    if (!is_row_number && column != user && column != item && column != time && column != value)
      spare.push_back(column);
  }
  const auto take_spare = [&] {
    if (spare.empty())
      lines.fail_file(
          "the table needs a column of users and one of items, separated by commas, semicolons "
          "or tabs");
    const int column = spare.front();
    spare.erase(spare.begin());
    return column;
  };
  const int leftmost = spare.empty() ? 0 : spare.front();
  LikesColumns columns{user ? *user : take_spare(), item ? *item : take_spare()};

  const auto holds_times = [&](int column) { return layout.all_in_column(column, is_time); };
  // The first of several unknown columns often names the row: `review_id,user_id,business_id`.
  if (user.has_value() != item.has_value() && !std::ranges::all_of(spare, holds_times) &&
      (columns.item != columns.user + 1 || plain_name(layout.header[leftmost]) == "id")) {
    lines.fail_file(
        fmt::format("no column is called {}; choose among {} with --columns user,item[,value]",
                    user ? "item" : "user", fmt::join(layout.header, ", ")));
  }
  // Beside named columns, an unknown one may be anything. Among unnamed ones, the third is the
  // value.
  if (!value && !user && !item && !spare.empty() && !holds_times(spare[0]) &&
      !layout.all_in_column(spare[0], is_empty)) {
    value = take_spare();
  }
  std::vector<int> others;
  for (const int column : spare) {
    if (!holds_times(column)) {
      others.push_back(column);
    } else if (!time) {
      time = column;
    }
  }
  if (kind == Value::kRating && !value) {
    if (others.size() != 1) {
      lines.fail_file(
          "no column of ratings; name it 'rating' in a header or in --columns, or pass a file "
          "without ratings as --likes");
    }
    value = others[0];
  }
  return {columns.user, columns.item, value, time};
}

inline LikesColumns given_likes_columns(const LineReader& lines, const Layout& layout,
                                        const std::vector<std::string>& choices, Value kind) {
  std::vector<std::optional<int>> given;
  for (const std::string& choice : choices) {
    const bool is_left_out = choice == "none" && given.size() >= 2;
    given.push_back(is_left_out ? std::nullopt
                                : std::optional(chosen_column(lines, layout, "--columns", choice)));
    if (!is_left_out && std::ranges::count(given, given.back()) > 1)
      lines.fail_file("--columns names a column twice");
  }
  given.resize(4);
  if (choices.size() > 4 || !given[kind == Value::kRating ? 2 : 1])
    lines.fail_file(kind == Value::kRating ? "--columns takes user,item,rating[,time]"
                                           : "--columns takes user,item[,weight[,time]]");
  return {*given[0], *given[1], given[2],
          choices.size() == 4 ? given[3] : find_column(layout.header, kTimeNames)};
}

inline LikesColumns choose_likes_columns(LineReader& lines, const Layout& layout,
                                         const LikesFile& file, Value kind, bool wants_times,
                                         const Notes& notes) {
  refuse_title(lines, layout);
  LikesColumns columns = file.columns.empty()
                             ? guess_likes_columns(lines, layout, kind)
                             : given_likes_columns(lines, layout, file.columns, kind);
  if (kind == Value::kNone) columns.value.reset();
  if (!wants_times) columns.time.reset();

  const auto mention = [&](std::string_view what, std::optional<int> column) {
    return column ? fmt::format(", {} from {}", what, layout.describe(*column)) : "";
  };
  notes(fmt::format(
      "{}: users from {}{}{}{}{}", lines.name(), layout.describe(columns.user),
      mention("items", columns.item),
      mention(kind == Value::kRating ? "ratings" : "weights", columns.value),
      mention("times", columns.time),
      layout.describe_ignored({{columns.user, columns.item, columns.value, columns.time}})));
  return columns;
}

}  // namespace topick
