#include <cmath>
#include <numeric>

#include "eval/audience.hpp"
#include "eval/quality.hpp"
#include "topick/error.hpp"
#include "topick/predict.hpp"

namespace topick {
namespace {

/// One for each entry of the test.
std::vector<Prediction> predictions_for(const Audience& audience) {
  Labels users, items;
  for (std::int32_t user = 0; user < audience.users.size(); ++user) {
    for (const std::int32_t item : audience.by_user.indices_of(user)) {
      users.push_back(audience.users[user]);
      items.push_back(audience.items[item]);
    }
  }
  return predict(audience.scorer.model, users, items);
}

/// Replaces the fallbacks for users who were folded in and for items that were added.
void predict_for_newcomers(const Audience& audience, std::span<Prediction> predictions) {
  const auto range = std::ranges::minmax(audience.scorer.likes.values);
  const SparseView by_user = audience.by_user;
  audience.visit_scores([&](std::int32_t user, std::span<const float> scores) {
    for (std::int64_t i = by_user.offsets[user]; i < by_user.offsets[user + 1]; ++i) {
      const std::int32_t place = audience.place_of[by_user.indices[i]];
      if (predictions[i].unknown == Unknown::kNothing || place < 0) continue;
      predictions[i] = {std::clamp(scores[place], range.min, range.max), Unknown::kNothing};
    }
  });
}

}  // namespace

void measure_ratings(const Model& model, const TestData& test, const Device& device,
                     const Notes& notes, Evaluation& result) {
  const Audience audience(model, *test.held_out.ratings, test, device, notes);
  if (!audience.scorer.of_ratings || audience.scorer.likes.values.empty())
    throw InputError("this model was trained on likes and predicts no ratings; test it on --likes");
  audience.report("test rating", notes, result);
  std::vector<Prediction> predictions = predictions_for(audience);
  if (test.known.inputs() != Inputs{} || test.catalogue.new_items)
    predict_for_newcomers(audience, predictions);

  const SparseView by_user = audience.by_user;
  for (const Scope scope : audience.scopes()) {
    std::vector<double> squares(by_user.rows()), sizes(by_user.rows()), counts(by_user.rows());
    std::int64_t ratings = 0, fallbacks = 0;
    for (std::int32_t user = 0; user < by_user.rows(); ++user) {
      for (std::int64_t i = by_user.offsets[user]; i < by_user.offsets[user + 1]; ++i) {
        if (!audience.covers(scope, by_user.indices[i])) continue;
        const double error = double{predictions[i].score} - by_user.values[i];
        squares[user] += error * error;
        sizes[user] += std::abs(error);
        ++counts[user];
        ++ratings;
        fallbacks += predictions[i].unknown != Unknown::kNothing;
      }
    }
    result.measures.push_back(ratio_of(scope, "rmse", squares, counts, Finish::kRootOfError));
    result.measures.push_back(ratio_of(scope, "mae", sizes, counts, Finish::kError));
    result.counts.push_back({scope, "users", std::ssize(result.measures.back().pulls)});
    result.counts.push_back({scope, "ratings", ratings});
    result.counts.push_back({scope, "fallbacks", fallbacks});
  }
}

}  // namespace topick
