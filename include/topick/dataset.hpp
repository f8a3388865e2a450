#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "topick/labels.hpp"
#include "topick/sparse.hpp"

namespace topick {

enum class Segmentation {
  kWords,       ///< at Unicode's word boundaries, and by ICU's dictionaries where a script has none
  kCharacters,  ///< likewise, but each Chinese character is a word
  kSpaces,      ///< only at white space: the text is already split
};

/// What becomes of "Tom Hanks": one word, two, or none.
enum class NameRule { kJoin, kSplit, kDrop };

/// Which neighbours become one word. Learned from a corpus.
struct Joins {
  std::vector<std::string> first_names;           ///< words that usually open a capitalised name
  std::vector<std::vector<std::string>> phrases;  ///< for each pass, its pairs as "left right"

  bool operator==(const Joins&) const = default;
};

/// How text becomes words. A model remembers these, and reads new text the same way.
struct TextSettings {
  /// Words to drop. Unset: the built-in list. A Corpus holds the list that was used, and the
  /// words that were too common.
  std::optional<std::vector<std::string>> stop_words;
  /// Drop words found in fewer documents. Unset: chosen from the corpus, and 1 for bags of words,
  /// whose maker has already chosen. A Corpus holds the value that was used.
  std::optional<std::int32_t> min_documents;
  /// Drop words found in a larger share of the documents. Unset: as for `min_documents`.
  std::optional<double> max_document_share;
  /// Keep at most this many words, those in the most documents; 0 keeps all.
  std::int32_t max_words = 0;
  /// Keep tokens that have no letter, such as 1984.
  bool keep_numbers = false;

  Segmentation segmentation = Segmentation::kWords;
  /// Words that are never cut, such as 云计算, C++ or New York.
  std::vector<std::string> dictionary;
  /// Snowball's languages. Words with one stem count as the commonest of them.
  std::vector<std::string> stemmers;
  /// Unset: split.
  std::optional<NameRule> names;
  /// Join neighbours whose normalised mutual information, at most 1, reaches this. Unset: none.
  std::optional<double> phrase_threshold;
  /// Unset: learn them. A Corpus holds those that were used.
  std::optional<Joins> joins;

  bool operator==(const TextSettings&) const = default;
};

/// Documents as bags of words, in the order of their file.
struct Corpus {
  Labels ids;
  Labels titles;  ///< one for each document, or none
  Labels vocabulary;
  SparseRows bags;  ///< documents x words; values are whole counts, at most 2^24
  TextSettings text;
  bool numbered_documents = false;  ///< the source had no ids, so they are positions from 0
  bool numbered_words = false;      ///< likewise for words: LDA-C without a vocabulary
  Labels labels;  ///< a class for each document, such as its folder's name, or none
};

/// Who likes what. Every user and every item has at least one like.
struct Likes {
  Labels users;
  Labels items;
  SparseRows by_user;  ///< users x items; values are positive weights, 1 unless given
};

/// Who gave what which rating. Every user and every item has at least one.
struct Ratings {
  Labels users;
  Labels items;
  SparseRows by_user;  ///< users x items; values are finite, on any scale
};

/// What to call items when results are shown.
struct Titles {
  Labels ids;
  Labels titles;
};

/// Which kinds of data there are.
struct Inputs {
  bool documents = false;
  bool likes = false;
  bool ratings = false;

  bool operator==(const Inputs&) const = default;
};

/// Everything that a model is trained on. A document describes the item that has its id.
struct Dataset {
  std::optional<Corpus> documents;
  std::optional<Likes> likes;
  std::optional<Ratings> ratings;
  Titles titles;  ///< for items and documents that `documents` gives none

  Inputs inputs() const { return {documents.has_value(), likes.has_value(), ratings.has_value()}; }
};

}  // namespace topick
