// Seeded data with the shape of well-known sets. The number of threads does not change it.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "topick/dataset.hpp"

namespace topick::bench {

struct CorpusShape {
  int documents, words;
  double mean_length, repeat_probability;
};

struct LikesShape {
  int users, items;
  double mean_degree;
  int least_degree;
  double popularity_shift, popularity_exponent;  ///< an item's weight is (place + shift)^-exponent
  int tastes;                                    ///< each item has one, each user three
  double taste_share;                            ///< of a user's likes, those that follow a taste
};

const std::map<std::string, CorpusShape>& corpus_shapes();
const std::map<std::string, LikesShape>& likes_shapes();

/// A Zipf vocabulary, log-normal lengths, sparse planted topics, and words that repeat.
/// `scale` multiplies the number of documents.
Corpus synthetic_corpus(const CorpusShape& shape, double scale);

/// Power-law degrees on both sides, and planted tastes. `scale` multiplies the number of users.
Likes synthetic_likes(const LikesShape& shape, double scale);

/// Ratings of 1 to 5 for the likes' pairs: planted factors and noise.
Ratings synthetic_ratings(const Likes& likes);

/// For other programs: documents as docs.ldac, and likes, with their made-up ratings, as
/// ratings.csv. Words, users and items are given by their positions.
void write_synthetic(const Dataset& data, const std::filesystem::path& folder);

}  // namespace topick::bench
