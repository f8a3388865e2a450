#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <utility>

#include "core/counting_sort.hpp"
#include "data/likes_columns.hpp"
#include "data/repeats.hpp"
#include "text/label_index.hpp"
#include "text/wording.hpp"
#include "topick/read.hpp"

namespace topick {
namespace {

constexpr float kMaxWeight = std::numeric_limits<float>::max();

/// Likes or ratings in the order of their file. A run is a stretch of one user's.
struct Runs {
  LabelIndex users;
  LabelIndex items;
  std::vector<std::int32_t> owners;
  SparseRows likes;  ///< runs x items
  Labels times;      ///< one for each entry of `likes`, or none
  bool weighted = false;
};

float value_in(const TableReader& table, int column, char separator, Value kind) {
  const std::string_view field = table[column];
  if (const auto whole = to_number<std::uint32_t>(field)) return *whole;
  const bool is_weight = kind == Value::kWeight;
  const std::string_view noun = is_weight ? "weight" : "rating";
  std::string digits(field.substr(field.starts_with('+') || field.starts_with('-') ? 1 : 0));
  const std::size_t mark = digits.find_first_of(separator == ';' ? ",." : ",");
  if (mark >= 1 && mark <= 3 && digits.size() == mark + 4 && digits[0] != '0') {
    table.fail(
        fmt::format("the {} {} may hold decimals or thousands; write it with no mark, or with "
                    "another number of decimals",
                    noun, excerpt(field)));
  }
  std::ranges::replace(digits, ',', '.');
  const float size = to_number<float>(digits).value_or(-1);
  const float value = field.starts_with('-') ? -size : size;
  if (!(size >= 0 && size <= kMaxWeight) || (is_weight && value < 0)) {
    table.fail(fmt::format("the {} {} is not a finite number{}", noun, excerpt(field),
                           is_weight ? " of 0 or more" : ""));
  }
  return value;
}

void read_table(LineReader& lines, const Layout& layout, Value kind, bool wants_times, Runs& runs,
                const Notes& notes) {
  const LikesColumns columns = choose_likes_columns(lines, layout, kind, wants_times, notes);
  runs.weighted = columns.value.has_value();
  TableReader table(lines, layout,
                    kind == Value::kWeight
                        ? "quote ids that hold the separator, or pass --likes-format lists"
                        : "quote fields that hold the separator",
                    notes);
  std::int64_t zeros = 0;
  while (table.next()) {
    const std::string_view user = table.id(columns.user);
    const std::string_view item = table.id(columns.item);
    const float value = columns.value ? value_in(table, *columns.value, layout.separator, kind) : 1;
    if (value == 0 && kind == Value::kWeight) {
      ++zeros;
      continue;
    }
    if (runs.owners.empty() || runs.users[runs.owners.back()] != user) {
      if (runs.owners.size() == kMaxLabels) table.fail("too many rows; sort the file by user");
      runs.owners.push_back(runs.users.add(user));
      runs.likes.end_row();
    }
    runs.likes.add(runs.items.add(item), value);
    ++runs.likes.offsets.back();
    if (!columns.time) continue;
    if (runs.times.size() == kMaxLabels) table.fail("too many rows to keep their times");
    runs.times.push_back(table[*columns.time]);
  }
  if (zeros > 0)
    notes(fmt::format("{}: skipped {} of weight 0", lines.name(), count_of(zeros, "row")));
}

/// Evidence, from all lines of a file of lists, that it is really something else.
class ListShapes {
 public:
  void add(std::span<const std::string_view> fields, std::int64_t line_number) {
    ++lines_;
    if (to_number<std::size_t>(fields[0]) == fields.size() - 1) {
      ++counted_;
    } else if (first_uncounted_ == 0) {
      first_uncounted_ = line_number;
    }
    if ((fields.size() == 3 || fields.size() == 4) && to_number<double>(fields[2]))
      ++weighted_[fields.size() - 3];
  }

  /// Whether each line starts with its number of items, as in the ctr program's users.dat.
  bool all_counted() const { return counted_ == lines_; }

  /// A few damaged lines must not turn another format into lists.
  void refuse_if_doubtful(const LineReader& lines) const {
    const auto nearly_all = [&](std::int64_t count) { return count * 10 >= lines_ * 9; };
    if (all_counted()) return;
    if (nearly_all(counted_)) {
      throw InputError(lines.name(), first_uncounted_,
                       "other lines start with their number of items, but not this one; mend it, "
                       "or pass --likes-format lists if lines start with a user");
    }
    if (std::ranges::any_of(weighted_, nearly_all)) {
      lines.fail_file(
          "the lines may be 'user item weight' or 'user item item'; pass --likes-format table or "
          "--likes-format lists");
    }
  }

