// EASE (Steck 2019). With P = inv(X'X + lambda I), a user's likes x score x_j - (x P)_j / P_jj.
// Where users are fewer than items it stores M = inv(X X' + lambda I) instead, as
// P = (I - X' M X) / lambda.
#include <fmt/format.h>

#include "algebra/inverse.hpp"
#include "algebra/panel.hpp"
#include "core/parallel.hpp"
#include "core/tensor_names.hpp"
#include "models/closed_form.hpp"
#include "models/common.hpp"
#include "models/neighbours.hpp"
#include "topick/error.hpp"
#include "topick/scorer.hpp"

namespace topick {
namespace {

constexpr auto kInverse = "inverse";
constexpr auto kDiagonal = "diagonal";  // P_jj, or lambda P_jj beside M
constexpr std::int32_t kMostSize = 25'000;

bool inverts_users(SparseView likes) { return likes.rows() < likes.columns; }

Matrix gram_plus(SparseView rows, SparseView columns, float lambda) {
  Matrix gram(rows.rows(), rows.rows());
  parallel_for(rows.rows(), [&](std::int32_t row) {
    for (const std::int32_t column : rows.indices_of(row))
      add_row(columns, column, 1, gram[row].data());
    gram[row][row] += lambda;
  });
  return gram;
}

void solve(const Dataset& data, float lambda, ModelParts& parts) {
  const SparseRows by_user = ones_of(data.likes->by_user);
  const SparseRows by_item = transposed(by_user);
  const bool of_users = inverts_users(by_user);
  Matrix inverse = inverse_of_definite(of_users ? gram_plus(by_user, by_item, lambda)
                                                : gram_plus(by_item, by_user, lambda));
  std::vector<float> diagonal(by_item.rows());
  parallel_for(by_item.rows(), [&](std::int32_t item) {
    double rest = 1;
    for (const std::int32_t user :
         by_item.view().indices_of(item).first(of_users ? by_item.view().length(item) : 0)) {
      for (const std::int32_t other : by_item.view().indices_of(item)) rest -= inverse[user][other];
    }
    diagonal[item] = of_users ? rest : inverse[item][item];
  });
  put_scorer(parts, data, data.likes->items);
  parts.put(kInverse, std::move(inverse));
  parts.put(kDiagonal, std::move(diagonal));
}

class EaseScoring final : public Scoring {
 public:
  explicit EaseScoring(const Model& model)
      : inverse_(model.matrix(kInverse)), diagonal_(model.vector(kDiagonal)) {
    const Scorer scorer(model);
    const SparseView likes = scorer.likes;
    tensor::require(inverse_.rows == std::min(likes.rows(), likes.columns) &&
                        inverse_.columns == inverse_.rows && diagonal_.size() == likes.columns &&
                        likes.columns == scorer.items.size(),
                    kInverse);
    if (!inverts_users(likes)) return;
    by_user_ = ones_of(likes);
    by_item_ = transposed(by_user_);
  }

  Matrix score(const Queries& queries) const override {
    const SparseRows own = ones_of(queries.likes);
    Matrix scores = by_user_.rows() > 0 ? minus_product_by_users(own) : minus_product(own);
    for (std::int32_t row = 0; row < own.rows(); ++row) {
      for (std::size_t item = 0; item < diagonal_.size(); ++item)
        scores[row][item] /= diagonal_[item];
      add_row(own, row, 1, scores[row].data());
    }
    return scores;
  }

 private:
  Matrix minus_product(SparseView own) const {
    Matrix result(own.rows(), inverse_.columns);
    for (std::int32_t row = 0; row < own.rows(); ++row) {
      for (const std::int32_t item : own.indices_of(row)) {
        std::ranges::transform(result[row], inverse_[item], result[row].begin(), std::minus());
      }
    }
    return result;
  }

  Matrix minus_product_by_users(SparseView own) const {
    Matrix result =
        rows_of(product(by_item_, product(inverse_, product(by_user_, panel_of(own)))), own.rows());
    for (std::int32_t row = 0; row < own.rows(); ++row) add_row(own, row, -1, result[row].data());
    return result;
  }

  MatrixView inverse_;
  std::span<const float> diagonal_;
  SparseRows by_user_, by_item_;
};

/// The model, and the likes both ways.
Footprint footprint(const Dataset& data, const Options& options) {
  const SparseView likes = data.likes->by_user;
  const double size = std::min(likes.rows(), likes.columns);
  if (size > kMostSize) {
    throw InputError(fmt::format(
        "ease inverts a dense matrix, and needs at most {} users or items; use hybrid", kMostSize));
  }
  const double entries = footprint_of_data(data, options).model;
  const double model = entries + sizeof(float) * size * size;
  return {.model = model, .cpu = model + 2 * entries};
}

std::unique_ptr<Trainer> make_trainer(const TrainingContext& context, Options& options) {
  const SparseView likes = context.data.likes->by_user;
  options.set_if_absent("lambda", chance_singular_value(likes) * chance_singular_value(likes));
  return std::make_unique<ClosedForm>("ease", context.data,
                                      [&data = context.data, lambda = options.real("lambda")](
                                          ModelParts& parts) { solve(data, lambda, parts); });
}

}  // namespace

ModelSpec ease_spec() {
  ModelSpec spec{{"ease",
                  "Baseline: a dense linear model from items to items",
                  {{.likes = true}},
                  {real_option("lambda", "Penalty on the weights", std::nullopt, 0.1, 1e7)}},
                 make_trainer};
  spec.footprint = footprint;
  spec.make_scoring = [](const Model& model, MatrixView, SparseView) -> std::unique_ptr<Scoring> {
    return std::make_unique<EaseScoring>(model);
  };
  return spec;
}

}  // namespace topick
