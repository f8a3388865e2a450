#include "models/implicit_factors.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/ones.hpp"
#include "core/pages.hpp"
#include "core/tensor_names.hpp"
#include "models/common.hpp"
#include "topick/error.hpp"
#include "topick/scorer.hpp"

namespace topick {
namespace {

constexpr int kStepsToConverge = 200;
constexpr double kLeastLambda = 1e-6;
constexpr double kMostLambda = 1e6;

/// The background at which all other pairs together weigh a few times what the likes do, or a
/// small part of what the ratings do.
double background_for(SparseView entries, Feedback feedback, double confidence) {
  const double density = static_cast<double>(entries.entries()) / entries.rows() / entries.columns;
  return confidence * (feedback == Feedback::kLikes ? std::clamp(4 * density, 1e-5, 0.1)
                                                    : std::max(0.1 * density, 1e-5));
}

/// Only the product of the two lambdas limits the fit: its root is taken off each singular value.
/// So the root follows the singular values that chance alone would give these entries.
double lambda_product_for(SparseView entries, Feedback feedback, const Options& options) {
  const double noise = chance_singular_value(entries);
  const double confidence = options.real("confidence");
  if (feedback == Feedback::kLikes) {
    // On a handful of likes that would reach the largest singular value, and leave no factors.
    const double least_largest =
        entries.entries() / std::sqrt(1.0 * entries.rows() * entries.columns);
    return std::min(confidence * options.real("background") * std::pow(1.8 * noise, 2),
                    std::pow(0.6 * confidence * least_largest, 2));
  }
  // However few the ratings are, tastes explain only a small part of their variance.
  constexpr double kLeastProduct = 300;
  return confidence * confidence * (noise * noise + kLeastProduct);
}

/// A like of its user's median weight has confidence a; others grow with the logarithm of their
/// weight. A keen listener's favourites thus count no more than a casual one's.
std::vector<float> confidences_of(SparseView likes, const Options& options) {
  const double confidence = options.real("confidence");
  const double background = options.real("background");
  std::vector<float> confidences = large_vector<float>(likes.values.size());
  parallel_runs(likes.rows(), 256, [&](std::int32_t first, std::int32_t last) {
    for (std::int32_t user = first; user < last; ++user) {
      const std::span<const float> weights = likes.values_of(user);
      const auto own = std::span(confidences).subspan(likes.offsets[user], weights.size());
      if (std::ranges::adjacent_find(weights, std::not_equal_to()) == weights.end()) {
        std::ranges::fill(own, confidence);
        continue;
      }
      std::ranges::copy(weights, own.begin());
      const auto middle = own.begin() + std::ssize(own) / 2;
      std::ranges::nth_element(own, middle);
      std::ranges::transform(weights, own.begin(), [&, median = double{*middle}](float weight) {
        return background + (confidence - background) * std::log2(1 + weight / median);
      });
    }
  });
  return confidences;
}

/// Entries hold their own confidences, or else targets.
Ridge ridge_of(const Options& options, std::string_view lambda, bool has_confidences) {
  return {static_cast<float>(options.real("background")), static_cast<float>(options.real(lambda)),
          static_cast<int>(options.integer("solver-steps")),
          has_confidences ? 0 : static_cast<float>(options.real("confidence"))};
}

double trace(MatrixView square) {
  double sum = 0;
  for (std::int64_t k = 0; k < square.rows; ++k) sum += square[k][k];
  return sum;
}

}  // namespace

std::vector<OptionSpec> ImplicitFactors::options() {
  return {
      real_option("confidence", "Weight a of a like or a rating", 1, 1e-6, 1e6),
      real_option("background", "Weight b of every other pair", std::nullopt, 1e-11, 1e6),
      real_option("lambda-user", "Penalty on users' vectors", std::nullopt, kLeastLambda,
                  kMostLambda),
      real_option("lambda-item", "Penalty on items' vectors", std::nullopt, kLeastLambda,
                  kMostLambda),
      integer_option("solver-steps", "Conjugate-gradient steps for a row in a sweep", 3, 1, 1000)};
}

void ImplicitFactors::check(const Options& options) {
  if (options.has("background") && options.real("background") > options.real("confidence")) {
    throw InputError("--background must not be above --confidence");
  }
}

ImplicitFactors::ImplicitFactors(SparseView entries, Feedback feedback, DeviceMatrix items,
                                 Options& options, Backend& backend)
    : backend_(backend), feedback_(feedback), entries_(entries), items_(std::move(items)) {
  const double confidence = options.real("confidence");
  options.set_if_absent("background", background_for(entries, feedback, confidence));
  check(options);
  const double product = lambda_product_for(entries, feedback, options);
  // Within the options' range, so that the model's own options can train it again.
  const auto bounded = [](double lambda) { return std::clamp(lambda, kLeastLambda, kMostLambda); };
  options.set_if_absent("lambda-item", bounded(std::sqrt(product)));
  options.set_if_absent("lambda-user", bounded(product / options.real("lambda-item")));

  const bool is_weighted = feedback == Feedback::kLikes && !is_all_ones(entries);
  if (is_weighted) entries_.values = confidences_ = confidences_of(entries, options);
  user_ridge_ = ridge_of(options, "lambda-user", is_weighted);
  item_ridge_ = ridge_of(options, "lambda-item", is_weighted);
  users_ = backend.zeros(entries.rows(), items_.columns);
  by_item_ = backend.upload_transposed(entries_);
  by_user_ = backend.borrow(entries_);
  solve_users();
}

void ImplicitFactors::solve_users() {
  backend_.solve_rows(*by_user_, items_, {}, user_ridge_, users_);
}

void ImplicitFactors::solve_items(DeviceRows theta) {
  backend_.solve_rows(*by_item_, users_, theta, item_ridge_, items_);
}

double ImplicitFactors::objective(DeviceRows theta) {
  const Matrix user_gram = backend_.gram(users_);
  const Matrix item_gram = backend_.gram(items_);
  double all_squares = 0;
  for (std::size_t i = 0; i < user_gram.values.size(); ++i) {
    all_squares += static_cast<double>(user_gram.values[i]) * item_gram.values[i];
  }
  const double liked_squares = backend_.sum(EntryTerm::kSquare, *by_user_, users_, items_);
  const double offsets = theta.rows > 0 ? backend_.sum(ElementTerm::kSquaredDistance, items_, theta)
                                        : trace(item_gram);
  const double misfit = feedback_ == Feedback::kLikes
                            ? user_ridge_.confidence_of(1) *
                                  backend_.sum(EntryTerm::kMisfit, *by_user_, users_, items_)
                            : misfit_of_residuals();
  return -0.5 * (misfit + user_ridge_.background * (all_squares - liked_squares) +
                 user_ridge_.lambda * trace(user_gram) + item_ridge_.lambda * offsets);
}

void ImplicitFactors::name_state(TrainerState& state) {
  state.keep("user_factors", users_);
  state.keep("item_factors", items_);
}

std::pair<Matrix, Matrix> ImplicitFactors::release_users_and_items() {
  by_user_.reset();
  by_item_.reset();
  confidences_ = std::vector<float>();
  Matrix users = backend_.release(std::move(users_));
  return {std::move(users), backend_.release(std::move(items_))};
}

double ImplicitFactors::misfit_of_residuals() {
  const Matrix users = backend_.download(users_);
  const Matrix items = backend_.download(items_);
  std::vector<double> squares(users.rows);
  parallel_for(users.rows, [&](std::int32_t user) {
    for (std::int64_t i = entries_.offsets[user]; i < entries_.offsets[user + 1]; ++i) {
      const double miss =
          std::transform_reduce(users[user].begin(), users[user].end(),
                                items[entries_.indices[i]].begin(), -entries_.values[i]);
      squares[user] += miss * miss;
    }
  });
  return user_ridge_.confidence * std::accumulate(squares.begin(), squares.end(), 0.0);
}

Matrix solve_new_users(const Model& model, MatrixView items, SparseView likes, Backend& backend) {
  tensor::require(items.columns <= kMaxRank, tensor::kItemVectors);
  const Scorer scorer(model);
  Ridge ridge = ridge_of(model.options(), "lambda-user", !scorer.of_ratings);
  ridge.steps = kStepsToConverge;
  SparseRows entries = copy_of(likes);
  if (!scorer.of_ratings) {
    if (!std::ranges::all_of(entries.values, [](float weight) { return weight > 0; }))
      throw InputError("the weights of likes must be positive");
    entries.values = confidences_of(entries, model.options());
  }

  // As in training, items that nobody liked are not part of the background, except for a user who
  // likes one of them.
  const std::int32_t trained = scorer.likes.columns;
  Matrix users(likes.rows(), items.columns);
  for (const bool likes_new_items : {false, true}) {
    std::vector<std::int32_t> group;
    for (std::int32_t user = 0; user < likes.rows(); ++user) {
      if (likes_new_items == (likes.length(user) > 0 && likes.indices_of(user).back() >= trained))
        group.push_back(user);
    }
    if (group.empty()) continue;
    SparseRows rows = select_rows(entries, group);
    rows.columns = likes_new_items ? items.rows : trained;
    const DeviceMatrix fixed = backend.upload(items.slice(0, rows.columns));
    const DeviceMatrix solved = backend.zeros(rows.rows(), fixed.columns);
    backend.solve_rows(*backend.upload(std::move(rows)), fixed, {}, ridge, solved);
    const Matrix vectors = backend.download(solved);
    for (std::int64_t i = 0; i < vectors.rows; ++i)
      std::ranges::copy(vectors[i], users[group[i]].begin());
  }
  return users;
}

}  // namespace topick
