#pragma once

#include "topick/model.hpp"

namespace topick {

/// A model's users and items, and the vectors whose inner product is an item's score for a user.
struct Scorer {
  static bool offered_by(const Model& model);
  /// Throws InputError for a model that cannot recommend.
  explicit Scorer(Model source);

  /// Neighbourhood models have none: only a Recommender can give their scores.
  bool has_vectors() const { return item_vectors.columns > 0; }

  Model model;
  LabelsView users;
  LabelsView items;
  LabelsView item_titles;  ///< one for each item, or none
  MatrixView user_vectors;
  MatrixView item_vectors;
  /// Users x the leading items; the rest were not liked in training. In a model of ratings, these
  /// are the ratings.
  SparseView likes;
  bool of_ratings;
};

}  // namespace topick
