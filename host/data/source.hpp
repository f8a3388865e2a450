// A file or folder of documents, and the two ways to read one.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "data/table.hpp"
#include "text/word_counter.hpp"
#include "topick/read.hpp"

namespace topick {

/// Open, and with its format settled.
struct DocumentsSource {
  explicit DocumentsSource(const DocumentsFile& given);

  /// Whether words are numbers, and not text.
  bool holds_bags() const;

  const DocumentsFile& file;
  DocumentsFormat format;
  std::optional<Input> input;       ///< unless it is a folder on disk
  std::optional<LineReader> lines;  ///< if it is one file of text
  Layout layout;                    ///< if it is a table
};

/// Each list has an element for each document, or none.
struct DocumentNames {
  Labels ids, titles, labels;
};

using TakeText = std::function<void(std::string_view)>;

/// Gives the text of each document to `take`.
DocumentNames read_texts(DocumentsSource& source, const TakeText& take, const Notes& notes);

/// Titles of a table or of lines; none otherwise.
Titles read_source_titles(DocumentsSource& source, const Notes& notes);

struct Bags {
  WordCounts counts;
  Labels labels;
};

/// The words are those of the source's vocabulary file. Without one they are those of a trained
/// model's, and then one nameless word for all ids beyond; or else the ids themselves.
Bags read_bags(DocumentsSource& source, std::optional<LabelsView> model_vocabulary,
               const Notes& notes);

}  // namespace topick
