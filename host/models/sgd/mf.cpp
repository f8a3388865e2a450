// Probabilistic and biased matrix factorization (Salakhutdinov and Mnih 2008; Koren et al. 2009).
#include <numeric>

#include "core/parallel_sum.hpp"
#include "models/common.hpp"
#include "models/sgd/sgd_trainer.hpp"
#include "topick/error.hpp"

namespace topick {
namespace {

/// A row's factors weigh lambda * factor_weight(its ratings) in the whole objective.
float factor_weight(float degree) { return std::sqrt(degree + 10); }
constexpr float kBiasWeight = 3;

/// Without biases, non-negative factors must make up the whole rating, as in NMF.
RatingScale scale_of(std::span<const float> ratings, const Options& options) {
  const bool centred = !options.flag("no-biases") || !options.flag("non-negative");
  if (!centred && std::ranges::min(ratings) < 0)
    throw InputError("--non-negative with --no-biases cannot fit ratings below 0; drop one");
  const auto count = static_cast<double>(ratings.size());
  const auto sum_of = [&](auto term) {
    return parallel_sum(std::ssize(ratings), 1 << 16, [&](std::int64_t first, std::int64_t last) {
      return std::transform_reduce(ratings.begin() + first, ratings.begin() + last, 0.0,
                                   std::plus(), term);
    });
  };
  const double mean = centred ? sum_of([](double rating) { return rating; }) / count : 0;
  const double squares = sum_of([=](double rating) { return (rating - mean) * (rating - mean); });
  // The floors are for ratings that are all the same.
  const double spread = std::max({std::sqrt(squares / count), 1e-7 * std::abs(mean), 1e-30});
  return {static_cast<float>(mean), static_cast<float>(spread)};
}

class Mf final : public SgdModel {
 public:
  Mf(const Ratings& ratings, const Options& options)
      : ratings_(ratings),
        scale_(scale_of(ratings.by_user.values, options)),
        biased_(!options.flag("no-biases")) {}

  Traits traits() const override {
    return {.loss = SgdLoss::kSquared,
            .name = "mf",
            .unit = "ratings",
            .quality_name = "-RMSE",
            .usual_lambda = 0.7,
            .lambda_ratio = 1.4,
            .usual_sweeps = 40,
            .most_sweeps = 100,
            .most_probed = 200'000,
            .start_length = 0.04F,
            .rate = 0.06F,
            .bias_rate = biased_ ? 0.015F : 0,
            .halving_sweeps = 8,
            .scale = scale_};
  }
  SparseView entries() const override { return ratings_.by_user; }
  LabelsView items() const override { return ratings_.items; }

  /// As under AdaGrad, a row that moves often takes shorter steps. The pace is 1 at 100 ratings.
  SgdRow row_for(float degree) const override {
    return {.pace = std::sqrt(120 / (std::min(degree, SgdSolver::kMostItemUpdates) + 20)),
            .penalty = factor_weight(degree) / degree,
            .bias_penalty = kBiasWeight / degree};
  }

  Probes probes_for(SparseView sample) const override {
    Probes probes{{}, {sample.values.begin(), sample.values.end()}};
    for (std::int32_t user = 0; user < sample.rows(); ++user) {
      for (const std::int32_t item : sample.indices_of(user)) probes.pairs.push_back({user, item});
    }
    return probes;
  }

  double quality(const Probes& probes, std::span<const float> scores) const override {
    double misses = 0, misses_of_mean = 0;
    for (std::size_t i = 0; i < scores.size(); ++i) {
      const double value = probes.values[i];
      misses += (value - scores[i]) * (value - scores[i]);
      misses_of_mean += value * value;
    }
    const auto count = static_cast<double>(scores.size());
    if (misses > 4 * std::max(misses_of_mean, count)) return NAN;
    return -scale_.scale * std::sqrt(misses / count);
  }

 private:
  const Ratings& ratings_;
  RatingScale scale_;
  bool biased_;
};

std::unique_ptr<Trainer> make_trainer(const TrainingContext& context, Options& options) {
  return make_sgd_trainer(std::make_unique<Mf>(*context.data.ratings, options), context, options);
}

/// Minimises |residuals - features' x|^2 + sum of weights * x^2, with x at or above `least`, a
/// coordinate at a time. `features` has a row for each coordinate.
std::vector<float> fit_ridge(MatrixView features, std::vector<float> residuals,
                             std::span<const float> weights, std::span<const float> least) {
  constexpr int kMostPasses = 500;
  constexpr double kTolerance = 1e-5;
  const auto dot = [](std::span<const float> a, std::span<const float> b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  std::vector<float> x(features.rows);
  std::vector<double> curvatures(x.size());
  for (std::size_t k = 0; k < x.size(); ++k)
    curvatures[k] = dot(features[k], features[k]) + weights[k];
  double largest = INFINITY;
  for (int pass = 0; pass < kMostPasses && largest > kTolerance; ++pass) {
    largest = 0;
    for (std::size_t k = 0; k < x.size(); ++k) {
      if (curvatures[k] == 0) continue;
      const double slope = dot(features[k], residuals) - weights[k] * x[k];
      const float change = std::max(static_cast<float>(slope / curvatures[k]), least[k] - x[k]);
      x[k] += change;
      for (std::size_t i = 0; i < residuals.size(); ++i) residuals[i] -= change * features[k][i];
      largest = std::max<double>(largest, std::abs(change));
    }
  }
  return x;
}

/// The optimum of the training objective for each user, whose bias is one more coordinate.
Matrix vectors_of_new_users(const Model& model, MatrixView items, SparseView ratings,
                            Backend& /*backend*/) {
  const RatingScale unit = rating_scale_of(model);
  const std::int64_t rank = items.columns - kBiasColumns;
  const auto lambda = static_cast<float>(model.options().real("lambda"));
  const float bias_feature = model.options().flag("no-biases") ? 0 : 1;
  std::vector<float> least(rank, model.options().flag("non-negative") ? 0 : -INFINITY);
  least.push_back(-INFINITY);

  SgdSide users{Matrix(ratings.rows(), rank), std::vector<SgdRow>(ratings.rows())};
  parallel_for(ratings.rows(), [&](std::int32_t user) {
    Matrix features(rank + 1, ratings.length(user), bias_feature);
    std::vector<float> residuals(features.columns);
    for (std::int64_t i = 0; i < features.columns; ++i) {
      const std::span<const float> item = items[ratings.indices_of(user)[i]];
      for (std::int64_t k = 0; k < rank; ++k) features[k][i] = item[k];
      residuals[i] = unit.standardized(ratings.values_of(user)[i]) - bias_in_item(item);
    }
    std::vector<float> weights(rank, lambda * factor_weight(static_cast<float>(features.columns)));
    weights.push_back(kBiasWeight);
    const std::vector<float> x = fit_ridge(features, std::move(residuals), weights, least);
    std::copy_n(x.begin(), rank, users.factors[user].begin());
    users.rows[user].bias = x.back();
  });
  return user_vectors_of(users, unit);
}

}  // namespace

ModelSpec mf_spec() {
  std::vector<OptionSpec> options = sgd_options();
  options.push_back(flag_option("no-biases", "Leave out the users' and items' biases: plain PMF"));
  return {{"mf", "Predicts ratings, by matrix factorization", {{.ratings = true}}, options},
          make_trainer,
          nullptr,
          vectors_of_new_users};
}

}  // namespace topick
