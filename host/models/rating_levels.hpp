// What CTR takes out of ratings before it factors them, and puts back afterwards:
//   rating = mean + b_i + b_j + spread u_i . v_j.
// The residuals have unit variance, so one set of penalties suits every scale. The Scorer's vectors
// are (spread u, mean + b_i, 1) and (v, 1, b_j).
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/tensor_names.hpp"
#include "models/implicit_factors.hpp"
#include "models/sgd/biases.hpp"

namespace topick {

class RatingLevels {
 public:
  static constexpr std::int64_t kColumns = 2;

  explicit RatingLevels(SparseView ratings) : biases_(fit_biases(ratings, kUserPenalty)) {
    double squares = 0;
    for (const double residual : residuals(ratings).values) squares += residual * residual;
    if (squares > 0) spread_ = std::sqrt(squares / ratings.entries());
  }

  SparseRows residuals(SparseView ratings) const {
    SparseRows result = copy_of(ratings);
    for (std::int32_t user = 0; user < result.rows(); ++user) {
      for (std::int64_t i = result.offsets[user]; i < result.offsets[user + 1]; ++i) {
        result.values[i] -= biases_.mean + biases_.users[user] + biases_.items[result.indices[i]];
        result.values[i] /= spread_;
      }
    }
    return result;
  }

  Matrix user_vectors(MatrixView factors) const {
    return widened(factors, spread_, [&](std::int64_t user) {
      return std::pair(biases_.mean + biases_.users[user], 1.0F);
    });
  }

  /// `factors` has the rated items, and then the proportions of the others.
  Matrix item_vectors(MatrixView factors) const {
    return widened(factors, 1, [&](std::int64_t item) {
      const bool rated = item < std::ssize(biases_.items);
      return std::pair(1.0F, rated ? biases_.items[item] : guessed_bias(factors[item]));
    });
  }

  /// Regresses the rated items' biases on their proportions, to guess those of unrated items.
  void fit_topic_biases(MatrixView theta, SparseView ratings, Backend& backend) {
    SparseRows targets{ratings.columns};
    for (std::int32_t item = 0; item < ratings.columns; ++item)
      targets.add(item, biases_.items[item] / spread_);
    targets.end_row();
    const DeviceMatrix solved = backend.zeros(1, theta.columns);
    backend.solve_rows(
        *backend.upload(std::move(targets)), backend.upload(theta.slice(0, ratings.columns)), {},
        {.background = 1, .lambda = kTopicPenalty, .steps = 2, .confidence = 1}, solved);
    topic_biases_ = backend.download(solved).values;
    for (float& bias : topic_biases_) bias *= spread_;

    // Most items are obscure and rated low, but most ratings go to the others. Proportions sum to
    // 1, so this shift makes the guess right for the average rating.
    std::vector<float> misses = biases_.items;
    for (std::int32_t item = 0; item < ratings.columns; ++item)
      misses[item] -= guessed_bias(theta[item]);
    double sum = 0;
    for (const std::int32_t item : ratings.indices) sum += misses[item];
    for (float& bias : topic_biases_) bias += sum / ratings.entries();
  }

  void put(ModelParts& parts) const {
    parts.put(kScale, std::vector{biases_.mean, spread_});
    parts.put(kTopicBiases, topic_biases_);
  }

  static Matrix vectors_of_new_items(const Model& model, MatrixView theta) {
    return RatingLevels(model, theta.columns).item_vectors(theta);
  }

  static Matrix vectors_of_new_users(const Model& model, MatrixView items, SparseView ratings,
                                     Backend& backend) {
    RatingLevels levels(model, items.columns - kColumns);
    Biases& biases = levels.biases_;
    for (std::int64_t item = 0; item < items.rows; ++item)
      biases.items.push_back(items[item].back());
    for (std::int32_t user = 0; user < ratings.rows(); ++user) {
      double sum = 0;
      for (std::int64_t i = ratings.offsets[user]; i < ratings.offsets[user + 1]; ++i)
        sum += ratings.values[i] - biases.mean - biases.items[ratings.indices[i]];
      biases.users.push_back(sum / (ratings.length(user) + kUserPenalty));
    }
    Matrix factors(items.rows, items.columns - kColumns);
    for (std::int64_t item = 0; item < items.rows; ++item)
      std::ranges::copy(items[item].first(factors.columns), factors[item].begin());
    return levels.user_vectors(solve_new_users(model, factors, levels.residuals(ratings), backend));
  }

 private:
  static constexpr auto kScale = "rating_scale";
  static constexpr auto kTopicBiases = "topic_biases";
  static constexpr float kUserPenalty = 5;
  static constexpr float kTopicPenalty = 0.1F;

  /// Has no users and no rated items.
  RatingLevels(const Model& model, std::int64_t topics) {
    const std::span<const float> scale = model.vector(kScale);
    const std::span<const float> topic_biases = model.vector(kTopicBiases);
    tensor::require(scale.size() == 2 && scale[1] > 0, kScale);
    tensor::require(std::ssize(topic_biases) == topics, kTopicBiases);
    biases_.mean = scale[0];
    spread_ = scale[1];
    topic_biases_.assign(topic_biases.begin(), topic_biases.end());
  }

  float guessed_bias(std::span<const float> theta) const {
    return std::inner_product(theta.begin(), theta.end(), topic_biases_.begin(), 0.0F);
  }

  /// Scales each row, and adds the pair `last_two(row)` to it.
  template <class LastTwo>
  static Matrix widened(MatrixView factors, float scale, LastTwo last_two) {
    Matrix vectors(factors.rows, factors.columns + kColumns);
    for (std::int64_t row = 0; row < factors.rows; ++row) {
      const auto rest =
          std::ranges::transform(factors[row], vectors[row].begin(), [&](float value) {
            return scale * value;
          }).out;
      std::tie(rest[0], rest[1]) = last_two(row);
    }
    return vectors;
  }

  Biases biases_;
  float spread_ = 1;
  std::vector<float> topic_biases_;
};

}  // namespace topick
