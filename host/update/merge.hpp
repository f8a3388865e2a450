#pragma once

#include "topick/model.hpp"
#include "topick/notes.hpp"

namespace topick {

struct Merged {
  Dataset data;
  /// The share of the likes, ratings or documents that is new or changed, whichever is largest.
  double new_share = 0;
};

/// The model's training data with `added` merged in. Old users, liked items, documents and words
/// keep their places. `added` must be well formed, and of kinds that the model has.
Merged merge(const Model& model, const Dataset& added, const Notes& notes);

}  // namespace topick
