#include "data/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "text/wording.hpp"

namespace topick {
namespace {

constexpr int kMaxTitleLines = 10;
constexpr int kMaxJsonKeys = 1000;
constexpr std::size_t kMaxSampleFields = 1 << 18;
constexpr const char* kNotJson = "expected one whole, valid JSON object on the line";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// A tab if there is one. Otherwise what ends the first field, as text may hold the other mark.
char separator_of(std::string_view line, char otherwise) {
  if (trimmed(line).find('\t') != line.npos || line.ends_with('\t')) return '\t';
  // Ids hold bars and colons too, as in `auth0|17`. In MovieLens they follow a number.
  std::string_view rest = line;
  const bool after_number = take_digits(rest) >= 0;
  if (after_number && rest.starts_with("::")) return ':';
  if (after_number && rest.starts_with('|')) return '|';
  if (line.find_first_of(",; ") == line.npos && line.find("::") != line.npos) return ':';
  if (line.find_first_of(",; ") == line.npos && line.find('|') != line.npos) return '|';
  bool quoted = false;
  for (const char c : line) {
    quoted ^= c == '"';
    if (!quoted && (c == ',' || c == ';')) return c;
  }
  return otherwise;
}

Row row_of(std::string_view line, char separator) {
  Splitter splitter(separator);
  splitter.split(line);
  return {splitter.fields.begin(), splitter.fields.end()};
}

/// The first row, which in CSV goes on until its quotes are closed.
Row first_row_of(std::span<const std::string_view> lines, char separator) {
  std::string joined;
  std::int64_t quotes = 0;
  for (const std::string_view line : lines) {
    joined += line;
    quotes += std::ranges::count(line, '"');
    if (quotes % 2 == 0) return row_of(joined, separator);
    if (separator == '\t' || separator == ' ') break;
  }
  return row_of(lines[0], separator);
}

/// Whether `line` opens with `bracket`, and goes on with one of `followers` or not at all.
bool opens_with(std::string_view line, char bracket, std::string_view followers) {
  line = trimmed(line);
  return line.starts_with(bracket) &&
         (line.size() == 1 || followers.find(trimmed(line.substr(1)).front()) != line.npos);
}

/// Excel's `sep=;` counts as one, since the next line shows the separator anyway.
bool is_comment(std::string_view line) {
  return line.starts_with("# ") || (line.starts_with("sep=") && line.size() == 5);
}

bool is_json_object(std::string_view line) { return opens_with(line, '{', "\"}"); }

/// The columns are the keys of the sample. A later line that does not parse fails when it is read.
Layout json_layout(LineReader& lines, std::span<const std::string_view> sample, int comments) {
  Layout layout{.is_json = true, .lines_above = comments};
  JsonRow row;
  if (!row.parse(sample[comments])) lines.fail_in_sample(comments, kNotJson);
  for (const std::string_view line : sample.subspan(comments)) {
    if (!row.parse(line)) break;
    for (const auto& [key, value] : row.fields) {
      if (layout.header.size() < kMaxJsonKeys && std::ranges::count(layout.header, key) == 0)
        layout.header.emplace_back(key);
    }
  }
  layout.width = std::ssize(layout.header);
  return layout;
}

/// A header of unknown names shows in having no digits, above ids that all have some.
bool stands_out(const Row& first, const Layout& below, int id_columns) {
  if (below.sample.size() < 2 || std::ranges::any_of(first, has_digit)) return false;
  for (int column = 0; column < id_columns; ++column) {
    if (!below.all_in_column(column, has_digit)) return false;
  }
  return std::ranges::all_of(
      first, [](const std::string& name) { return std::ranges::count(name, ' ') < 2; });
}

}  // namespace

std::string plain_name(std::string_view name) {
  constexpr std::size_t kMaxNameBytes = 1000;
  std::string plain = lower_case(name.substr(0, kMaxNameBytes));
  std::erase_if(plain,
                [](char c) { return (c < 'a' || c > 'z') && !is_digit(c) && (c & 0x80) == 0; });
  return plain;
}

std::optional<int> find_column(const Row& header, std::string_view names) {
  Row plain(header.size());
  std::ranges::transform(header, plain.begin(), plain_name);
  for (auto name = take_piece(names); !name.empty(); name = take_piece(names)) {
    if (const auto found = std::ranges::find(plain, name); found != plain.end())
      return found - plain.begin();
  }
  return std::nullopt;
}

bool Layout::all_in_column(int column, const std::function<bool(std::string_view)>& test) const {
  return !sample.empty() && std::ranges::all_of(sample, [&](const Row& row) {
    return column < std::ssize(row) && test(row[column]);
  });
}

std::string Layout::describe(int column) const {
  return header.empty() || header[column].empty() ? fmt::format("column {}", column + 1)
                                                  : excerpt(header[column]);
}

std::string Layout::describe_ignored(std::span<const std::optional<int>> taken) const {
  constexpr int kMaxNamed = 8;
  std::string text;
  for (int column = 0, named = 0; column < width; ++column) {
    if (std::ranges::count(taken, column) > 0) continue;
    if (named++ == kMaxNamed) return text + ", ...";
    text += (text.empty() ? "; ignored " : ", ") + describe(column);
  }
  return text;
}

std::string names_among(std::span<const std::string> choices) {
  std::string names;
  for (const std::string& choice : choices) {
    if (!to_number<int>(choice)) names += plain_name(choice) + ' ';
  }
  return names;
}

int chosen_column(const LineReader& lines, const Layout& layout, std::string_view option,
                  const std::string& choice) {
  if (const auto exact = std::ranges::find(layout.header, choice); exact != layout.header.end())
    return exact - layout.header.begin();
  if (const auto position = to_number<int>(choice); position >= 1 && position <= layout.width)
    return *position - 1;
  if (const auto column = find_column(layout.header, plain_name(choice))) return *column;
  lines.fail_file(fmt::format(
      "{} {} is no column; give a position from 1 to {}{}{}", option, excerpt(choice), layout.width,
      layout.header.empty() ? "" : ", or one of ", fmt::join(layout.header, ", ")));
}

Layout find_layout(LineReader& lines, const LayoutHints& hints) {
  const std::vector<std::string_view> sample = lines.sample();
  if (opens_with(sample[0], '[', "{")) {
    lines.fail_file("this is a JSON list; write one object a line (JSON Lines)");
  }
  int comments = 0;
  while (comments + 1 < std::ssize(sample) && is_comment(sample[comments])) ++comments;
  if (is_json_object(sample[comments]) ||
      std::ranges::count_if(sample, is_json_object) * 3 >= std::ssize(sample)) {
    return json_layout(lines, sample, comments);
  }

  Layout layout;
  int most_names = 0;
  for (int i = 0; i < std::ssize(sample) && i <= comments + kMaxTitleLines; ++i) {
    const char separator = separator_of(sample[i], hints.default_separator);
    const Row row = row_of(sample[i], separator);
    const int names = row.empty() || to_number<double>(row[0]) ? 0 : hints.names_in(row);
    // One name may be chance, and is not enough to give up the lines above it.
    const bool is_default = i == comments && most_names == 0;
    if (!is_default && names <= std::max(most_names, 1)) continue;
    most_names = names;
    layout = {.separator = separator,
              .lines_above = i,
              .header = row,
              .width = static_cast<int>(row.size())};
  }
  for (std::size_t fields = 0;
       const std::string_view line : std::span(sample).subspan(layout.lines_above + 1)) {
    Row row = row_of(line, layout.separator);
    fields += row.size();
    if (fields > kMaxSampleFields) break;
    if (!std::ranges::all_of(row, is_empty)) layout.sample.push_back(std::move(row));
  }
  if (most_names == 0 && !stands_out(layout.header, layout, hints.id_columns)) {
    layout.header.clear();
    layout.sample.insert(
        layout.sample.begin(),
        first_row_of(std::span(sample).subspan(layout.lines_above), layout.separator));
    layout.width = std::ssize(layout.sample[0]);
  }
  for (; layout.header.size() > 1 && layout.header.back().empty(); --layout.width)
    layout.header.pop_back();
  return layout;
}

void skip_lines_above(LineReader& lines, const Layout& layout, const Notes& notes) {
  if (layout.lines_above == 0) return;
  for (int line = 0; line < layout.lines_above; ++line) lines.next_filled();
  notes(fmt::format("{}: skipped {} above the data", lines.name(),
                    count_of(layout.lines_above, "line")));
}

void skip_header(LineReader& lines, const Layout& layout, const Notes& notes) {
  skip_lines_above(lines, layout, notes);
  if (!layout.is_json && !layout.header.empty()) lines.next_filled();
}

void Skipped::add(const Skipped& later) {
  repeated_headers += later.repeated_headers;
  if (late_key.empty()) late_key = later.late_key;
}

void Skipped::note(const LineReader& lines, const Notes& notes) const {
  if (repeated_headers > 0)
    notes(
        fmt::format("{}: skipped {}", lines.name(), count_of(repeated_headers, "repeated header")));
  if (!late_key.empty())
    notes(fmt::format("{}: skipped keys that the first lines lack, such as {}", lines.name(),
                      late_key));
}

bool TableReader::repeats_header() const {
  std::vector<std::string_view> fields = splitter_.fields;
  if (fields[0].starts_with(kByteOrderMark)) fields[0].remove_prefix(kByteOrderMark.size());
  return std::ranges::equal(fields, layout_.header);
}

bool TableReader::next_with_care() {
  std::vector<std::string_view>& fields = splitter_.fields;
  while (const std::optional<std::string_view> line = lines_.next_filled()) {
    line_number_ = lines_.line_number();
    if (layout_.is_json) {
      split_json(*line);
      return true;
    }
    split_text(*line);
    if (fields.size() > kMaxColumns)
      fail(fmt::format("more than {} fields; {}", kMaxColumns, remedy_));
    if (std::ranges::all_of(fields, is_empty)) continue;
    while (std::ssize(fields) > layout_.width && fields.back().empty()) fields.pop_back();
    if (std::ssize(fields) != layout_.width) {
      fail(fmt::format("{} where the table has {}; {}", count_of(std::ssize(fields), "field"),
                       layout_.width, remedy_));
    }
    if (!is_header()) return true;
    ++skipped.repeated_headers;
  }
  return false;
}

void TableReader::check_id(int column) const {
  const std::string_view field = (*this)[column];
  if (field.empty()) fail(fmt::format("no id in {}", layout_.describe(column)));
  if ((lines_.line_number() != line_number_ || layout_.is_json) && field.find('\n') != field.npos)
    fail(fmt::format("{} holds a list or several lines, not one id", layout_.describe(column)));
}

void TableReader::fail(const std::string& cause) const {
  throw InputError(lines_.name(), line_number_, cause);
}

void TableReader::split_json(std::string_view line) {
  if (!json_.parse(line)) fail(kNotJson);
  const Row& header = layout_.header;
  splitter_.fields.assign(layout_.width, {});
  auto column = header.begin();  // Keys mostly come in the order of the first line's.
  for (const auto& [key, value] : json_.fields) {
    if (column == header.end() || *column != key) column = std::ranges::find(header, key);
    if (column != header.end()) {
      splitter_.fields[column++ - header.begin()] = value;
    } else if (skipped.late_key.empty()) {
      skipped.late_key = excerpt(key);
    }
  }
}

void TableReader::split_text(std::string_view line) {
  // Most programs write TSV with no quoting, and spreadsheets with it. A quote cannot hide a tab
  // or a line break if this line and the next are whole rows as they stand.
  const auto is_whole = [&](std::string_view text) {
    return std::ranges::count(text, '\t') + 1 == layout_.width;
  };
  if (layout_.separator != '\t' || line.find('"') == line.npos || !is_whole(line)) {
    return splitter_.split(line, &lines_);
  }
  line_copy_ = line;
  const std::vector<std::string_view> ahead = lines_.peek(1);
  if (!ahead.empty() && !is_whole(ahead[0])) return splitter_.split(line_copy_, &lines_);
  splitter_.split(line_copy_);
  if (std::ssize(splitter_.fields) != layout_.width) splitter_.split_plain(line_copy_);
}

}  // namespace topick
