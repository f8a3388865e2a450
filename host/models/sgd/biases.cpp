#include "models/sgd/biases.hpp"

#include <numeric>

#include "core/parallel.hpp"

namespace topick {

void solve_biases(SparseView ratings, float mean, std::span<const float> others, float lambda,
                  std::span<float> biases) {
  parallel_runs(ratings.rows(), 256, [&](std::int32_t first, std::int32_t last) {
    for (std::int32_t row = first; row < last; ++row) {
      if (ratings.length(row) == 0) continue;
      double sum = 0;
      for (std::int64_t at = ratings.offsets[row]; at < ratings.offsets[row + 1]; ++at)
        sum += double{ratings.values[at]} - mean - others[ratings.indices[at]];
      biases[row] = static_cast<float>(sum / (static_cast<double>(ratings.length(row)) + lambda));
    }
  });
}

Biases fit_biases(SparseView ratings, float lambda_user, float lambda_item, int rounds) {
  Biases biases{0, std::vector<float>(ratings.rows()), std::vector<float>(ratings.columns)};
  const auto values = ratings.values.subspan(ratings.offsets.front(), ratings.entries());
  if (values.empty()) return biases;
  biases.mean = static_cast<float>(std::accumulate(values.begin(), values.end(), 0.0) /
                                   static_cast<double>(values.size()));
  const SparseRows by_item = transposed(ratings);
  for (int round = 0; round < rounds; ++round) {
    solve_biases(by_item, biases.mean, biases.users, lambda_item, biases.items);
    solve_biases(ratings, biases.mean, biases.items, lambda_user, biases.users);
  }
  return biases;
}

}  // namespace topick
