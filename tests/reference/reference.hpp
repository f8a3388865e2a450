// Oracles: the models' definitions in float64, as plainly as they can be written. They share no
// code with the backends.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "topick/matrix.hpp"
#include "topick/sparse.hpp"

namespace topick::reference {

using Vector = std::vector<double>;

/// An assignment of topics to a corpus's tokens, counted from scratch.
struct LdaState {
  LdaState(SparseView bags, std::span<const std::uint16_t> assigned, std::int32_t topic_count);

  /// p(topic of the token | all other topics). A sampler that is wrong would not exclude.
  Vector conditional(std::size_t token, std::span<const float> alpha, double beta,
                     bool excludes = true) const;
  /// ln p(words, topics), as a product of each token's probability given the earlier ones.
  double log_joint(std::span<const float> alpha, double beta) const;

  std::vector<std::int32_t> documents, words, topics;  ///< of each token
  std::vector<std::map<std::int32_t, std::int32_t>> by_document, by_word;
  std::vector<std::int64_t> totals;
};

double dot(std::span<const float> a, std::span<const float> b);

/// The minimiser of Ridge's objective for one row, by elimination. `prior` may be empty.
Vector ridge_solution(SparseView confidences, std::int32_t row, MatrixView fixed,
                      std::span<const float> prior, double background, double lambda);

/// sum over all pairs of c (r - u . v)^2.
double weighted_misfit(SparseView likes, MatrixView users, MatrixView items, double confidence,
                       double background);

/// One row of Backend::expected_counts.
Vector expected_counts(SparseView entries, std::int32_t row, MatrixView own, MatrixView other);

/// The n best of the items outside `excluded`, by exhaustive sorting.
std::vector<std::int32_t> best_items(std::span<const float> query, MatrixView items,
                                     std::span<const std::int32_t> excluded, std::size_t n);

/// |actual - exact| / |exact|, or the plain distance if `exact` is zero.
double relative_error(std::span<const float> actual, const Vector& exact);

}  // namespace topick::reference
