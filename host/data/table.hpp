// Tables of any kind, separated text or JSON Lines, as rows of fields.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/json_row.hpp"
#include "data/line_reader.hpp"
#include "data/splitter.hpp"
#include "topick/notes.hpp"

namespace topick {

using Row = std::vector<std::string>;

/// The first column that has one of `names`, which are separated by spaces, the best first.
/// Case and punctuation do not matter: `userid` finds `User ID`.
std::optional<int> find_column(const Row& header, std::string_view names);

/// Case and punctuation removed.
std::string plain_name(std::string_view name);

bool holds_for_most(const auto& range, auto test) {
  return std::ranges::count_if(range, test) * 2 > std::ssize(range);
}

/// What the first lines of a file show, if it is taken for a table.
struct Layout {
  bool is_json = false;
  char separator = 0;
  int lines_above = 0;  ///< titles and comments, not counting blank lines
  Row header;           ///< empty if there is none
  int width = 0;
  std::vector<Row> sample;  ///< the first lines below the header, which may differ in width

  /// Whether the sample has the column, and `test` holds for all of its fields there.
  bool all_in_column(int column, const std::function<bool(std::string_view)>& test) const;
  /// The column's name, or its position from 1.
  std::string describe(int column) const;
  /// "; ignored 'year', 'genre'", or nothing.
  std::string describe_ignored(std::span<const std::optional<int>> taken) const;
};

struct LayoutHints {
  /// How many kinds of expected column a row names.
  std::function<int(const Row&)> names_in;
  /// How many columns at the left hold ids, if there are no names to go by.
  int id_columns = 1;
  /// For a file that shows no other.
  char default_separator = '\t';
};

/// The names among `choices`, which may also be positions, as `find_column` takes them.
std::string names_among(std::span<const std::string> choices);

/// The column that an option names, or gives by its position from 1.
int chosen_column(const LineReader& lines, const Layout& layout, std::string_view option,
                  const std::string& choice);

/// Looks ahead, and reads nothing.
Layout find_layout(LineReader& lines, const LayoutHints& hints);

void skip_lines_above(LineReader& lines, const Layout& layout, const Notes& notes);

/// Moves to the first row.
void skip_header(LineReader& lines, const Layout& layout, const Notes& notes);

/// What reading a table has passed over.
struct Skipped {
  std::int64_t repeated_headers = 0;
  std::string late_key;  ///< the first that the layout lacks

  void add(const Skipped& later);
  void note(const LineReader& lines, const Notes& notes) const;
};

/// Reads rows. Blank ones are skipped, and others have the layout's width.
class TableReader {
 public:
  /// `remedy` ends the message about a row of another width.
  TableReader(LineReader& lines, const Layout& layout, std::string_view remedy)
      : lines_(lines), layout_(layout), remedy_(remedy), splitter_(layout.separator) {}

  bool next() {
    const std::size_t length =
        layout_.is_json ? 0 : splitter_.split_simple(lines_.at_hand(), layout_.width);
    is_simple_ = length > 0 && !is_header();
    if (!is_simple_) return next_with_care();
    lines_.skip(length, 1);
    line_number_ = lines_.line_number();
    return true;
  }

  std::string_view operator[](int column) const { return splitter_.fields[column]; }
  /// The field, which must be fit for an id.
  std::string_view id(int column) const {
    if (!is_simple_) check_id(column);
    return (*this)[column];
  }

  /// Where the row starts.
  std::int64_t line_number() const { return line_number_; }
  [[noreturn]] void fail(const std::string& cause) const;

  Skipped skipped;

 private:
  /// Joining files leaves their headers among the rows, each perhaps with a byte-order mark.
  bool is_header() const {
    return !layout_.header.empty() && splitter_.fields.back().ends_with(layout_.header.back()) &&
           repeats_header();
  }
  bool repeats_header() const;
  bool next_with_care();
  void check_id(int column) const;
  void split_json(std::string_view line);
  void split_text(std::string_view line);

  LineReader& lines_;
  const Layout& layout_;
  std::string_view remedy_;
  Splitter splitter_;
  JsonRow json_;
  std::string line_copy_;
  std::int64_t line_number_ = 0;
  bool is_simple_ = false;
};

}  // namespace topick
