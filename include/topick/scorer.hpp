#pragma once

#include "topick/model.hpp"

namespace topick {

/// A model's recommender: an item's score for a user is the inner product of their vectors.
struct Scorer {
  static bool offered_by(const Model& model);
  /// Throws InputError for a model that cannot recommend.
  explicit Scorer(Model source);

  Model model;
  LabelsView users;
  LabelsView items;
  LabelsView item_titles;  ///< one for each item, or none
  MatrixView user_vectors;
  MatrixView item_vectors;
  SparseView likes;  ///< users x the leading items; the rest had no likes in training
};

}  // namespace topick
