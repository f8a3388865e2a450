// The baseline for ratings: the mean, plus a bias for the user and one for the item.
#include "core/tensor_names.hpp"
#include "models/common.hpp"
#include "models/sgd/biased_vectors.hpp"
#include "models/sgd/biases.hpp"

namespace topick {
namespace {

constexpr auto kMeanRating = "mean_rating";

SgdSide without_factors(std::span<const float> biases) {
  SgdSide side{Matrix(std::ssize(biases), 0)};
  for (const float bias : biases) side.rows.push_back({bias});
  return side;
}

class BiasTrainer final : public Trainer {
 public:
  BiasTrainer(const Dataset& data, Options options) : data_(data), options_(std::move(options)) {}

  Stage stage() const override { return {"bias", 1, count(), "ratings", "-RMSE"}; }

  void step(std::int64_t /*number*/) override {
    biases_ = fit_biases(data_.ratings->by_user, static_cast<float>(options_.real("lambda-user")),
                         static_cast<float>(options_.real("lambda-item")),
                         static_cast<int>(options_.integer("rounds")));
  }

  double objective() override {
    const SparseView ratings = data_.ratings->by_user;
    double squares = 0;
    for (std::int32_t user = 0; user < ratings.rows(); ++user) {
      for (std::int64_t at = ratings.offsets[user]; at < ratings.offsets[user + 1]; ++at) {
        const double miss = double{ratings.values[at]} - biases_.mean - biases_.users[user] -
                            biases_.items[ratings.indices[at]];
        squares += miss * miss;
      }
    }
    return -std::sqrt(squares / count());
  }

  void snapshot(ModelParts& parts) override {
    parts.put(kMeanRating, std::vector{biases_.mean});
    put_scorer(parts, data_, data_.ratings->items,
               user_vectors_of(without_factors(biases_.users), {biases_.mean}),
               item_vectors_of(without_factors(biases_.items)));
  }

 private:
  double count() const { return static_cast<double>(data_.ratings->by_user.values.size()); }

  const Dataset& data_;
  Options options_;
  Biases biases_;
};

std::unique_ptr<Trainer> make_trainer(const TrainingContext& context, Options& options) {
  return std::make_unique<BiasTrainer>(context.data, options);
}

Matrix vectors_of_new_users(const Model& model, MatrixView items, SparseView ratings,
                            Backend& /*backend*/) {
  const std::span<const float> mean = model.vector(kMeanRating);
  tensor::require(mean.size() == 1, kMeanRating);
  tensor::require(items.columns == kBiasColumns, tensor::kItemVectors);
  std::vector<float> of_items(items.rows), of_users(ratings.rows());
  for (std::int64_t item = 0; item < items.rows; ++item) of_items[item] = bias_in_item(items[item]);
  solve_biases(ratings, mean[0], of_items, static_cast<float>(model.options().real("lambda-user")),
               of_users);
  return user_vectors_of(without_factors(of_users), {mean[0]});
}

}  // namespace

ModelSpec bias_spec() {
  return {{"bias",
           "Predicts ratings from each user's and each item's average: a baseline",
           {{.ratings = true}},
           {real_option("lambda-user", "Penalty on a user's bias, in ratings", 15, 0, 1e9),
            real_option("lambda-item", "Penalty on an item's bias, in ratings", 10, 0, 1e9),
            integer_option("rounds", "Times that each side is solved", 10, 1, 1e6)}},
          make_trainer,
          nullptr,
          vectors_of_new_users};
}

}  // namespace topick
