// Readers. Each takes a plain or compressed file, and throws InputError with file, line and cause.
#pragma once

#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "topick/dataset.hpp"
#include "topick/notes.hpp"

namespace topick {

enum class LikesFormat { kDetect, kTable, kLists };
enum class DocumentsFormat { kDetect, kTable, kLines, kLdaC };

struct LikesFile {
  std::filesystem::path path;
  LikesFormat format = LikesFormat::kDetect;
};

struct DocumentsFile {
  std::filesystem::path path;
  std::filesystem::path vocabulary;  ///< for LDA-C: a word a line; without it words are numbers
  DocumentsFormat format = DocumentsFormat::kDetect;
  std::string id_column;                  ///< a name, or a position from 1
  std::vector<std::string> text_columns;  ///< likewise
};

/// Likes or ratings, and when each was given.
template <class Data>
struct Timed {
  Data data;
  Labels times;  ///< as typed, one for each entry of `data.by_user`; none if the file has none
};

/// The user and the item of each row of a table, in its order and with its repeats.
struct Pairs {
  Labels users;
  Labels items;
};

struct Texts {
  Labels ids;
  Labels texts;
};

Likes read_likes(const LikesFile& file, const Notes& notes = ignore_notes);
Timed<Likes> read_timed_likes(const LikesFile& file, const Notes& notes = ignore_notes);

/// A repeated pair keeps its last rating.
Ratings read_ratings(const std::filesystem::path& path, const Notes& notes = ignore_notes);
Timed<Ratings> read_timed_ratings(const std::filesystem::path& path,
                                  const Notes& notes = ignore_notes);

Pairs read_pairs(const std::filesystem::path& path, const Notes& notes = ignore_notes);

/// Reads documents to train on, and chooses their vocabulary.
Corpus read_documents(const DocumentsFile& file, const TextSettings& text = {},
                      const Notes& notes = ignore_notes);

/// Reads documents for a trained model: bags index `vocabulary`, and other words are counted in
/// a note. The result's own vocabulary is left empty.
Corpus read_new_documents(const DocumentsFile& file, LabelsView vocabulary,
                          const TextSettings& text, const Notes& notes = ignore_notes);

/// As the two above, for texts in memory. Ids are positions from 0.
Corpus make_corpus(LabelsView texts, const TextSettings& text = {},
                   const Notes& notes = ignore_notes);
Corpus make_new_corpus(LabelsView texts, LabelsView vocabulary, const TextSettings& text,
                       const Notes& notes = ignore_notes);

/// Reads text without cutting it into words. LDA-C has none, and comes as bags.
std::variant<Texts, Corpus> read_documents_as_given(const DocumentsFile& file,
                                                    const Notes& notes = ignore_notes);

/// Reads only the ids and titles of a table of items.
Titles read_titles(const DocumentsFile& file, const Notes& notes = ignore_notes);

/// Reads item ids, one a line, with or without the header `item`.
Labels read_item_ids(const std::filesystem::path& path);

/// Reads stop words, one a line.
std::vector<std::string> read_words(const std::filesystem::path& path);

}  // namespace topick
