// Whether a file of documents is a table, and what its columns hold.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/table.hpp"
#include "text/wording.hpp"
#include "topick/read.hpp"

namespace topick {

constexpr std::string_view kIdNames = "id item doc itemid docid documentid movieid";
constexpr std::string_view kTitleNames = "title name";
constexpr std::string_view kTextNames =
    "text abstract description content summary synopsis blurb plot body";

struct DocumentColumns {
  std::optional<int> id;  ///< without one, rows are numbered
  std::optional<int> title;
  std::vector<int> text;
};

inline bool chooses_columns(const DocumentsFile& file) {
  return !file.id_column.empty() || !file.text_columns.empty();
}

inline Layout find_documents_layout(LineReader& lines, const DocumentsFile& file) {
  const auto named = [](const std::string& column) {
    return to_number<int>(column) ? "" : plain_name(column) + " ";
  };
  const std::string id_names = named(file.id_column).append(kIdNames);
  std::string text_names = fmt::format("{} {} ", kTitleNames, kTextNames);
  for (const std::string& column : file.text_columns) text_names += named(column);
  return find_layout(lines, {.names_in = [&](const Row& row) {
                       return find_column(row, id_names).has_value() +
                              find_column(row, text_names).has_value();
                     }});
}

/// Prose has commas too, but a space after them and seldom just one word before.
inline bool is_documents_table(LineReader& lines, const Layout& layout, const DocumentsFile& file) {
  if (layout.is_json || chooses_columns(file)) return true;
  const auto has_extension = [&](const char* extension) {
    return file.path.extension() == extension || file.path.stem().extension() == extension;
  };
  if (has_extension(".csv") || has_extension(".tsv"))
    return layout.width > 1 || !layout.header.empty();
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

/// The column that an option names, or gives by its position from 1.
inline int chosen_column(const LineReader& lines, const Layout& layout, std::string_view option,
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

/// Leaves `text` empty if nothing tells which of several columns it is.
inline DocumentColumns choose_document_columns(const LineReader& lines, const Layout& layout,
                                               const DocumentsFile& file) {
  DocumentColumns columns{.id = find_column(layout.header, kIdNames),
                          .title = find_column(layout.header, kTitleNames)};
  for (const std::string& choice : file.text_columns) {
    columns.text.push_back(chosen_column(lines, layout, "--text-columns", choice));
  }
  if (file.text_columns.empty()) {
    if (columns.title) columns.text.push_back(*columns.title);
    for (std::string_view names = kTextNames; !names.empty();) {
      if (const auto column = find_column(layout.header, take_piece(names)))
        columns.text.push_back(*column);
    }
  }
  const bool starts_with_text =
      layout.width == 1 || (columns.title != 0 && std::ranges::count(columns.text, 0) > 0);
  if (!file.id_column.empty()) {
    columns.id = chosen_column(lines, layout, "--id-column", file.id_column);
  } else if (!columns.id && !layout.is_json && !starts_with_text) {
    columns.id = 0;
  }
  if (columns.text.empty() &&
      (layout.header.empty() || layout.width - columns.id.has_value() == 1)) {
    for (int column = 0; column < layout.width; ++column) {
      if (column != columns.id) columns.text.push_back(column);
    }
  }
  return columns;
}

}  // namespace topick
