// Measures, against examples worked by hand and against brute force.
#include "topick/evaluate.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "core/tensor_names.hpp"
#include "eval/times.hpp"
#include "support/generate.hpp"
#include "topick/compare.hpp"
#include "topick/error.hpp"

namespace topick::test {
namespace {

using enum Scope;
using Rows = std::vector<std::vector<std::int32_t>>;

SparseRows rows_of(const Rows& rows, std::int32_t columns, float value = 1) {
  SparseRows matrix{columns};
  for (const auto& row : rows) {
    for (const std::int32_t column : row) matrix.add(column, value);
    matrix.end_row();
  }
  return matrix;
}

Matrix matrix_of(std::int64_t columns, std::vector<float> values) {
  Matrix matrix(std::ssize(values) / columns, columns);
  matrix.values = std::move(values);
  return matrix;
}

/// Users and items are named by their positions.
Model scorer_of(Matrix users, Matrix items, SparseRows seen, const char* kind = tensor::kLikes) {
  ModelParts parts{"als"};
  parts.put(tensor::kUsers, numbered_labels(users.rows));
  parts.put(tensor::kItems, numbered_labels(items.rows));
  parts.put(tensor::kUserVectors, std::move(users));
  parts.put(tensor::kItemVectors, std::move(items));
  parts.put(kind, std::move(seen));
  return Model(std::move(parts));
}

/// User 0 ranks items 0 to 4 in that order, and has seen item 5. Only item 4 is cold.
Model five_in_order() {
  return scorer_of(matrix_of(1, {1, 1}), matrix_of(1, {5, 4, 3, 2, 1, 9}),
                   rows_of({{5}, {0, 1, 2, 3}}, 6));
}

TestData likes_of(Labels users, Labels items, const Rows& rows) {
  const std::int32_t columns = items.size();
  return {{.likes = Likes{std::move(users), std::move(items), rows_of(rows, columns)}}};
}

double value(const Evaluation& result, Scope scope, std::string_view name) {
  if (const Measure* measure = result.find(scope, name)) return measure->value;
  for (const Count& count : result.counts) {
    if (count.scope == scope && count.name == name) return count.value;
  }
  return NAN;
}

TEST(Ranking, HitsAtRanksOneAndThreeOfFive) {
  const Evaluation result =
      evaluate(five_in_order(), likes_of({"0"}, {"2", "0"}, {{0, 1}}), {{2, 5}});
  EXPECT_EQ(value(result, kAll, "recall@2"), 0.5);
  EXPECT_EQ(value(result, kAll, "hits@1"), 1);
  EXPECT_EQ(value(result, kAll, "hits@5"), 2);
  EXPECT_NEAR(value(result, kAll, "ndcg@5"), 0.9197, 5e-5);
  EXPECT_DOUBLE_EQ(value(result, kAll, "map@5"), 5.0 / 6);
  EXPECT_DOUBLE_EQ(value(result, kAll, "auc"), 5.0 / 6);
  EXPECT_DOUBLE_EQ(value(result, kAll, "coverage@2"), 2.0 / 6);
}

TEST(Ranking, UnknownItemsStayInTheDenominator) {
  const Evaluation result = evaluate(five_in_order(), likes_of({"0"}, {"3", "?"}, {{0, 1}}), {{5}});
  EXPECT_EQ(value(result, kAll, "precision@5"), 0.2);
  EXPECT_EQ(value(result, kAll, "recall@5"), 0.5);
  EXPECT_EQ(value(result, kAll, "unknown_items"), 1);
  EXPECT_EQ(value(result, kWarm, "recall@5"), 1);
  EXPECT_EQ(value(result, kCold, "recall@5"), 0);
}

TEST(Ranking, UnknownUsersAndSeenLikesScoreNothing) {
  const Evaluation result =
      evaluate(five_in_order(), likes_of({"?", "0"}, {"0", "5"}, {{0}, {0, 1}}), {{5}});
  EXPECT_EQ(value(result, kAll, "recall@5"), 0.25);
  EXPECT_NEAR(result.find(kAll, "recall@5")->margin, 1.96 * 0.25, 1e-9);
  EXPECT_EQ(value(result, kAll, "unknown_users"), 1);
  EXPECT_EQ(value(result, kAll, "already_seen"), 1);
}

TEST(Ranking, ColdItemsCompeteAmongThemselves) {
  TestData test = likes_of({"0"}, {"1", "4"}, {{0, 1}});
  const Evaluation result = evaluate(five_in_order(), test, {{1, 2}});
  EXPECT_EQ(value(result, kAll, "recall@2"), 0.5);
  EXPECT_EQ(value(result, kWarm, "recall@1"), 0);
  EXPECT_EQ(value(result, kCold, "recall@1"), 1);
  test.catalogue.candidates = Labels{"1", "2"};
  const Evaluation among = evaluate(five_in_order(), test, {{1}});
  EXPECT_EQ(value(among, kWarm, "recall@1"), 1);
  EXPECT_EQ(value(among, kCold, "unreachable_likes"), 1);
}

TEST(Ranking, AucCountsEveryPairAndHalfOfEachTie) {
  constexpr int kUsers = 9, kItems = 40;
  Generator random;
  Matrix users = random.matrix(kUsers, 2, -2, 2), items = random.matrix(kItems, 2, -2, 2);
  for (Matrix* matrix : {&users, &items}) {
    for (float& element : matrix->values) element = std::round(element);
  }
  Rows seen(kUsers), liked(kUsers);
  double expected = 0;
  for (int user = 0; user < kUsers; ++user) {
    Rows::value_type rest;
    for (int item = 0; item < kItems; ++item)
      (item % (user + 3) == 0 ? liked[user] : item % 7 == 1 ? seen[user] : rest).push_back(item);
    const auto score = [&](int item) {
      return users[user][0] * items[item][0] + users[user][1] * items[item][1];
    };
    for (const int like : liked[user]) {
      for (const int other : rest) {
        const double win = score(like) == score(other) ? 0.5 : score(like) > score(other);
        expected += win / (liked[user].size() * rest.size() * kUsers);
      }
    }
  }
  const Evaluation result =
      evaluate(scorer_of(users, items, rows_of(seen, kItems)),
               likes_of(numbered_labels(kUsers), numbered_labels(kItems), liked));
  EXPECT_NEAR(value(result, kAll, "auc"), expected, 1e-12);
}

TEST(RatingErrors, AreOverRatingsNotUsers) {
  SparseRows seen = rows_of({{0}, {1, 2}}, 3);
  seen.values = {1, 5, 3};
  const Model model =
      scorer_of(matrix_of(1, {1, 2}), matrix_of(1, {1, 2, 9}), seen, tensor::kRatings);
  // Predictions are 2, 5 (not 9) and 2.
  const TestData test{
      {.ratings = Ratings{{"0", "1"}, {"0", "1", "2"}, rows_of({{1, 2}, {0}}, 3, 4)}}};
  const Evaluation result = evaluate(model, test);
  EXPECT_DOUBLE_EQ(value(result, kAll, "rmse"), std::sqrt(3));
  EXPECT_DOUBLE_EQ(value(result, kAll, "mae"), 5.0 / 3);
  EXPECT_EQ(value(result, kAll, "fallbacks"), 0);
  EXPECT_THROW(evaluate(five_in_order(), test), InputError);
}

TEST(Intervals, PairingSeesASmallSteadyGap) {
  const auto measure = [](double mean, std::vector<float> pulls) {
    return Measure{kAll, "recall@1", mean, 0.3, false, std::move(pulls)};
  };
  const Measure best = measure(0.5, {-0.1, 0, 0.1});
  EXPECT_TRUE(is_clearly_worse(measure(0.49, {-0.1, 0, 0.1}), best));
  EXPECT_FALSE(is_clearly_worse(measure(0.4, {0.1, 0, -0.1}), best));
  EXPECT_FALSE(is_clearly_worse(best, measure(0.49, {-0.1, 0, 0.1})));
}

/// One topic, of the words of `text`, tested on `reference`.
Evaluation one_topic(std::string_view text, const Labels& reference) {
  const Labels words{"tea", "cup", "pot", "oak", "elm", "ash"};
  Corpus corpus = make_new_corpus(Labels{text}, words, {});
  corpus.vocabulary = words;
  const Model model = train(
      "lda", {corpus}, {{"topics", 1}, {"iterations", 2}, {"beta", 1.0}, {"fixed-priors", true}},
      Device("cpu"));
  return evaluate(model, {{make_new_corpus(reference, words, {})}});
}

TEST(TopicQuality, CoherenceOfFourDocuments) {
  const Labels reference{"tea cup", "tea cup", "tea pot", "oak elm"};
  EXPECT_NEAR(value(one_topic("tea tea cup", reference), kTopics, "npmi"), 0.415037, 1e-6);
  EXPECT_EQ(value(one_topic("tea tea oak", reference), kTopics, "npmi"), -1);
  EXPECT_DOUBLE_EQ(value(one_topic("tea tea pot", reference), kTopics, "umass"), std::log(2.0 / 3));
  EXPECT_EQ(value(one_topic("tea cup", {"tea cup"}), kTopics, "npmi"), 1);
  const Evaluation absent = one_topic("ash ash tea", reference);
  EXPECT_EQ(value(absent, kTopics, "npmi"), -1);
  EXPECT_EQ(value(absent, kTopics, "umass"), 0);
}

TEST(TopicQuality, PerplexityIsTheInverseOfTheHiddenWordsProbability) {
  const Evaluation uniform =
      one_topic("tea cup pot oak elm ash", {"tea cup cup oak", "sky", "elm"});
  EXPECT_NEAR(value(uniform, kDocuments, "perplexity"), 6, 1e-4);
  EXPECT_EQ(value(uniform, kDocuments, "predicted_tokens"), 3);
  EXPECT_EQ(value(uniform, kDocuments, "without_known_words"), 1);
  // (3 + 1) / (4 + 6)
  EXPECT_NEAR(value(one_topic("tea tea tea cup", {"tea tea"}), kDocuments, "perplexity"), 2.5,
              1e-4);
  EXPECT_THROW(one_topic("tea cup", {"sky"}), InputError);
}

TEST(Times, AreNumbersOrDatesWithTheYearFirst) {
  for (const char* text : {"1580463000", "2020-01-31 09:30", "2020/1/31 9:30:00",
                           "2020-01-31T09:30:00.000Z", "2020-01-31T04:00:00-05:30"})
    EXPECT_EQ(to_time(text), 1580463000) << text;
  for (const char* text : {"", "nan", "01/02/2020", "2020-02-30", "2020-01-31 9:30 PM"})
    EXPECT_EQ(to_time(text), std::nullopt) << text;
}

TEST(Splits, ColdUsersAreFoldedInByWhatIsKnown) {
  const Dataset shop{.likes = Shop{.items = 60, .users = 90}.generate().likes};
  Split parts = split(shop, {.by = SplitBy::kUsers});
  EXPECT_EQ(parts.test.known.likes->users, parts.test.held_out.likes->users);
  const Model model = train("als", parts.train, {{"factors", 3}}, Device("cpu"));
  const Evaluation known = evaluate(model, parts.test);
  EXPECT_EQ(value(known, kAll, "folded_in_users"), 18);
  EXPECT_GT(value(known, kAll, "auc"), 0.75);
  parts.test.known = {};
  const Evaluation unknown = evaluate(model, parts.test);
  EXPECT_EQ(value(unknown, kAll, "unknown_users"), 18);
  EXPECT_EQ(value(unknown, kAll, "recall@20"), 0);
}

TEST(Comparing, TasteBeatsAveragesForNewUsersToo) {
  Ratings ratings{numbered_labels(60), numbered_labels(30), {30}};
  for (int user = 0; user < 60; ++user) {
    for (int item = 0; item < 30; ++item) ratings.by_user.add(item, user % 3 == item % 3 ? 5 : 1);
    ratings.by_user.end_row();
  }
  for (const SplitBy by : {SplitBy::kRandom, SplitBy::kUsers}) {
    const std::vector<Trial> trials =
        compare(split({.ratings = ratings}, {by}), {{"bias", "mf"}}, Device("cpu"));
    ASSERT_EQ(trials.size(), 2);
    EXPECT_EQ(trials[0].model, "mf");
    EXPECT_LT(trials[0].measures[0].value, 0.5 * trials[1].measures[0].value);
    EXPECT_FALSE(trials[1].near_best);
  }
}

TEST(Comparing, SkipsAModelThatFailsUnlessAllDo) {
  const Dataset shop = Shop{}.generate();
  Split parts = split(shop);

  parts.test.catalogue.new_items = shop.documents;  // which als cannot score
  std::string noted;
  const Observer observer{[&](const std::string& note) { noted += note; }};
  EXPECT_EQ(compare(parts, {{"als", "ctr"}}, Device("cpu"), observer).size(), 1);
  EXPECT_THAT(noted, testing::HasSubstr("skipped als: "));
  EXPECT_THROW(compare(parts, {{"als"}}, Device("cpu")), InputError);
}

TEST(Tuning, FindsThePlantedNumberOfTopics) {
  const Split parts = split({Shop{.items = 150}.generate().documents});
  const std::vector<Trial> trials =
      tune(parts, {"lda", {{"factors", {1, 2, 3}}, {"iterations", {40}}}}, Device("cpu"));
  ASSERT_EQ(trials.size(), 3);
  EXPECT_EQ(as_flags(trials[0].options), "--iterations 40 --topics 3");
  EXPECT_TRUE(trials[0].near_best);
  EXPECT_FALSE(trials[2].near_best);
}

}  // namespace
}  // namespace topick::test
