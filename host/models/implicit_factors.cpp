#include "models/implicit_factors.hpp"

#include <algorithm>
#include <cmath>

#include "core/tensor_names.hpp"
#include "models/common.hpp"
#include "topick/error.hpp"
#include "topick/scorer.hpp"

namespace topick {
namespace {

constexpr int kStepsToConverge = 200;

/// The background at which all other pairs together weigh a few times what the likes do.
double background_for(SparseView likes, double confidence) {
  constexpr double kBackgroundToLikes = 4;
  const double density = static_cast<double>(likes.entries()) / likes.rows() / likes.columns;
  return confidence * std::clamp(kBackgroundToLikes * density, 1e-5, 0.1);
}

/// Only the product of the two lambdas limits the fit: its root is taken off each singular value.
/// So the root follows the singular values that chance alone would give these likes.
double lambda_product_for(SparseView likes, double confidence, double background) {
  constexpr double kMargin = 1.8;
  const auto entries = static_cast<double>(likes.entries());
  const double noise = std::sqrt(entries / likes.rows()) + std::sqrt(entries / likes.columns);
  return confidence * background * (kMargin * noise) * (kMargin * noise);
}

/// A like of the median weight has confidence a; others grow with the logarithm of their weight.
SparseRows confidences_of(SparseRows likes, float confidence, float background) {
  std::vector<float>& values = likes.values;
  if (std::ranges::adjacent_find(values, std::not_equal_to()) == values.end()) {
    std::ranges::fill(values, confidence);
    return likes;
  }
  std::vector<float> sorted = values;
  const auto middle = sorted.begin() + std::ssize(sorted) / 2;
  std::ranges::nth_element(sorted, middle);
  const double median = *middle;
  for (float& value : values)
    value = background + (confidence - background) * std::log2(1 + value / median);
  return likes;
}

Ridge ridge_of(const Options& options, std::string_view lambda) {
  return {static_cast<float>(options.real("background")), static_cast<float>(options.real(lambda)),
          static_cast<int>(options.integer("solver-steps"))};
}

double trace(MatrixView square) {
  double sum = 0;
  for (std::int64_t k = 0; k < square.rows; ++k) sum += square[k][k];
  return sum;
}

}  // namespace

std::vector<OptionSpec> ImplicitFactors::options(std::optional<double> lambda_item) {
  return {
      real_option("confidence", "Weight a of a like", 1, 1e-6, 1e6),
      real_option("background", "Weight b of every other pair", std::nullopt, 1e-11, 1e6),
      real_option("lambda-user", "Penalty on users' vectors", std::nullopt, 1e-6, 1e6),
      real_option("lambda-item", "Penalty on items' vectors", lambda_item, 1e-6, 1e6),
      integer_option("solver-steps", "Conjugate-gradient steps for a row in a sweep", 3, 1, 1000)};
}

ImplicitFactors::ImplicitFactors(const Likes& likes, MatrixView items, Options& options,
                                 Backend& backend)
    : backend_(backend) {
  const double confidence = options.real("confidence");
  options.set_if_absent("background", background_for(likes.by_user, confidence));
  if (options.real("background") > confidence) {
    throw InputError("--background must not be above --confidence");
  }
  const double product = lambda_product_for(likes.by_user, confidence, options.real("background"));
  options.set_if_absent(
      "lambda-item", options.has("lambda-user") ? options.real("lambda-user") : std::sqrt(product));
  options.set_if_absent("lambda-user", product / options.real("lambda-item"));
  user_ridge_ = ridge_of(options, "lambda-user");
  item_ridge_ = ridge_of(options, "lambda-item");

  SparseRows confidences = confidences_of(likes.by_user, confidence, user_ridge_.background);
  by_item_ = backend.upload(transposed(confidences));
  by_user_ = backend.upload(std::move(confidences));
  items_ = backend.upload(items);
  users_ = backend.zeros(likes.users.size(), items_.columns);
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
  return -0.5 * (backend_.sum(EntryTerm::kMisfit, *by_user_, users_, items_) +
                 user_ridge_.background * (all_squares - liked_squares) +
                 user_ridge_.lambda * trace(user_gram) + item_ridge_.lambda * offsets);
}

Matrix solve_new_users(const Model& model, MatrixView items, SparseView likes, Backend& backend) {
  tensor::require(items.columns <= kMaxRank, tensor::kItemVectors);
  // As in training, an item that nobody likes is not part of the background.
  std::vector<std::int32_t> place(items.rows, -1);
  const std::int32_t trained = Scorer(model).likes.columns;
  std::fill_n(place.begin(), trained, 0);
  for (std::int32_t user = 0; user < likes.rows(); ++user) {
    for (const std::int32_t item : likes.indices_of(user)) place[item] = 0;
  }
  std::vector<std::int32_t> liked;
  for (std::int32_t item = 0; item < items.rows; ++item) {
    if (place[item] < 0) continue;
    place[item] = std::ssize(liked);
    liked.push_back(item);
  }
  const DeviceMatrix fixed = std::ssize(liked) == trained
                                 ? backend.upload(items.slice(0, trained))
                                 : backend.upload(select_rows(items, liked));

  Ridge ridge = ridge_of(model.options(), "lambda-user");
  ridge.steps = kStepsToConverge;
  const auto confidences =
      backend.upload(confidences_of(rename_columns(likes, place, fixed.rows),
                                    model.options().real("confidence"), ridge.background));
  const DeviceMatrix users = backend.zeros(likes.rows(), fixed.columns);
  backend.solve_rows(*confidences, fixed, {}, ridge, users);
  return backend.download(users);
}

}  // namespace topick
