#include <fmt/format.h>
#include <unicode/ustring.h>

#include <utility>

#include "data/id_index.hpp"
#include "data/source.hpp"
#include "text/icu_status.hpp"
#include "text/vocabulary.hpp"
#include "text/wording.hpp"
#include "topick/read.hpp"

namespace topick {
namespace {

/// Chooses a vocabulary, unless a trained model's is given.
Corpus finish(WordCounts counts, DocumentNames names, std::optional<LabelsView> vocabulary,
              const TextSettings& text, const Notes& notes) {
  Corpus corpus = vocabulary ? apply_vocabulary(counts, *vocabulary, text, notes)
                             : choose_vocabulary(std::move(counts), text, notes);
  corpus.numbered_documents = names.ids.empty();
  corpus.ids = names.ids.empty() ? numbered_labels(corpus.bags.rows()) : std::move(names.ids);
  corpus.titles = std::move(names.titles);
  corpus.labels = std::move(names.labels);
  if (const Labels& labels = corpus.labels; !labels.empty()) {
    const std::int32_t classes =
        count_distinct(labels.size(), [&](std::int32_t i) { return labels[i]; });
    notes(fmt::format("the documents have {}", count_of(classes, "label")));
  }
  return corpus;
}

Corpus corpus_of(DocumentsSource& source, std::optional<LabelsView> vocabulary,
                 const TextSettings& text, const Notes& notes) {
  if (source.holds_bags()) {
    auto [counts, labels] = read_bags(source, vocabulary, notes);
    Corpus corpus = finish(std::move(counts), {.labels = std::move(labels)}, vocabulary,
                           without_default_pruning(text), notes);
    corpus.numbered_words = source.file.vocabulary.empty();
    return corpus;
  }
  WordCounter counter(text);
  DocumentNames names = read_texts(source, [&](std::string_view row) { counter.add(row); }, notes);
  return finish(std::move(counter).finish(), std::move(names), vocabulary, text, notes);
}

Corpus corpus_of(LabelsView texts, std::optional<LabelsView> vocabulary, const TextSettings& text,
                 const Notes& notes) {
  WordCounter counter(text);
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
  DocumentsSource source(file);
  return corpus_of(source, std::nullopt, text, notes);
}

Corpus read_new_documents(const DocumentsFile& file, LabelsView vocabulary,
                          const TextSettings& text, const Notes& notes) {
  DocumentsSource source(file);
  return corpus_of(source, vocabulary, text, notes);
}

std::variant<Texts, Corpus> read_documents_as_given(const DocumentsFile& file, const Notes& notes) {
  DocumentsSource source(file);
  if (source.holds_bags()) return corpus_of(source, std::nullopt, {}, notes);
  Labels texts;
  Labels ids = read_texts(source, [&](std::string_view text) { texts.push_back(text); }, notes).ids;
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
  DocumentsSource source(file);
  return read_source_titles(source, notes);
}

Labels read_item_ids(const std::filesystem::path& path, const std::string& encoding) {
  LineReader lines(path, encoding);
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

std::vector<std::string> read_words(const std::filesystem::path& path,
                                    const std::string& encoding) {
  LineReader lines(path, encoding);
  std::vector<std::string> words;
  while (const std::optional<std::string_view> line = lines.next_filled())
    words.emplace_back(trimmed(*line));
  return words;
}

}  // namespace topick
