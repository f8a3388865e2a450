// Readers. Each takes a plain or compressed file, `-` for standard input, or a path that leads into
// a tar or zip archive, and throws InputError with file, line and cause.
#pragma once

#include <concepts>
#include <filesystem>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "topick/dataset.hpp"
#include "topick/notes.hpp"

namespace topick {

enum class LikesFormat {
  kDetect,
  kTable,         ///< also MovieLens and LIBMF
  kLists,         ///< `user item item ...`
  kCountedLists,  ///< the ctr program's `count item item ...`
  kMatrix,        ///< Matrix Market, UCI's docword or SciPy's npz
};

enum class DocumentsFormat {
  kDetect,
  kTable,
  kLines,
  kLdaC,
  kCountedLists,  ///< LDA-C in which a count of 1 may be left out
  kSvmLight,
  kSvmLightFromZero,
  kMatrix,  ///< Matrix Market, UCI's docword or SciPy's npz
  kMallet,  ///< `name label text`
  kGibbsLda,
  kConllU,
  kFolder,  ///< or an archive; a document a file
};

struct LikesFile {
  std::filesystem::path path;
  LikesFormat format = LikesFormat::kDetect;
  std::string encoding;  ///< a name that ICU knows; UTF-8 if empty. A byte-order mark overrides it
  /// Of users, items and, if given, values and times: names, or positions from 1.
  std::vector<std::string> columns;
  bool transposed = false;  ///< the file has items where users are expected
};

/// Ratings and pairs are read as likes are. A path alone will do.
struct PairsFile : LikesFile {
  PairsFile(LikesFile file) : LikesFile(std::move(file)) {}
  PairsFile(const std::convertible_to<std::filesystem::path> auto& name) : LikesFile{name} {}
};

struct DocumentsFile {
  std::filesystem::path path;
  std::filesystem::path vocabulary;  ///< for bags: a word a line; without it words are numbers
  DocumentsFormat format = DocumentsFormat::kDetect;
  std::string id_column;                  ///< a name, a position from 1, or "none" to number rows
  std::vector<std::string> text_columns;  ///< names or positions
  std::string encoding;                   ///< as for likes; also of the vocabulary
  bool transposed = false;                ///< the file is a matrix of words x documents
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
Ratings read_ratings(const PairsFile& file, const Notes& notes = ignore_notes);
Timed<Ratings> read_timed_ratings(const PairsFile& file, const Notes& notes = ignore_notes);

Pairs read_pairs(const PairsFile& file, const Notes& notes = ignore_notes);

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

/// Reads text without cutting it into words. Bags of words have none, and come as they are.
std::variant<Texts, Corpus> read_documents_as_given(const DocumentsFile& file,
                                                    const Notes& notes = ignore_notes);

/// Reads only the ids and titles of a table of items.
Titles read_titles(const DocumentsFile& file, const Notes& notes = ignore_notes);

/// Reads item ids, one a line, with or without the header `item`.
Labels read_item_ids(const std::filesystem::path& path, const std::string& encoding = {});

/// Reads stop words, one a line.
std::vector<std::string> read_words(const std::filesystem::path& path,
                                    const std::string& encoding = {});

}  // namespace topick
