#include "topick/predict.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/parallel.hpp"
#include "models/model_spec.hpp"
#include "models/sgd/biases.hpp"
#include "topick/error.hpp"
#include "topick/recommend.hpp"

namespace topick {
namespace {

using Positions = std::span<const std::int32_t>;

std::vector<float> scores_by_vectors(const Scorer& scorer, Positions users, Positions items) {
  std::vector<float> scores(users.size());
  parallel_runs(std::ssize(users), 4096, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t i = first; i < last; ++i) {
      const std::span<const float> user = scorer.user_vectors[users[i]];
      const std::span<const float> item = scorer.item_vectors[items[i]];
      double sum = 0;
#pragma omp simd reduction(+ : sum)
      for (std::size_t k = 0; k < user.size(); ++k) sum += user[k] * item[k];
      scores[i] = static_cast<float>(sum);
    }
  });
  return scores;
}

/// Scores the whole catalogue once for each user, and picks out the pairs.
std::vector<float> scores_by_user(const Scorer& scorer, Positions users, Positions items) {
  SparseRows users_of_pairs{scorer.users.size(),
                            std::vector<std::int64_t>(users.size() + 1),
                            {users.begin(), users.end()},
                            std::vector<float>(users.size())};
  std::iota(users_of_pairs.offsets.begin(), users_of_pairs.offsets.end(), 0);
  const SparseRows pairs_of = transposed(users_of_pairs);
  std::vector<std::int32_t> asked;
  for (std::int32_t user = 0; user < pairs_of.rows(); ++user) {
    if (pairs_of.view().length(user) > 0) asked.push_back(user);
  }
  std::vector<float> scores(users.size());
  Recommender(scorer.model).visit_scores(asked, [&](std::int64_t row, std::span<const float> all) {
    for (const std::int32_t pair : pairs_of.view().indices_of(asked[row]))
      scores[pair] = all[items[pair]];
  });
  return scores;
}

std::vector<float> known_scores(const Scorer& scorer, Positions users, Positions items) {
  const ModelSpec& spec = model_spec(scorer.model.kind());
  if (spec.make_scoring == nullptr && scorer.has_vectors())
    return scores_by_vectors(scorer, users, items);
  return scores_by_user(scorer, users, items);
}

/// The mean score of users spread evenly through the model, and how each item's differs from it.
Biases typical_scores(const Scorer& scorer) {
  std::vector<std::int32_t> sample(std::min(scorer.users.size(), 64));
  for (std::size_t i = 0; i < sample.size(); ++i)
    sample[i] = static_cast<std::int32_t>(i * scorer.users.size() / sample.size());
  const Matrix scores = Recommender(scorer.model).scores(sample);
  const double mean = std::accumulate(scores.values.begin(), scores.values.end(), 0.0) /
                      static_cast<double>(scores.values.size());
  Biases typical{static_cast<float>(mean), std::vector<float>(scorer.users.size()),
                 std::vector<float>(scores.columns)};
  for (std::int64_t row = 0; row < scores.rows; ++row) {
    for (std::int64_t item = 0; item < scores.columns; ++item)
      typical.items[item] += (scores[row][item] - typical.mean) / static_cast<float>(scores.rows);
  }
  return typical;
}

Biases fallbacks_of(const Scorer& scorer) {
  Biases biases = scorer.of_ratings ? fit_biases(scorer.likes) : typical_scores(scorer);
  biases.items.resize(scorer.items.size());  // for those known only by their text
  return biases;
}

}  // namespace

std::vector<Prediction> predict(const Model& model, LabelsView users, LabelsView items) {
  if (users.size() != items.size()) throw InputError("each pair needs one user and one item");
  const Scorer scorer(model);
  const std::vector<std::int32_t> user_of = find_labels(scorer.users, users);
  const std::vector<std::int32_t> item_of = find_labels(scorer.items, items);

  std::vector<std::int32_t> known_users, known_items;
  for (std::int32_t pair = 0; pair < users.size(); ++pair) {
    if (user_of[pair] < 0 || item_of[pair] < 0) continue;
    known_users.push_back(user_of[pair]);
    known_items.push_back(item_of[pair]);
  }
  const std::vector<float> known = known_scores(scorer, known_users, known_items);
  const Biases biases = known.size() < user_of.size() ? fallbacks_of(scorer) : Biases{};
  std::ranges::minmax_result<float> range{-INFINITY, INFINITY};
  if (scorer.of_ratings && !scorer.likes.values.empty())
    range = std::ranges::minmax(scorer.likes.values);

  std::vector<Prediction> predictions(users.size());
  auto next_known = known.begin();
  for (std::int32_t pair = 0; pair < users.size(); ++pair) {
    const std::int32_t user = user_of[pair], item = item_of[pair];
    const auto unknown = static_cast<Unknown>((user < 0 ? 1 : 0) + (item < 0 ? 2 : 0));
    const float score = unknown == Unknown::kNothing
                            ? *next_known++
                            : biases.mean + (user < 0 ? 0 : biases.users[user]) +
                                  (item < 0 ? 0 : biases.items[item]);
    predictions[pair] = {std::clamp(finite_score(score), range.min, range.max), unknown};
  }
  return predictions;
}

}  // namespace topick
