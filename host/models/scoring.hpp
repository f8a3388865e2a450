#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "topick/error.hpp"
#include "topick/matrix.hpp"
#include "topick/sparse.hpp"

namespace topick {

/// For every score that reaches a result.
inline float finite_score(float score) {
  if (!std::isfinite(score)) throw Error("a score overflows: the model is unusable");
  return score;
}

/// A batch of users to score for.
struct Queries {
  SparseView likes;                     ///< of all the items, new ones too
  std::span<const std::int32_t> users;  ///< positions in the model, or -1 for new users
  MatrixView vectors;                   ///< a row for each, if the model has vectors

  Queries slice(std::int32_t first, std::int32_t count) const {
    return {likes.slice(first, count), users.subspan(first, count), vectors.slice(first, count)};
  }
};

/// The scores of a model that is more, or other, than an inner product.
class Scoring {
 public:
  /// The most queries in a call.
  static constexpr std::int32_t kBatch = 16;

  virtual ~Scoring() = default;

  /// A row for each query, with a score for each item. Runs on one thread, and on many at once.
  virtual Matrix score(const Queries& queries) const = 0;
};

}  // namespace topick
