// Biases ride in two last columns of the vectors, so that a product alone gives the score:
//   user (scale * factors, scale, mean + scale * bias)  .  item (factors, bias, 1).
#pragma once

#include <algorithm>

#include "backend/sgd.hpp"
#include "core/pages.hpp"

namespace topick {

inline constexpr std::int64_t kBiasColumns = 2;

/// A rating is `mean + scale * score`.
struct RatingScale {
  float mean = 0;
  float scale = 1;

  float standardized(float rating) const {
    return static_cast<float>((double{rating} - mean) / scale);
  }
};

inline Matrix user_vectors_of(const SgdSide& users, RatingScale unit) {
  const std::int64_t rank = users.factors.columns;
  Matrix vectors = large_matrix(users.factors.rows, rank + kBiasColumns);
  parallel_runs(vectors.rows, 1024, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t user = first; user < last; ++user) {
      for (std::int64_t k = 0; k < rank; ++k)
        vectors[user][k] = unit.scale * users.factors[user][k];
      vectors[user][rank] = unit.scale;
      vectors[user].back() = unit.mean + unit.scale * users.rows[user].bias;
    }
  });
  return vectors;
}

inline Matrix item_vectors_of(const SgdSide& items) {
  const std::int64_t rank = items.factors.columns;
  Matrix vectors(items.factors.rows, rank + kBiasColumns, 1);
  for (std::int64_t item = 0; item < vectors.rows; ++item) {
    std::ranges::copy(items.factors[item], vectors[item].begin());
    vectors[item][rank] = items.rows[item].bias;
  }
  return vectors;
}

inline std::span<const float> factors_in(std::span<const float> vector) {
  return vector.first(vector.size() - kBiasColumns);
}

inline float bias_in_item(std::span<const float> vector) {
  return vector[vector.size() - kBiasColumns];
}

}  // namespace topick
