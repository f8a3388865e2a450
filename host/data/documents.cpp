#include <fmt/format.h>
#include <unicode/ustring.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "data/document_columns.hpp"
#include "data/ldac.hpp"
#include "text/icu_status.hpp"
#include "text/vocabulary.hpp"
#include "topick/read.hpp"

namespace topick {
namespace {

/// An open file whose format is settled.
struct Source {
  explicit Source(const DocumentsFile& file) : lines(file.path), format(file.format) {
    using enum DocumentsFormat;
    lines.sample();
    if (format == kDetect && !chooses_columns(file) &&
        (!file.vocabulary.empty() || looks_like_ldac(lines)))
      format = kLdaC;
    if (format == kDetect || format == kTable) layout = find_documents_layout(lines, file);
    if (format == kDetect) format = is_documents_table(lines, layout, file) ? kTable : kLines;
    if (format != kLdaC && !file.vocabulary.empty()) lines.fail_file("--vocab is only for LDA-C");
    if (format != kTable && chooses_columns(file))
      lines.fail_file("--id-column and --text-columns are only for tables");
  }

  LineReader lines;
  DocumentsFormat format;
  Layout layout;
};

std::string describe(const Source& source, const DocumentColumns& columns, std::string_view what) {
  const Layout& layout = source.layout;
  std::string note = fmt::format("{}: ids from {}, {} from ", source.lines.name(),
                                 columns.id ? layout.describe(*columns.id) : "row numbers", what);
  std::vector taken{columns.id};
  for (const int column : columns.text) {
    note.append(taken.size() > 1 ? " + " : "").append(layout.describe(column));
    taken.emplace_back(column);
  }
  return note + layout.describe_ignored(taken);
}

/// Gives the text of each distinct row to `take`, and returns the rows' ids and any titles.
Titles read_rows(Source& source, const DocumentColumns& columns, const Notes& notes,
                 const std::function<void(std::string_view)>& take) {
  struct Seen {
    std::int64_t line;
    std::uint64_t text_hash;
  };
  TableReader table(
      source.lines, source.layout,
      "quote text that holds the separator or a line break, or pass --docs-format lines", notes);
  LabelIndex ids;
  Labels titles;
  std::vector<Seen> seen;
  std::int64_t repeats = 0;
  for (std::string text; table.next();) {
    text.clear();
    for (const int column : columns.text) (text += table[column]) += '\n';
    const std::int32_t row =
        columns.id ? ids.add(table.id(*columns.id)) : ids.add(std::to_string(ids.size()));
    if (row == std::ssize(seen)) {
      seen.push_back({table.line_number(), hash_of(text)});
      if (columns.title) titles.push_back(table[*columns.title]);
      take(text);
    } else if (seen[row].text_hash == hash_of(text)) {
      ++repeats;
    } else {
      table.fail(
          fmt::format("the id {} is also in line {}, with other text; remove one, or choose "
                      "another --id-column",
                      excerpt(ids[row]), seen[row].line));
    }
  }
  if (seen.empty()) source.lines.fail_file("the table has no rows");
  if (repeats > 0)
    notes(fmt::format("{}: merged {}", source.lines.name(), count_of(repeats, "repeated row")));
  std::ranges::replace_if(
      titles.bytes, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  return {std::move(ids).release(), std::move(titles)};
}

/// Chooses a vocabulary, unless a trained model's is given.
Corpus finish(const WordCounts& counts, Titles names, std::optional<LabelsView> vocabulary,
              const TextSettings& text, const Notes& notes) {
  Corpus corpus = vocabulary ? apply_vocabulary(counts, *vocabulary, text, notes)
                             : choose_vocabulary(counts, text, notes);
  corpus.numbered_documents = names.ids.empty();
  corpus.ids = names.ids.empty() ? numbered_labels(corpus.bags.rows()) : std::move(names.ids);
  corpus.titles = std::move(names.titles);
  return corpus;
}

/// Gives each text of a table or of lines to `take`. Lines have no ids or titles to return.
Titles read_texts(Source& source, const DocumentsFile& file, const Notes& notes,
                  const std::function<void(std::string_view)>& take) {
  if (source.format == DocumentsFormat::kLines) {
    notes(source.lines.name() + ": a document a line; ids are line numbers from 0");
    while (const std::optional<std::string_view> line = source.lines.next()) take(*line);
    return {};
  }
  const DocumentColumns columns = choose_document_columns(source.lines, source.layout, file);
  if (columns.text.empty()) {
    source.lines.fail_file(
        fmt::format("no column is called title or text; choose among {} with --text-columns",
                    fmt::join(source.layout.header, ", ")));
  }
  notes(describe(source, columns, "text"));
  Titles names = read_rows(source, columns, notes, take);
  if (!columns.id) names.ids = {};
  return names;
}

Corpus corpus_of(Source& source, const DocumentsFile& file, std::optional<LabelsView> vocabulary,
                 const TextSettings& text, const Notes& notes) {
  if (source.format == DocumentsFormat::kLdaC) {
    Corpus corpus = finish(read_ldac(source.lines, file.vocabulary, vocabulary, notes), {},
                           vocabulary, without_default_pruning(text), notes);
    corpus.numbered_words = file.vocabulary.empty();
    return corpus;
  }
  WordCounter counter(text.keep_numbers);
  Titles names = read_texts(source, file, notes, [&](std::string_view row) { counter.add(row); });
  return finish(std::move(counter).finish(), std::move(names), vocabulary, text, notes);
}

Corpus corpus_of(LabelsView texts, std::optional<LabelsView> vocabulary, const TextSettings& text,
                 const Notes& notes) {
  WordCounter counter(text.keep_numbers);
  for (std::int32_t i = 0; i < texts.size(); ++i) {
    if (texts[i].size() > kMaxLineBytes)
      throw InputError(fmt::format("text {} is longer than {} MiB", i, kMaxLineBytes >> 20));
    IcuStatus status;
    u_strFromUTF8(nullptr, 0, nullptr, texts[i].data(), texts[i].size(), status);
    if (status.get() == U_INVALID_CHAR_FOUND)
      throw InputError(fmt::format("text {} is not valid UTF-8", i));
    counter.add(texts[i]);
  }
  return finish(std::move(counter).finish(), {}, vocabulary, text, notes);
}

}  // namespace

Corpus read_documents(const DocumentsFile& file, const TextSettings& text, const Notes& notes) {
  Source source(file);
  return corpus_of(source, file, std::nullopt, text, notes);
}

Corpus read_new_documents(const DocumentsFile& file, LabelsView vocabulary,
                          const TextSettings& text, const Notes& notes) {
  Source source(file);
  return corpus_of(source, file, vocabulary, text, notes);
}

std::variant<Texts, Corpus> read_documents_as_given(const DocumentsFile& file, const Notes& notes) {
  Source source(file);
  if (source.format == DocumentsFormat::kLdaC)
    return corpus_of(source, file, std::nullopt, {}, notes);
  Labels texts;
  Labels ids =
      read_texts(source, file, notes, [&](std::string_view text) { texts.push_back(text); }).ids;
  return Texts{ids.empty() ? numbered_labels(texts.size()) : std::move(ids), std::move(texts)};
}

Corpus make_corpus(LabelsView texts, const TextSettings& text, const Notes& notes) {
  return corpus_of(texts, std::nullopt, text, notes);
}

Corpus make_new_corpus(LabelsView texts, LabelsView vocabulary, const TextSettings& text,
                       const Notes& notes) {
  return corpus_of(texts, vocabulary, text, notes);
}

Titles read_titles(const DocumentsFile& file, const Notes& notes) {
  Source source(file);
  if (source.format == DocumentsFormat::kLines) {
    Labels titles;
    while (const std::optional<std::string_view> line = source.lines.next())
      titles.push_back(trimmed(*line));
    return {numbered_labels(titles.size()), std::move(titles)};
  }
  DocumentColumns columns;
  if (source.format == DocumentsFormat::kTable)
    columns = choose_document_columns(source.lines, source.layout, file);
  if (!columns.title && (source.layout.header.empty() || !file.text_columns.empty())) {
    const auto has_words = [&](int column) {
      return !source.layout.all_in_column(
          column, [](std::string_view field) { return std::ranges::all_of(field, is_digit); });
    };
    if (const auto found = std::ranges::find_if(columns.text, has_words);
        found != columns.text.end())
      columns.title = *found;
  }
  if (!columns.title) {
    notes(source.lines.name() + ": no column of titles");
    return {};
  }
  columns.text = {*columns.title};
  notes(describe(source, columns, "titles"));
  return read_rows(source, columns, notes, [](std::string_view /*text*/) {});
}

Labels read_item_ids(const std::filesystem::path& path) {
  LineReader lines(path);
  lines.sample();
  Splitter splitter('\n');  // one field, which may be quoted as in CSV
  LabelIndex ids;
  for (bool first = true; const std::optional<std::string_view> line = lines.next_filled();
       first = false) {
    splitter.split(*line);
    const std::string_view id = splitter.fields[0];
    if (!id.empty() && !(first && find_column({std::string(id)}, "item itemid"))) ids.add(id);
  }
  return std::move(ids).release();
}

std::vector<std::string> read_words(const std::filesystem::path& path) {
  LineReader lines(path);
  std::vector<std::string> words;
  while (const std::optional<std::string_view> line = lines.next_filled())
    words.emplace_back(trimmed(*line));
  return words;
}

}  // namespace topick
