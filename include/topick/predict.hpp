#pragma once

#include <cstdint>
#include <vector>

#include "topick/model.hpp"

namespace topick {

/// Which side of a pair the model has never seen. Any but kNothing makes the score a fallback.
enum class Unknown : std::uint8_t { kNothing, kUser, kItem, kBoth };

struct Prediction {
  float score;
  Unknown unknown;
};

/// Scores each pair of `users[i]` and `items[i]`, with any model that can recommend.
///
/// A model of ratings stays within the range that it was trained on, and falls back to the mean
/// rating plus the known side's bias. A model of likes falls back to a typical user's score for
/// the item, or for a typical item.
std::vector<Prediction> predict(const Model& model, LabelsView users, LabelsView items);

}  // namespace topick
