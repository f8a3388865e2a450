#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "algebra/panel.hpp"
#include "models/hybrid/rehearsal.hpp"
#include "reference/reference.hpp"
#include "support/generate.hpp"
#include "topick/topick.hpp"

namespace topick::test {
namespace {

using hybrid::BlendFit;
using hybrid::Examples;

TEST(Panel, RidgeRegressionConvergesInEachLane) {
  Generator random;
  const SparseRows a = random.sparse(std::vector<int>(30, 4), 9, 0.1F, 1);
  const SparseRows by_column = transposed(a);
  const SparseRows targets = random.sparse({5, 0, 12}, 30, 1, 1);
  Matrix dense(30, 9);
  for (int row = 0; row < 30; ++row) add_row(a, row, 1, dense[row].data());
  const Matrix weights =
      rows_of(ridge_regression(a, by_column, product(by_column, panel_of(targets)), 2, 20), 3);
  for (int lane = 0; lane < 3; ++lane) {
    EXPECT_LT(reference::relative_error(weights[lane],
                                        reference::ridge_solution(targets, lane, dense, {}, 1, 2)),
              1e-4);
  }
}

/// Likes with log-odds 2 |x0| - 4, of which the others were sampled at one in four.
Examples planted_examples(int count) {
  Generator random;
  Examples examples{Matrix(0, 3)};
  while (examples.signals.rows < count) {
    const Matrix signals = random.matrix(1, 3, -2, 2);
    const bool liked = random.between(0, 1) < 1 / (1 + std::exp(4 - 2 * std::abs(signals[0][0])));
    if (liked || random.below(4) == 0)
      examples.append({signals, {liked ? 1.0F : 0.0F}, {std::log(4.0F)}});
  }
  return examples;
}

TEST(Blend, GradientMatchesFiniteDifferences) {
  BlendFit fit(planted_examples(20), Generator().matrix(5, 17, -0.5F, 0.5F), 1);
  Matrix gradient(5, 17);
  Matrix none;
  fit.loss(3, gradient);
  for (std::size_t i = 0; i < gradient.values.size(); ++i) {
    float& weight = fit.layers().values[i];
    const float kept = std::exchange(weight, weight + 1e-3F);
    const double above = fit.loss(3, none);
    weight = kept - 1e-3F;
    EXPECT_NEAR(gradient.values[i], (above - fit.loss(3, none)) / 2e-3, 2e-3) << "weight " << i;
    weight = kept;
  }
}

TEST(Blend, RecoversPlantedOddsThroughTheSampling) {
  BlendFit fit(planted_examples(40'000), hybrid::starting_blend(3, 1), 1);
  for (int epoch = 0; epoch < BlendFit::kEpochs; ++epoch) fit.run_epoch(epoch);
  for (const float x : {-1.5F, -0.7F, 0.7F, 1.5F}) {
    std::vector<Panel> signals(3, Panel(1));
    signals[0][0].of[0] = x;
    EXPECT_NEAR(run_network(fit.blend(), signals)[0].of[0], 2 * std::abs(x) - 4, 0.3) << x;
  }
}

class Hybrid : public testing::Test {
 protected:
  Dataset data_ = Shop{90, 400, 30}.generate();
  Model model_ = train("hybrid", data_, {{"topics", 3}, {"lda-iterations", 80}}, Device("cpu"));
};

TEST_F(Hybrid, RanksOldAndNewItemsInOneList) {
  ASSERT_TRUE(model_.has("rehearsed_likes"));
  const Recommender recommender(model_);
  const std::vector<std::int32_t> users{0, 1, 2, 3, 4, 5};
  const std::vector<Recommendations> lists = recommender.for_users(users, 24);
  // A shelf has 28 old items, of which the user has 6, and 2 new ones.
  for (const std::int32_t user : users) {
    for (const auto [item, score] : lists[user])
      EXPECT_EQ(Shop::shelf_of(recommender.items()[item]), user % Shop::kShelves);
  }
}

TEST_F(Hybrid, TheOddsOfNewItemsCanBeScaled) {
  ModelParts parts = model_.parts();
  parts.options.set("new-item-odds", 3.0);
  const Matrix plain = Recommender(model_).scores(std::array{0});
  const Matrix scaled = Recommender(Model(parts)).scores(std::array{0});
  EXPECT_EQ(scaled[0][5], plain[0][5]);
  EXPECT_NEAR(scaled[0][89], plain[0][89] + std::log(3), 1e-5);
}

TEST(HybridWithNothingToRehearse, FallsBackOnPopularity) {
  Likes likes{numbered_labels(1500), numbered_labels(4), {4}};
  for (int user = 0; user < 1500; ++user) {
    likes.by_user.add(std::array{0, 1, 2, 2, 3, 3, 3}[user % 7], 1);
    likes.by_user.end_row();
  }
  const Model model = train("hybrid", {.likes = likes}, {{"topics", 4}}, Device("cpu"));
  EXPECT_FALSE(model.has("rehearsed_likes"));
  const Recommender recommender(model);
  EXPECT_EQ(recommender.for_likes(SparseRows{4, {0, 0}}, 1).front().front().item, 3);
}

TEST_F(Hybrid, AScoreDependsOnNeitherTheBatchNorTheOtherNewItems) {
  const Matrix alone = Recommender(model_).scores(std::array{7});
  const Corpus twins{
      {"twin", "other"}, {}, {}, select_rows(data_.documents->bags, std::array{88, 3})};
  std::vector<std::int32_t> users(40);
  std::iota(users.begin(), users.end(), 0);
  const Matrix together = Recommender(model_, {twins}).scores(users);
  EXPECT_THAT(together[7].first(90), testing::Pointwise(testing::FloatNear(1e-5), alone.values));
  EXPECT_NEAR(together[7][90], alone[0][89], 1e-5);
}

TEST_F(Hybrid, TheRehearsalSeesNoneOfTheLikesThatItIsJudgedOn) {
  const Dataset kept = hybrid::hide_likes(data_, 1);
  const Model rehearsed =
      train("hybrid", kept, {{"topics", 3}, {"lda-iterations", 10}}, Device("cpu"));
  const Examples examples =
      hybrid::Rehearsal(rehearsed, *data_.likes, 1).examples(rehearsed.matrix("blend"));
  const std::int64_t hidden =
      data_.likes->by_user.view().entries() - kept.likes->by_user.view().entries();
  EXPECT_LT(kept.likes->items.size(), data_.likes->items.size());
  ASSERT_EQ(kept.likes->users.size(), data_.likes->users.size());
  EXPECT_EQ(std::ranges::count(examples.liked, 1), hidden);
}

}  // namespace
}  // namespace topick::test