 private:
  std::int64_t lines_ = 0;
  std::int64_t counted_ = 0;
  std::int64_t first_uncounted_ = 0;
  std::array<std::int64_t, 2>
      weighted_{};  ///< lines of three and of four fields, the third a number
};

bool has_repeats(const Labels& labels) {
  LabelIndex distinct;
  for (std::int32_t i = 0; i < labels.size(); ++i) {
    if (distinct.add(labels[i]) != i) return true;
  }
  return false;
}

void read_lists(LineReader& lines, const Layout& layout, bool detect, Runs& runs,
                const Notes& notes) {
  skip_lines_above(lines, layout, notes);
  if (find_column(layout.header, kUserNames)) lines.next_filled();
  // Pairs that are said to be lists have the items in the second field.
  const auto is_pair = [](const Row& row) { return row.size() <= 2; };
  const bool in_a_column =
      has_lists_in_a_column(layout) || (!detect && std::ranges::all_of(layout.sample, is_pair));
  Splitter splitter(layout.separator);
  ListShapes shapes;
  Labels heads;
  while (const std::optional<std::string_view> line = lines.next_filled()) {
    splitter.split(*line);
    if (in_a_column && splitter.fields.size() == 2) {
      std::string_view items = splitter.fields.back();
      splitter.fields.pop_back();
      while (!items.empty()) splitter.fields.push_back(take_piece(items));
    }
    const bool has_head = !splitter.fields[0].empty();
    std::erase(splitter.fields, "");
    if (splitter.fields.empty()) continue;
    if (!has_head) lines.fail("the line has no user");
    if (heads.size() == kMaxLabels) lines.fail("too many lines");
    shapes.add(splitter.fields, lines.line_number());
    heads.push_back(splitter.fields[0]);
    for (const std::string_view item : std::span(splitter.fields).subspan(1))
      runs.likes.add(runs.items.add(item), 1);
    runs.likes.end_row();
  }
  if (detect) shapes.refuse_if_doubtful(lines);
  // Told that these are lists, take the numbers for users unless that would join several lines.
  const bool counted = shapes.all_counted() && (detect || has_repeats(heads));
  if (counted) heads = numbered_labels(heads.size());
  notes(fmt::format("{}: {}", lines.name(),
                    counted ? "lines of 'count item item ...'; a user is a line number from 0"
                            : "lines of 'user item item ...'"));

  std::int64_t empty = 0;
  for (std::int32_t run = 0; run < heads.size(); ++run) {
    const bool is_bare = runs.likes.view().length(run) == 0;
    empty += is_bare;
    runs.owners.push_back(is_bare ? -1 : runs.users.add(heads[run]));
  }
  if (empty > 0)
    notes(fmt::format("{}: skipped {} without items", lines.name(), count_of(empty, "line")));
}

SparseRows group_by_user(const Runs& runs) {
  const SparseView likes = runs.likes;
  CountingSort by_user(likes.offsets, runs.users.size(), [&](std::int32_t run, auto take) {
    for (std::int64_t i = 0; i < likes.length(run); ++i) take(runs.owners[run]);
  });
  SparseRows grouped{runs.items.size(), by_user.offsets(),
                     std::vector<std::int32_t>(likes.entries()),
                     std::vector<float>(likes.entries())};
  by_user.place([&](std::int32_t run, auto take) {
    for (std::int64_t entry = likes.offsets[run]; entry < likes.offsets[run + 1]; ++entry) {
      const std::int64_t slot = take(runs.owners[run]);
      grouped.indices[slot] = likes.indices[entry];
      grouped.values[slot] = likes.values[entry];
    }
  });
  return grouped;
}

/// For each entry of `by_user`, the time in the last row of its pair.
Labels times_of_entries(const Runs& runs, SparseView by_user) {
  std::vector<std::int32_t> last_rows(by_user.entries());
  for (std::int32_t run = 0, row = 0; run < runs.likes.rows(); ++run) {
    const auto items = by_user.indices_of(runs.owners[run]);
    for (const std::int32_t item : runs.likes.view().indices_of(run))
      last_rows[&*std::ranges::lower_bound(items, item) - by_user.indices.data()] = row++;
  }
  Labels times;
  for (const std::int32_t row : last_rows) times.push_back(runs.times[row]);
  return times;
}

/// Likes or Ratings, with `merge(values, user)` for the value of each pair.
template <class Data, class Merge>
Timed<Data> by_user(Runs& runs, const LineReader& lines, Value kind, Merge merge,
                    const Notes& notes) {
  const std::int64_t rows = runs.likes.offsets.back();
  const bool is_rating = kind == Value::kRating;
  if (rows == 0) {
    lines.fail_file(
        is_rating
            ? "no ratings found; expected rows of 'user,item,rating'"
            : "no likes found; expected rows of 'user,item' or lines of 'user item item ...'");
  }
  // Where each user is one run, as in most files, the runs are the rows.
  runs.likes.columns = runs.items.size();
  SparseRows matrix = runs.likes.rows() == runs.users.size() && runs.times.empty()
                          ? std::exchange(runs.likes, {})
                          : group_by_user(runs);
  merge_repeats(matrix, merge);
  const std::int64_t pairs = matrix.view().entries();
  if (pairs < rows) {
    notes(fmt::format("{}: {} {}", lines.name(), is_rating ? "kept the last rating of" : "merged",
                      count_of(rows - pairs, "repeated pair")));
  }
  notes(fmt::format("read {} of {} by {}", count_of(pairs, is_rating ? "rating" : "like"),
                    count_of(runs.items.size(), "item"), count_of(runs.users.size(), "user")));
  Labels times = runs.times.empty() ? Labels() : times_of_entries(runs, matrix);
  return {{std::move(runs.users).release(), std::move(runs.items).release(), std::move(matrix)},
          std::move(times)};
}

Timed<Likes> likes_in(const LikesFile& file, bool wants_times, const Notes& notes) {
  LineReader lines(file.path);
  const Layout layout = find_likes_layout(lines);
  const bool detect = file.format == LikesFormat::kDetect;
  Runs runs;
  if (file.format == LikesFormat::kTable || layout.is_json ||
      (detect && is_likes_table(lines, layout))) {
    read_table(lines, layout, Value::kWeight, wants_times, runs, notes);
  } else {
    read_lists(lines, layout, detect, runs, notes);
  }
  const auto add = [&](std::span<const float> weights, std::int32_t user) {
    const double sum = sum_of(weights);
    if (sum > kMaxWeight)
      lines.fail_file(
          fmt::format("the weights of user {} add up to infinity", excerpt(runs.users[user])));
    return runs.weighted ? sum : 1;
  };
  return by_user<Likes>(runs, lines, Value::kWeight, add, notes);
}

Timed<Ratings> ratings_in(const std::filesystem::path& path, bool wants_times, const Notes& notes) {
  LineReader lines(path);
  Runs runs;
  read_table(lines, find_likes_layout(lines), Value::kRating, wants_times, runs, notes);
  const auto last = [](std::span<const float> ratings, std::int32_t) { return ratings.back(); };
  return by_user<Ratings>(runs, lines, Value::kRating, last, notes);
}

}  // namespace

Likes read_likes(const LikesFile& file, const Notes& notes) {
  return likes_in(file, false, notes).data;
}

Ratings read_ratings(const std::filesystem::path& path, const Notes& notes) {
  return ratings_in(path, false, notes).data;
}

Timed<Likes> read_timed_likes(const LikesFile& file, const Notes& notes) {
  return likes_in(file, true, notes);
}

Timed<Ratings> read_timed_ratings(const std::filesystem::path& path, const Notes& notes) {
  return ratings_in(path, true, notes);
}

Pairs read_pairs(const std::filesystem::path& path, const Notes& notes) {
  LineReader lines(path);
  const Layout layout = find_likes_layout(lines);
  const LikesColumns columns = choose_likes_columns(lines, layout, Value::kNone, false, notes);
  Pairs pairs;
  for (TableReader table(lines, layout, "quote ids that hold the separator", notes);
       table.next();) {
    if (pairs.users.size() == kMaxLabels) table.fail("too many rows");
    pairs.users.push_back(table.id(columns.user));
    pairs.items.push_back(table.id(columns.item));
  }
  if (pairs.users.empty()) lines.fail_file("no pairs found; expected rows of 'user,item'");
  return pairs;
}

}  // namespace topick
