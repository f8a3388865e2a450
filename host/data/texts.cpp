// Documents whose words are text: tables, kinds of lines, and folders.
#include <fmt/format.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <utility>

#include "data/document_columns.hpp"
#include "data/source.hpp"
#include "text/wording.hpp"

namespace topick {
namespace {

namespace fs = std::filesystem;

/// Passes on the text of each distinct document, and keeps its names.
class Collector {
 public:
  struct Document {
    std::optional<std::string_view> id, title, label;
    std::string_view text;
  };

  Collector(std::string name, const TakeText& take) : name_(std::move(name)), take_(take) {}

  void add(const Document& document, std::int64_t line) {
    if (document.id && is_repeat(*document.id, document.text, line)) return;
    if (document.title) names_.titles.push_back(*document.title);
    if (document.label) names_.labels.push_back(*document.label);
    take_(document.text);
    is_empty_ = false;
  }

  DocumentNames finish(const char* if_empty, const Notes& notes) && {
    if (is_empty_) throw InputError(fmt::format("{}: {}", name_, if_empty));
    if (repeats_ > 0)
      notes(fmt::format("{}: merged {}", name_, count_of(repeats_, "repeated row")));
    std::ranges::replace_if(
        names_.titles.bytes, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
    if (names_.labels.bytes.empty()) names_.labels = {};
    names_.ids = std::move(ids_).release();
    return std::move(names_);
  }

 private:
  struct Seen {
    std::int64_t line;
    std::uint64_t text_hash;
  };

  bool is_repeat(std::string_view id, std::string_view text, std::int64_t line) {
    const std::int32_t row = ids_.add(id);
    if (row == std::ssize(seen_)) {
      seen_.push_back({line, hash_of(text)});
      return false;
    }
    if (seen_[row].text_hash == hash_of(text)) return ++repeats_ > 0;
    if (line == 0)
      throw InputError(fmt::format("{}: {} comes twice, with other text", name_, excerpt(id)));
    throw InputError(name_, line,
                     fmt::format("the id {} is also in line {}, with other text; remove one, or in "
                                 "a table choose another --id-column, or 'none'",
                                 excerpt(id), seen_[row].line));
  }

  std::string name_;
  const TakeText& take_;
  LabelIndex ids_;
  std::vector<Seen> seen_;
  DocumentNames names_;
  std::int64_t repeats_ = 0;
  bool is_empty_ = true;
};

DocumentNames read_rows(LineReader& lines, const Layout& layout, const DocumentColumns& columns,
                        std::string_view what, const TakeText& take, const Notes& notes) {
  notes(fmt::format("{}: {}", lines.name(), describe(layout, columns, what)));
  skip_header(lines, layout, notes);
  TableReader table(
      lines, layout,
      "quote text that holds the separator or a line break, or pass --docs-format lines");
  const auto field = [&](std::optional<int> column) {
    return column ? std::optional(table[*column]) : std::nullopt;
  };
  Collector documents(lines.name(), take);
  for (std::string text; table.next(); text.clear()) {
    for (const int column : columns.text) (text += table[column]) += '\n';
    if (columns.has_genre_flags) text += genres_in(table);
    documents.add({columns.id ? std::optional(table.id(*columns.id)) : std::nullopt,
                   field(columns.title), field(columns.label), text},
                  table.line_number());
  }
  table.skipped.note(lines, notes);
  return std::move(documents).finish("the table has no rows", notes);
}

/// In GibbsLDA++'s format the first line holds the number of the others.
void read_lines(DocumentsSource& source, const TakeText& take, const Notes& notes) {
  LineReader& lines = *source.lines;
  const auto promised = to_number<std::int64_t>(trimmed(lines.sample()[0]));
  const bool is_gibbs = source.format == DocumentsFormat::kGibbsLda;
  if (is_gibbs) lines.next_filled();
  if (is_gibbs && !promised) lines.fail("a GibbsLDA++ file starts with its number of documents");
  notes(lines.name() + (is_gibbs ? ": a count, then a document a line; ids are numbers from 0"
                                 : ": a document a line; ids are line numbers from 0"));
  std::int64_t documents = 0;
  for (; const std::optional<std::string_view> line = lines.next(); ++documents) {
    if (is_gibbs && documents >= promised && trimmed(*line).empty()) {
      --documents;
    } else {
      take(*line);
    }
  }
  if (is_gibbs && documents != promised) {
    lines.fail_file(fmt::format("the first line promises {} documents, but there are {}", *promised,
                                documents));
  }
  if (source.file.format == DocumentsFormat::kDetect && documents > 1 &&
      promised == documents - 1) {
    lines.fail_file(
        "the first line is the number of the others; pass --docs-format gibbslda to leave it out, "
        "or --docs-format lines to keep it");
  }
}

/// `name label text`. Two tabs end the first two if the line has them, and otherwise blanks do.
DocumentNames read_mallet(LineReader& lines, const TakeText& take, const Notes& notes) {
  notes(lines.name() +
        ": MALLET's lines of 'name label text'; pass --docs-format lines if all is text");
  Collector documents(lines.name(), take);
  while (const std::optional<std::string_view> line = lines.next_filled()) {
    std::string_view rest = *line;
    const bool has_tabs = rest.find('\t') != rest.rfind('\t');
    const auto take_field = [&] {
      if (!has_tabs) {
        const std::string_view piece = take_piece(rest);
        return piece.substr(0, piece.find_last_not_of(',') + 1);
      }
      const std::string_view field = rest.substr(0, rest.find('\t'));
      rest.remove_prefix(field.size() + 1);
      return trimmed(field);
    };
    const std::string_view name = take_field(), label = take_field();
    if (name.empty() || (label.empty() && !has_tabs))
      lines.fail("expected 'name label text', separated by spaces or tabs");
    documents.add({name, std::nullopt, label, rest}, lines.line_number());
  }
  return std::move(documents).finish("there are no lines", notes);
}

/// A word a line, in the second of ten columns. A document is a sentence, unless the file marks
/// documents with `# newdoc`.
DocumentNames read_conllu(LineReader& lines, const TakeText& take, const Notes& notes) {
  const bool has_documents = std::ranges::any_of(
      lines.peek(10), [](std::string_view line) { return line.starts_with("# newdoc"); });
  notes(fmt::format("{}: CoNLL-U, by {}", lines.name(), has_documents ? "document" : "sentence"));
  Collector documents(lines.name(), take);
  std::string id, text;
  std::int64_t count = 0;
  const auto end_document = [&] {
    if (text.empty()) return;
    documents.add({.id = id.empty() ? std::to_string(count) : id, .text = text},
                  lines.line_number());
    ++count;
    id.clear();
    text.clear();
  };
  Splitter splitter('\t');
  while (const std::optional<std::string_view> line = lines.next()) {
    if (has_documents ? line->starts_with("# newdoc") : trimmed(*line).empty()) end_document();
    if (line->starts_with(has_documents ? "# newdoc id" : "# sent_id") &&
        line->find('=') != line->npos)
      id = trimmed(line->substr(line->find('=') + 1));
    if (line->starts_with('#') || trimmed(*line).empty()) continue;
    splitter.split_plain(*line);
    if (splitter.fields.size() != 10)
      lines.fail("a word of CoNLL-U has ten fields, separated by tabs");
    // Others are ranges over the words that follow, or words that were not written.
    if (is_digits(splitter.fields[0])) (text += splitter.fields[1]) += ' ';
    if (text.size() > kMaxLineBytes)
      lines.fail(fmt::format("the document is longer than {} MiB", kMaxLineBytes >> 20));
  }
  end_document();
  return std::move(documents).finish("there are no sentences", notes);
}

/// The files below a folder in the order of their names, without hidden ones and links to folders.
std::vector<std::string> files_below(const fs::path& folder, std::int64_t& skipped) try {
  std::vector<std::string> files;
  for (fs::recursive_directory_iterator entry(folder); entry != end(entry); ++entry) {
    if (is_hidden(entry->path().filename())) {
      entry.disable_recursion_pending();
      ++skipped;
    } else if (entry->is_regular_file()) {
      files.push_back(entry->path().lexically_relative(folder));
    } else if (entry->is_symlink() || !entry->is_directory()) {
      ++skipped;
    }
  }
  std::ranges::sort(files);
  return files;
} catch (const fs::filesystem_error& error) {
  throw InputError(
      fmt::format("{}: a folder cannot be read: {}", folder.string(), error.code().message()));
}

/// Names of files need not be UTF-8, but ids do. Other bytes are written as in a URL.
std::string id_of(const std::string& path) {
  std::string id;
  if (icu::UnicodeString::fromUTF8(path).toUTF8String(id) == path) return id;
  id.clear();
  for (const unsigned char byte : path)
    id += byte < 0x80 ? std::string(1, byte) : fmt::format("%{:02X}", byte);
  return id;
}

DocumentNames read_folder(DocumentsSource& source, const TakeText& take, const Notes& notes) {
  const DocumentsFile& file = source.file;
  notes(file.path.string() + ": a document a file; its id is its path, and its label its folder");
  Collector documents(file.path, take);
  std::int64_t hidden = 0;
  std::vector<std::string> binary;
  const auto add = [&](Input& input, const std::string& path) {
    const std::string id = id_of(path);
    if (file.format == DocumentsFormat::kDetect &&
        has_extension(id, ".csv .tsv .jsonl .jsonlines .ndjson"))
      input.fail(
          "this is a table; name it by itself, or pass --docs-format folder if it is one document");
    try {
      LineReader lines(input, file.encoding);
      documents.add(
          {id, std::nullopt, fs::path(id).parent_path().filename().native(), lines.rest()}, 0);
    } catch (const NotText&) {
      binary.push_back(id);
    }
  };
  if (source.input) {
    do add(*source.input, source.input->member());
    while (source.input->next_file());
    hidden = source.input->skipped();
  } else {
    for (const std::string& path : files_below(file.path, hidden)) {
      Input input(file.path / path);
      input.has_several() ? binary.push_back(id_of(path)) : add(input, path);
    }
  }
  if (hidden > 0)
    notes(fmt::format("{}: skipped {} or links", file.path.string(),
                      count_of(hidden, "hidden file")));
  if (!binary.empty()) {
    notes(fmt::format("{}: skipped {} without text, such as {}", file.path.string(),
                      count_of(std::ssize(binary), "binary file"), excerpt(binary[0])));
  }
  return std::move(documents).finish("there are no files of text", notes);
}

}  // namespace

DocumentNames read_texts(DocumentsSource& source, const TakeText& take, const Notes& notes) {
  if (source.format == DocumentsFormat::kFolder) return read_folder(source, take, notes);
  LineReader& lines = *source.lines;
  if (source.format == DocumentsFormat::kMallet) return read_mallet(lines, take, notes);
  if (source.format == DocumentsFormat::kConllU) return read_conllu(lines, take, notes);
  if (source.format != DocumentsFormat::kTable) {
    read_lines(source, take, notes);
    return {};
  }
  const DocumentColumns columns = choose_document_columns(lines, source.layout, source.file);
  const bool guesses_id = columns.id == 0 && columns.title != 0 && source.file.id_column.empty() &&
                          !find_column(source.layout.header, kIdNames);
  if (guesses_id && source.file.text_columns.empty() &&
      holds_for_most(source.layout.sample, opens_with_prose)) {
    lines.fail_file(
        "the first column looks like text, not ids; name the text with --text-columns, or pass "
        "--id-column 1");
  }
  if (columns.text.empty()) {
    lines.fail_file(
        fmt::format("no column is called title or text; choose among {} with --text-columns",
                    fmt::join(source.layout.header, ", ")));
  }
  return read_rows(lines, source.layout, columns, "text", take, notes);
}

Titles read_source_titles(DocumentsSource& source, const Notes& notes) {
  DocumentNames names;
  if (source.format == DocumentsFormat::kLines) {
    while (const std::optional<std::string_view> line = source.lines->next())
      names.titles.push_back(trimmed(*line));
  } else if (source.format == DocumentsFormat::kTable) {
    const DocumentColumns columns = choose_title_columns(*source.lines, source.layout, source.file);
    if (columns.title)
      names = read_rows(
          *source.lines, source.layout, columns, "titles", [](std::string_view) {}, notes);
  }
  if (names.titles.empty()) notes(source.file.path.string() + ": no column of titles");
  if (names.ids.empty()) names.ids = numbered_labels(names.titles.size());
  return {std::move(names.ids), std::move(names.titles)};
}

}  // namespace topick
