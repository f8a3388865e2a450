// Whether a file of documents is a table, and what its columns hold.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/id_index.hpp"
#include "data/table.hpp"
#include "text/wording.hpp"
#include "topick/read.hpp"

namespace topick {

constexpr std::string_view kIdNames = "id item doc itemid docid documentid movieid";
constexpr std::string_view kTitleNames = "title name";
constexpr std::string_view kTextNames =
    "text abstract description content summary synopsis blurb plot body rawabstract";
constexpr std::string_view kLabelNames = "label category class";

struct DocumentColumns {
  std::optional<int> id;  ///< without one, rows are numbered
  std::optional<int> title, label;
  std::vector<int> text;
  bool has_genre_flags = false;
};

inline bool chooses_columns(const DocumentsFile& file) {
  return !file.id_column.empty() || !file.text_columns.empty();
}

inline Layout find_documents_layout(LineReader& lines, const DocumentsFile& file) {
  const std::string id_names = names_among({{file.id_column}}).append(kIdNames);
  const std::string text_names =
      fmt::format("{} {} {}", kTitleNames, kTextNames, names_among(file.text_columns));
  return find_layout(lines, {.names_in = [&](const Row& row) {
                       return find_column(row, id_names).has_value() +
                              find_column(row, text_names).has_value();
                     }});
}

/// Prose has commas too, but a space after them and seldom just one word before.
inline bool is_documents_table(LineReader& lines, const Layout& layout, const DocumentsFile& file) {
  if (layout.is_json || chooses_columns(file)) return true;
  if (has_extension(lines.name(), ".csv .tsv")) return layout.width > 1 || !layout.header.empty();
  if (layout.width > 1 && find_column(layout.header, kIdNames)) return true;
  const auto starts_with_id = [&](std::string_view line) {
    const std::size_t end = line.find(layout.separator);
    if (end == 0 || end == line.npos) return false;
    return layout.separator == '\t' || (line.find(' ') > end + 1);
  };
  const std::vector<std::string_view> sample = lines.sample();
  const bool has_header = !layout.header.empty() && starts_with_id(sample[layout.lines_above]);
  return has_header || holds_for_most(sample, starts_with_id);
}

/// Whether fields of the first lines repeat as classes do, and words of prose do not.
inline bool are_labels(const std::vector<std::string_view>& fields) {
  const std::int64_t distinct =
      count_distinct(std::ssize(fields), [&](int i) { return fields[i]; });
  return fields.size() >= 20 && distinct <= std::min<std::int64_t>(50, std::ssize(fields) / 10);
}

/// MALLET's `name label text`, with tabs.
inline bool has_label_in_the_middle(const Layout& layout) {
  const auto is_word = [](std::string_view field) {
    return !field.empty() && field.find(' ') == field.npos;
  };
  if (!layout.header.empty() || layout.width != 3 || layout.separator != '\t') return false;
  std::vector<std::string_view> middle;
  for (const Row& row : layout.sample) {
    if (row.size() == 3) middle.emplace_back(row[1]);
  }
  return std::ranges::all_of(middle, is_word) && are_labels(middle);
}

/// `u.item`: an id, a title, two dates, an address and a flag for each genre.
inline bool is_movielens_100k(const Layout& layout) {
  return layout.separator == '|' && layout.header.empty() && layout.width == 24;
}

/// The names of the genres that a row of `u.item` has flags for, after the first, "unknown".
inline std::string genres_in(const TableReader& row) {
  std::string_view names =
      "Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir "
      "Horror Musical Mystery Romance Sci-Fi Thriller War Western";
  std::string genres;
  for (int column = 6; !names.empty(); ++column) {
    if (const std::string_view name = take_piece(names); row[column] == "1")
      (genres += name) += ' ';
  }
  return genres;
}

/// Whether a row's first field is a sentence and longer than all the others, as in `review,stars`.
inline bool opens_with_prose(const Row& row) {
  constexpr std::size_t kLeastBytes = 40;
  const std::string& first = row[0];
  return first.size() >= kLeastBytes &&
         std::ranges::any_of(first, [](char c) { return c == ' ' || (c & 0x80) != 0; }) &&
         std::all_of(row.begin() + 1, row.end(),
                     [&](const std::string& other) { return other.size() < first.size(); });
}

/// Leaves `text` empty if nothing tells which of several columns it is.
inline DocumentColumns choose_document_columns(const LineReader& lines, const Layout& layout,
                                               const DocumentsFile& file) {
  DocumentColumns columns{
      .id = find_column(layout.header, kIdNames),
      .title = find_column(layout.header, kTitleNames),
      .label = has_label_in_the_middle(layout) ? 1 : find_column(layout.header, kLabelNames)};
  for (const std::string& choice : file.text_columns) {
    columns.text.push_back(chosen_column(lines, layout, "--text-columns", choice));
  }
  if (file.text_columns.empty()) {
    if (columns.title) columns.text.push_back(*columns.title);
    for (std::string_view names = kTextNames; !names.empty();) {
      if (const auto column = find_column(layout.header, take_piece(names)))
        columns.text.push_back(*column);
    }
    // MovieLens says no more of a film.
    const std::optional<int> genres = find_column(layout.header, "genres");
    if (genres && columns.title && columns.text.size() == 1) columns.text.push_back(*genres);
    columns.has_genre_flags = is_movielens_100k(layout);
    if (columns.has_genre_flags) columns.text = {1};
    if (columns.has_genre_flags ||
        (layout.separator == ':' && layout.header.empty() && layout.width == 3))
      columns.title = 1;
  }
  const bool starts_with_text =
      layout.width == 1 || (columns.title != 0 && std::ranges::count(columns.text, 0) > 0);
  if (file.id_column == "none") {
    columns.id.reset();
  } else if (!file.id_column.empty()) {
    columns.id = chosen_column(lines, layout, "--id-column", file.id_column);
  } else if (!columns.id && !layout.is_json && !starts_with_text) {
    columns.id = 0;
  }
  if (columns.text.empty() &&
      (layout.header.empty() || layout.width - columns.id.has_value() == 1)) {
    for (int column = 0; column < layout.width; ++column) {
      if (column != columns.id && column != columns.label) columns.text.push_back(column);
    }
  }
  return columns;
}

/// Without a column named for titles, takes the first of text that is not just numbers.
inline DocumentColumns choose_title_columns(const LineReader& lines, const Layout& layout,
                                            const DocumentsFile& file) {
  const DocumentColumns all = choose_document_columns(lines, layout, file);
  std::optional<int> title = all.title;
  if (!title && (layout.header.empty() || !file.text_columns.empty())) {
    const auto has_words = [&](int column) { return !layout.all_in_column(column, is_digits); };
    if (const auto found = std::ranges::find_if(all.text, has_words); found != all.text.end())
      title = *found;
  }
  return title ? DocumentColumns{.id = all.id, .title = title, .text = {*title}}
               : DocumentColumns{};
}

/// "ids from 'id', text from 'title' + 'plot'; ignored 'year'", where `what` is "text".
inline std::string describe(const Layout& layout, const DocumentColumns& columns,
                            std::string_view what) {
  std::string note = fmt::format("ids from {}, {} from ",
                                 columns.id ? layout.describe(*columns.id) : "row numbers", what);
  std::vector taken{columns.id, columns.label};
  for (const int column : columns.text) {
    note.append(taken.size() > 2 ? " + " : "").append(layout.describe(column));
    taken.emplace_back(column);
  }
  if (columns.has_genre_flags) return note + " + the genres";
  if (columns.label) note += ", labels from " + layout.describe(*columns.label);
  return note + layout.describe_ignored(taken);
}

}  // namespace topick
