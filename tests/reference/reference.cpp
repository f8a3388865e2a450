#include "reference/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace topick::reference {
namespace {

void add_scaled(double* out, double scale, const double* in, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i) out[i] += scale * in[i];
}

/// Gaussian elimination of a symmetric system, from its lower triangle.
Vector solve(std::vector<Vector> lower, Vector x) {
  for (std::size_t pivot = x.size(); pivot-- > 0;) {
    for (std::size_t i = 0; i < pivot; ++i) {
      const double ratio = lower[pivot][i] / lower[pivot][pivot];
      x[i] -= ratio * x[pivot];
      if (ratio != 0) add_scaled(lower[i].data(), -ratio, lower[pivot].data(), i + 1);
    }
  }
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) x[i] -= lower[i][j] * x[j];
    x[i] /= lower[i][i];
  }
  return x;
}

double value_at(SparseView matrix, std::int32_t row, std::int32_t column, double otherwise) {
  const auto columns = matrix.indices_of(row);
  const auto found = std::ranges::lower_bound(columns, column);
  return found != columns.end() && *found == column ? matrix.values_of(row)[found - columns.begin()]
                                                    : otherwise;
}

}  // namespace

LdaState::LdaState(SparseView bags, std::span<const std::uint16_t> assigned,
                   std::int32_t topic_count)
    : topics(assigned.begin(), assigned.end()),
      by_document(bags.rows()),
      by_word(bags.columns),
      totals(topic_count) {
  for (std::int32_t d = 0; d < bags.rows(); ++d) {
    for (std::int64_t i = 0; i < bags.length(d); ++i) {
      const auto repeats = static_cast<std::size_t>(bags.values_of(d)[i]);
      documents.insert(documents.end(), repeats, d);
      words.insert(words.end(), repeats, bags.indices_of(d)[i]);
    }
  }
  for (std::size_t token = 0; token < words.size(); ++token) {
    ++totals.at(topics.at(token));
    ++by_document[documents[token]][topics[token]];
    ++by_word[words[token]][topics[token]];
  }
}

Vector LdaState::conditional(std::size_t token, std::span<const float> alpha, double beta,
                             bool excludes) const {
  Vector in_document(alpha.begin(), alpha.end());
  Vector in_word(alpha.size(), beta);
  for (const auto& [k, count] : by_document[documents[token]]) in_document[k] += count;
  for (const auto& [k, count] : by_word[words[token]]) in_word[k] += count;
  double sum = 0;
  for (std::size_t k = 0; k < alpha.size(); ++k) {
    const double own = excludes && k == topics[token] ? 1 : 0;
    sum += in_word[k] =
        (in_document[k] - own) * (in_word[k] - own) / (totals[k] - own + beta * by_word.size());
  }
  for (double& p : in_word) p /= sum;
  return in_word;
}

double LdaState::log_joint(std::span<const float> alpha, double beta) const {
  const double alpha_sum = std::accumulate(alpha.begin(), alpha.end(), 0.0);
  std::map<std::pair<std::int32_t, std::int32_t>, double> in_document;
  std::map<std::pair<std::int32_t, std::int32_t>, double> in_word;
  Vector lengths(by_document.size());
  Vector sizes(totals.size());
  double sum = 0;
  for (std::size_t token = 0; token < words.size(); ++token) {
    const std::int32_t k = topics[token];
    sum += std::log((in_document[{documents[token], k}]++ + alpha[k]) /
                    (lengths[documents[token]]++ + alpha_sum));
    sum += std::log((in_word[{words[token], k}]++ + beta) / (sizes[k]++ + beta * by_word.size()));
  }
  return sum;
}

double dot(std::span<const float> a, std::span<const float> b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += static_cast<double>(a[i]) * b[i];
  return sum;
}

Vector ridge_solution(SparseView confidences, std::int32_t row, MatrixView fixed,
                      std::span<const float> prior, double background, double lambda) {
  const std::size_t rank = fixed.columns;
  std::vector<Vector> system(rank, Vector(rank));
  Vector target(rank);
  for (std::size_t i = 0; i < rank; ++i) {
    system[i][i] = lambda;
    if (!prior.empty()) target[i] = lambda * prior[i];
  }
  for (std::int32_t j = 0; j < fixed.rows; ++j) {
    const Vector y(fixed[j].begin(), fixed[j].end());
    const double weight = value_at(confidences, row, j, background);
    for (std::size_t i = 0; i < rank; ++i)
      add_scaled(system[i].data(), weight * y[i], y.data(), i + 1);
    add_scaled(target.data(), value_at(confidences, row, j, 0), y.data(), rank);
  }
  return solve(std::move(system), std::move(target));
}

double weighted_misfit(SparseView likes, MatrixView users, MatrixView items, double confidence,
                       double background) {
  double sum = 0;
  for (std::int32_t u = 0; u < likes.rows(); ++u) {
    for (std::int32_t i = 0; i < likes.columns; ++i) {
      const double score = dot(users[u], items[i]);
      sum += value_at(likes, u, i, 0) > 0 ? confidence * (1 - score) * (1 - score)
                                          : background * score * score;
    }
  }
  return sum;
}

Vector expected_counts(SparseView entries, std::int32_t row, MatrixView own, MatrixView other) {
  Vector counts(own.columns);
  for (std::int64_t j = 0; j < entries.length(row); ++j) {
    const auto partner = other[entries.indices_of(row)[j]];
    const double share = entries.values_of(row)[j] / dot(own[row], partner);
    for (std::size_t k = 0; k < counts.size(); ++k) counts[k] += share * own[row][k] * partner[k];
  }
  return counts;
}

std::vector<std::int32_t> best_items(std::span<const float> query, MatrixView items,
                                     std::span<const std::int32_t> excluded, std::size_t n) {
  std::vector<std::pair<double, std::int32_t>> ranked;
  for (std::int32_t item = 0; item < items.rows; ++item) {
    if (!std::ranges::binary_search(excluded, item))
      ranked.emplace_back(-dot(query, items[item]), item);
  }
  std::ranges::sort(ranked);
  std::vector<std::int32_t> best(std::min(n, ranked.size()));
  for (std::size_t i = 0; i < best.size(); ++i) best[i] = ranked[i].second;
  return best;
}

double relative_error(std::span<const float> actual, const Vector& exact) {
  double error = 0;
  double norm = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    error += (actual[i] - exact[i]) * (actual[i] - exact[i]);
    norm += exact[i] * exact[i];
  }
  return std::sqrt(norm > 0 ? error / norm : error);
}

}  // namespace topick::reference
