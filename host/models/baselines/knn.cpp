// Nearest neighbours by cosine, among items or among users.
//   likes:    score = the sum of the similarities of the neighbours that link the user to the item
//   ratings:  score = biases + sum of similarity * residual / (damping + sum of similarity)
#include "core/tensor_names.hpp"
#include "models/closed_form.hpp"
#include "models/common.hpp"
#include "models/neighbours.hpp"
#include "models/sgd/biases.hpp"
#include "topick/scorer.hpp"

namespace topick {
namespace {

/// Row i lists the items that have i among their neighbours.
constexpr auto kNeighbourOf = "neighbour_of";
constexpr float kUserBiasPenalty = 15;

/// What similarities are taken of: a 1 for each like, or what the biases leave of each rating.
class Signals {
 public:
  Signals(SparseView pairs, bool are_ratings) {
    if (are_ratings) biases_ = fit_biases(pairs, kUserBiasPenalty);
  }

  bool are_ratings() const { return biases_.has_value(); }

  /// A user's own bias follows from their ratings, so new users need nothing more.
  float baseline(SparseView pairs, std::int32_t row) const {
    double sum = 0;
    for (std::int64_t i = pairs.offsets[row]; i < pairs.offsets[row + 1]; ++i) {
      sum += pairs.values[i] - biases_->mean - item_bias(pairs.indices[i]);
    }
    return biases_->mean + sum / (kUserBiasPenalty + pairs.length(row));
  }
  float item_bias(std::int32_t item) const { return biases_->items[item]; }

  SparseRows of(SparseView pairs) const {
    if (!are_ratings()) return ones_of(pairs);
    SparseRows residuals = copy_of(pairs);
    for (std::int32_t row = 0; row < pairs.rows(); ++row) {
      const float own = baseline(pairs, row);
      for (std::int64_t i = residuals.offsets[row]; i < residuals.offsets[row + 1]; ++i) {
        residuals.values[i] -= own + item_bias(residuals.indices[i]);
      }
    }
    return residuals;
  }

 private:
  std::optional<Biases> biases_;
};

class KnnScoring : public Scoring {
 public:
  explicit KnnScoring(const Model& model)
      : scorer_(model),
        signals_(scorer_.likes, scorer_.of_ratings),
        damping_(model.options().real("damping")) {
    tensor::require(scorer_.likes.columns == scorer_.items.size(), tensor::kLikes);
  }

  Matrix score(const Queries& queries) const final {
    Sums sums{Matrix(queries.likes.rows(), scorer_.items.size())};
    if (signals_.are_ratings()) sums.similarities = sums.weighted;
    add_neighbours(signals_.of(queries.likes), queries.users, sums);
    for (std::int32_t row = 0; row < sums.similarities.rows; ++row) {
      const float baseline = signals_.baseline(queries.likes, row);
      for (std::int32_t item = 0; item < scorer_.items.size(); ++item) {
        float& score = sums.weighted[row][item];
        score =
            baseline + signals_.item_bias(item) + score / (damping_ + sums.similarities[row][item]);
      }
    }
    return std::move(sums.weighted);
  }

 protected:
  struct Sums {
    void add(std::int32_t row, std::int32_t item, float similarity, float signal) {
      weighted[row][item] += similarity * signal;
      if (similarities.rows > 0) similarities[row][item] += similarity;
    }

    Matrix weighted, similarities;
  };

  virtual void add_neighbours(SparseView own, std::span<const std::int32_t> users,
                              Sums& sums) const = 0;

  Scorer scorer_;
  Signals signals_;
  float damping_;
};

class ItemScoring final : public KnnScoring {
 public:
  explicit ItemScoring(const Model& model)
      : KnnScoring(model), neighbour_of_(model.sparse(kNeighbourOf)) {
    tensor::require(neighbour_of_.rows() == scorer_.items.size() &&
                        neighbour_of_.columns == scorer_.items.size(),
                    kNeighbourOf);
  }

 private:
  void add_neighbours(SparseView own, std::span<const std::int32_t> /*users*/,
                      Sums& sums) const override {
    for (std::int32_t row = 0; row < own.rows(); ++row) {
      for (std::int64_t i = own.offsets[row]; i < own.offsets[row + 1]; ++i) {
        const std::int32_t known = own.indices[i];
        for (std::int64_t j = neighbour_of_.offsets[known]; j < neighbour_of_.offsets[known + 1];
             ++j) {
          sums.add(row, neighbour_of_.indices[j], neighbour_of_.values[j], own.values[i]);
        }
      }
    }
  }

  SparseView neighbour_of_;
};

/// Finds a user's neighbours when asked, so the model is no more than its likes.
class UserScoring final : public KnnScoring {
 public:
  explicit UserScoring(const Model& model)
      : KnnScoring(model),
        others_(signals_.of(scorer_.likes)),
        index_(unit_rows(others_)),
        neighbours_(model.options().integer("neighbours")) {}

 private:
  void add_neighbours(SparseView own, std::span<const std::int32_t> users,
                      Sums& sums) const override {
    const SparseRows units = unit_rows(copy_of(own));
    NeighbourIndex::Search search(index_);
    for (std::int32_t row = 0; row < own.rows(); ++row) {
      for (const auto [other, similarity] : search.nearest(units, row, neighbours_, users[row])) {
        for (std::int64_t j = others_.offsets[other]; j < others_.offsets[other + 1]; ++j) {
          sums.add(row, others_.indices[j], similarity, others_.values[j]);
        }
      }
    }
  }

  SparseRows others_;
  NeighbourIndex index_;
  std::int32_t neighbours_;
};

template <class Kind>
std::unique_ptr<Trainer> make_trainer(const TrainingContext& context, Options& options) {
  constexpr bool kOfItems = std::is_same_v<Kind, ItemScoring>;
  const auto solve = [&data = context.data,
                      neighbours = options.integer("neighbours")](ModelParts& parts) {
    put_scorer(parts, data, data.ratings ? data.ratings->items : data.likes->items);
    if (!kOfItems) return;
    const SparseView pairs = data.ratings ? data.ratings->by_user : data.likes->by_user;
    const SparseRows by_item = transposed(Signals(pairs, data.ratings.has_value()).of(pairs));
    parts.put(kNeighbourOf, transposed(nearest_rows(by_item, by_item, neighbours, true)));
  };
  return std::make_unique<ClosedForm>(kOfItems ? "item-knn" : "user-knn", context.data, solve);
}

template <class Kind>
ModelSpec knn_spec(const std::string& name, const std::string& summary) {
  ModelSpec spec{
      {name,
       summary,
       {{.likes = true}, {.ratings = true}},
       {integer_option("neighbours", "How many are kept", 200, 1, 1e5),
        real_option("damping", "For ratings: similarity that must be outweighed", 0.1, 1e-6, 1e3)}},
      make_trainer<Kind>};
  spec.make_scoring = [](const Model& model, MatrixView, SparseView) -> std::unique_ptr<Scoring> {
    return std::make_unique<Kind>(model);
  };
  return spec;
}

}  // namespace

ModelSpec item_knn_spec() {
  return knn_spec<ItemScoring>("item-knn", "Baseline: items that are like a user's own");
}
ModelSpec user_knn_spec() {
  return knn_spec<UserScoring>("user-knn", "Baseline: the items of like-minded users");
}

}  // namespace topick
