// mf, bpr, bias and predict.
#include <cmath>
#include <numeric>

#include "models/model_spec.hpp"
#include "models/sgd/biased_vectors.hpp"
#include "models/sgd/biases.hpp"
#include "reference/reference.hpp"
#include "support/backends.hpp"
#include "support/generate.hpp"
#include "support/programs.hpp"
#include "topick/predict.hpp"
#include "topick/topick.hpp"

namespace topick::test {
namespace {

using testing::Each;
using testing::Ge;
using testing::HasSubstr;

/// Ratings with two factors, biases and uniform noise. A user has rated a third of the items.
struct Planted {
  static constexpr double kNoise = 0.17;  // its standard deviation

  explicit Planted(int users = 150, int items = 120, float unit = 1, float zero = 0)
      : truth(users, items) {
    Generator random;
    const Matrix tastes = random.matrix(users, 3, -1, 1), traits = random.matrix(items, 3, -1, 1);
    SparseRows rows{items};
    for (int user = 0; user < users; ++user) {
      for (int item = 0; item < items; ++item) {
        const std::span<const float> a = tastes[user], b = traits[item];
        truth[user][item] = zero + unit * (5 + (a[0] + b[0]) / 2 + 2 * (a[1] * b[1] + a[2] * b[2]));
        if (random.below(3) == 0)
          rows.add(item, truth[user][item] + unit * random.between(-0.3F, 0.3F));
      }
      rows.end_row();
    }
    data.ratings = {numbered_labels(users), numbered_labels(items), std::move(rows)};
  }

  SparseView ratings() const { return data.ratings->by_user; }

  /// The root mean square distance from the truth, of all pairs.
  double error_of(const Matrix& scores) const {
    double squares = 0;
    for (std::size_t i = 0; i < truth.values.size(); ++i)
      squares += std::pow(double{scores.values[i]} - truth.values[i], 2);
    return std::sqrt(squares / static_cast<double>(truth.values.size()));
  }
  double error_of(const Model& model) const {
    std::vector<std::int32_t> users(truth.rows);
    std::iota(users.begin(), users.end(), 0);
    return error_of(Recommender(model).scores(users));
  }

  Matrix truth;
  Dataset data;
};

Model fit(std::string_view name, const Dataset& data, const Options& options = {}) {
  return train(name, data, options, Device("cpu"));
}

class MfOn : public BackendTest {};

TEST_P(MfOn, RecoversPlantedRatings) {
  const Planted planted(60, 60);
  const Options options{{"factors", 2}, {"lambda", 0.05}, {"iterations", 30}};
  EXPECT_LT(planted.error_of(train("mf", planted.data, options, device())), Planted::kNoise);
}

TEST_P(MfOn, DivergenceIsAnError) {
  const Options options{{"factors", 4}, {"lambda", 0}, {"iterations", 3}, {"speed", 100}};
  EXPECT_THAT([&] { train("mf", Planted(20, 30).data, options, device()); },
              testing::ThrowsMessage<Error>(HasSubstr("diverged")));
}

TOPICK_TEST_ON_EVERY_DEVICE(MfOn);

TEST(Mf, ChoosesItsOptionsAlikeOnAnyScale) {
  const Planted plain;
  const Model model = fit("mf", plain.data, {{"factors", 8}});
  const double error = plain.error_of(model);
  EXPECT_LT(error, Planted::kNoise);
  for (const float unit : {1e-12F, -1e3F, 1e20F}) {
    const Planted scaled(150, 120, unit, 100 * unit);
    EXPECT_NEAR(scaled.error_of(fit("mf", scaled.data, {{"factors", 8}})) / std::abs(unit), error,
                0.005);
  }
  // The refit is on everything, as if the options had been given.
  EXPECT_THAT(Scorer(fit("mf", plain.data, model.options())).user_vectors.values(),
              testing::ElementsAreArray(Scorer(model).user_vectors.values()));
}

TEST(Mf, ChoosesOnlyWhatIsNotGivenAndFindsNothingInNoise) {
  Planted noise;
  Generator random;
  for (float& rating : noise.data.ratings->by_user.values) rating = random.between(-1, 1);
  noise.truth = Matrix(noise.truth.rows, noise.truth.columns);
  const Model by_lambda = fit("mf", noise.data, {{"factors", 8}, {"iterations", 60}});
  EXPECT_EQ(by_lambda.options().integer("iterations"), 60);
  EXPECT_LT(noise.error_of(by_lambda), 0.17);
  const Model by_stopping = fit("mf", noise.data, {{"factors", 8}, {"lambda", 0}});
  EXPECT_EQ(by_stopping.options().real("lambda"), 0);
  EXPECT_LT(noise.error_of(by_stopping), 0.17);
}

TEST(Mf, SurvivesAnOutlierAndRatingsThatAreAllTheSame) {
  Planted planted(60, 60);
  std::vector<float>& ratings = planted.data.ratings->by_user.values;
  ratings[7] = 1e9F;
  EXPECT_NO_THROW(fit("mf", planted.data, {{"factors", 4}}));
  for (const float same : {0.0F, 4.0F}) {
    std::ranges::fill(ratings, same);
    std::ranges::fill(planted.truth.values, same);
    EXPECT_LT(planted.error_of(fit("mf", planted.data, {{"factors", 4}})), 1e-6);
  }
}

TEST(Mf, CanDropBiasesAndNegativeFactors) {
  const Planted planted;
  const Scorer plain(fit("mf", planted.data, {{"factors", 8}, {"no-biases", true}}));
  EXPECT_LT(planted.error_of(plain.model), 2 * Planted::kNoise);
  EXPECT_EQ(bias_in_item(plain.item_vectors[5]), 0);
  EXPECT_EQ(plain.user_vectors[5].back(), plain.user_vectors[6].back());

  const Scorer biased(fit("mf", planted.data, {{"factors", 8}, {"non-negative", true}}));
  EXPECT_LT(planted.error_of(biased.model), 2 * Planted::kNoise);
  EXPECT_THAT(factors_in(biased.item_vectors[5]), Each(Ge(0)));

  const Options nmf{{"factors", 8}, {"non-negative", true}, {"no-biases", true}};
  const Scorer parts(fit("mf", planted.data, nmf));
  EXPECT_LT(planted.error_of(parts.model), 2 * Planted::kNoise);
  EXPECT_THAT(parts.user_vectors.values(), Each(Ge(0)));
  EXPECT_THAT(parts.item_vectors.values(), Each(Ge(0)));
  EXPECT_THROW(fit("mf", Planted(9, 9, 1, -5).data, nmf), InputError);
}

TEST(Mf, GivesANewUserTheOptimumOfTheObjective) {
  constexpr int kRank = 6;
  const Planted planted(60, 60, 10);
  const SparseView ratings = planted.ratings().slice(7, 1);
  for (const bool non_negative : {false, true}) {
    const Scorer scorer(fit("mf", planted.data,
                            {{"factors", kRank}, {"lambda", 0.2}, {"non-negative", non_negative}}));
    const Matrix found = model_spec("mf").vectors_of_new_users(scorer.model, scorer.item_vectors,
                                                               ratings, Device("cpu").backend());
    std::vector<double> slopes;  // of the factors, and last of the bias
    for (const float factor : factors_in(found[0]))
      slopes.push_back(0.2 * std::sqrt(ratings.entries() + 10) * factor);
    slopes.push_back(3 * (found[0].back() - fit_biases(planted.ratings()).mean));
    for (std::int64_t at = ratings.offsets[0]; at < ratings.offsets[1]; ++at) {
      const std::span<const float> item = scorer.item_vectors[ratings.indices[at]];
      const double miss = reference::dot(found[0], item) - ratings.values[at];
      for (int k = 0; k <= kRank; ++k) slopes[k] += miss * (k < kRank ? item[k] : 1);
    }
    for (int k = 0; k <= kRank; ++k) {
      const bool at_bound = non_negative && k < kRank && found[0][k] == 0;
      EXPECT_NEAR(at_bound ? std::min(slopes[k], 0.0) : slopes[k], 0, 0.02);
    }
    EXPECT_EQ(std::ranges::min(factors_in(found[0])) >= 0, non_negative);
  }
}

TEST(Mf, GoesOnFromAnEarlierModel) {
  const Planted planted(150, 120, 10);
  const Model old = fit("mf", planted.data, {{"factors", 8}});
  const Device device("cpu");
  ModelParts parts{"mf", old.options()};
  const auto trainer = model_spec("mf").make_trainer(
      {planted.data, device.backend(), ignore_notes, nullptr, &old}, parts.options);
  trainer->snapshot(parts);
  EXPECT_NEAR(planted.error_of(Model(parts)), planted.error_of(old), 1e-4);
}

TEST(Mf, ManySmallUpdatesDoNotWearItDown) {
  const Planted planted(150, 120, 10);
  const Model old = fit("mf", planted.data, {{"factors", 32}});
  Model model = old;
  for (int i = 0; i < 20; ++i) {
    const Ratings one{{"new" + std::to_string(i)},
                      {planted.data.ratings->items[i]},
                      {1, {0, 1}, {0}, {planted.data.ratings->by_user.values[i]}}};
    model = update(model, {.ratings = one}, {}, Device("cpu"));
  }
  EXPECT_EQ(Scorer(model).users.size(), 170);
  EXPECT_NEAR(planted.error_of(model) / planted.error_of(old), 1, 0.002);
}

TEST(Sgd, TheCpuRepeatsWithAnyNumberOfThreads) {
  const Planted planted(400, 300);  // sixteen blocks
  const Ratings& ratings = *planted.data.ratings;
  Dataset likes{.likes = Likes{ratings.users, ratings.items, ratings.by_user}};
  std::ranges::fill(likes.likes->by_user.values, 1);
  for (const std::string_view name : {"mf", "bpr"}) {
    const auto vectors = [&](int threads, int seed) {
      set_threads(threads);
      const Scorer scorer(
          fit(name, name == "mf" ? planted.data : likes,
              {{"factors", 4}, {"iterations", 1}, {"lambda", 0.01}, {"seed", seed}}));
      return std::vector(scorer.item_vectors.values().begin(), scorer.item_vectors.values().end());
    };
    EXPECT_EQ(vectors(1, 1), vectors(3, 1));
    EXPECT_NE(vectors(1, 1), vectors(2, 2));
  }
}

TEST(Bpr, RanksAUsersShelfFirstAcrossBlocks) {
  const Dataset data{.likes = Shop{300, 1500, 18}.generate().likes};
  ASSERT_GT(data.likes->by_user.values.size(), 4 * 2048);
  const Recommender recommender(
      fit("bpr", data, {{"factors", 4}, {"iterations", 15}, {"lambda", 0.01}}));
  for (const std::int32_t user : {0, 700, 1499}) {
    const std::array one{user};
    const SparseRows likes = select_rows(data.likes->by_user, one);
    for (const auto& lists : {recommender.for_users(one, 20), recommender.for_likes(likes, 20)}) {
      for (const Recommendation found : lists[0])
        EXPECT_EQ(Shop::shelf_of(recommender.items()[found.item]), user % Shop::kShelves);
    }
  }
}

TEST(BiasedVectors, GiveTheScoreAlone) {
  Matrix user(1, 2), items(2, 2);
  user.values = {1, 2};
  items.values = {1, 0, 0, 0.25F};
  const Matrix users = user_vectors_of({user, {{0.5F}}}, {.mean = 3});
  const Matrix folded = item_vectors_of({items, {{-1}, {0.5F}}});
  EXPECT_EQ(reference::dot(users[0], folded[0]), 3.5);
  EXPECT_EQ(reference::dot(users[0], folded[1]), 4.5);
}

TEST(Bias, ReachesTheRidgeOptimumForOldAndNewUsers) {
  const Planted planted(20, 30);
  const SparseView ratings = planted.ratings();
  const Biases biases = fit_biases(ratings, 2, 3, 200);
  std::vector<double> slopes;  // of the users' biases, then of the items'
  slopes.reserve(biases.users.size() + biases.items.size());
  for (const float bias : biases.users) slopes.push_back(2 * bias);
  for (const float bias : biases.items) slopes.push_back(3 * bias);
  for (std::int32_t user = 0; user < ratings.rows(); ++user) {
    for (std::int64_t at = ratings.offsets[user]; at < ratings.offsets[user + 1]; ++at) {
      const std::int32_t item = ratings.indices[at];
      const double miss =
          biases.mean + biases.users[user] + biases.items[item] - ratings.values[at];
      slopes[user] += miss;
      slopes[ratings.rows() + item] += miss;
    }
  }
  EXPECT_THAT(slopes, Each(testing::DoubleNear(0, 1e-4)));

  const Recommender recommender(
      fit("bias", planted.data, {{"lambda-user", 2}, {"lambda-item", 3}, {"rounds", 200}}));
  const float expected = biases.mean + biases.users[4] + biases.items[9];
  EXPECT_FLOAT_EQ(recommender.scores(std::array{4})[0][9], expected);
  EXPECT_FLOAT_EQ(recommender.scores(ratings)[4][9], expected);
}

TEST(Predict, AgreesWithTheRecommenderForEveryModelOfLikes) {
  const Dataset data{.likes = Shop().generate().likes};
  const std::array users{5, 0, 5, 29, 0}, items{3, 3, 0, 7, 1};
  for (const ModelInfo* info : models()) {
    if (std::ranges::count(info->inputs, data.inputs()) == 0 || info->name == "lda") continue;
    const Model model = fit(info->name, data);
    const Recommender recommender(model);
    Labels user_ids, item_ids;
    for (std::size_t i = 0; i < users.size(); ++i) {
      user_ids.push_back(recommender.users()[users[i]]);
      item_ids.push_back(recommender.items()[items[i]]);
    }
    const std::vector<Prediction> found = predict(model, user_ids, item_ids);
    const Matrix scores = recommender.scores(users);
    for (std::int64_t i = 0; i < scores.rows; ++i)
      EXPECT_NEAR(found[i].score, scores[i][items[i]], 1e-4) << info->name;
  }
}

TEST(Predict, FallsBackToATypicalUserForAModelOfLikes) {
  const Model model = fit("bpr", {.likes = Shop().generate().likes}, {{"factors", 3}});
  const Recommender recommender(model);
  std::vector<std::int32_t> users(recommender.users().size());
  std::iota(users.begin(), users.end(), 0);
  const Matrix scores = recommender.scores(users);
  double mean = 0;
  for (const std::int32_t user : users) mean += scores[user][2] / static_cast<double>(users.size());

  const std::string_view item = recommender.items()[2];
  const auto found = predict(model, Labels{recommender.users()[1], "?"}, Labels{item, item});
  EXPECT_NEAR(found[0].score, scores[1][2], 1e-5);
  EXPECT_NEAR(found[1].score, mean, 1e-5);
  EXPECT_EQ(found[1].unknown, Unknown::kUser);
  EXPECT_THROW(predict(model, Labels{"a"}, Labels{}), InputError);
}

class PredictCommand : public ProgramTest {};

TEST_F(PredictCommand, KeepsOrderAndIdsClipsAndMarksFallbacks) {
  scratch_.write("r.csv", "user,item,rating\n007,A,5\n007,B,3\n7,A,3\n7,B,1\n\"ан,на\",B,5\n");
  scratch_.write("p.csv", "user,item\n7,B\n\"ан,на\",A\n8,A\n007,Z\n8,Z\n7,B\n");
  output("topick train bias --ratings r.csv --lambda-user 0 --lambda-item 0 --rounds 200 -o m");
  const Json rows = json("topick predict m --pairs p.csv");
  EXPECT_THAT(scratch_.read("stderr"), HasSubstr("3 of 6 scores are fallbacks"));
  const Biases biases = fit_biases(Scorer(Model::load(scratch_ / "m")).likes);
  const float scores[] = {1, 5, 3.4F + biases.items[0], 3.4F + biases.users[0], 3.4F, 1};
  const char* const marks[] = {"", "", "unknown user", "unknown item", "unknown user and item", ""};
  ASSERT_EQ(rows.size(), 6);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    EXPECT_NEAR(rows[i]["score"].get<float>(), scores[i], 1e-4);
    EXPECT_EQ(rows[i]["fallback"], marks[i]);
  }
  const std::string csv = output("topick predict m --pairs p.csv");
  EXPECT_THAT(csv, testing::StartsWith("user,item,score\n7,B,1"));
  EXPECT_THAT(csv, HasSubstr("\n\"ан,на\",A,5\n"));
  EXPECT_THAT(output("topick predict m --pairs p.csv --mark-fallbacks"),
              HasSubstr("\n8,Z,3.4,unknown user and item\n"));
  expect_refusal("topick predict m --pairs missing.csv", "missing.csv");
  expect_refusal("topick train mf --likes p.csv -o m", "--ratings");
}

}  // namespace
}  // namespace topick::test
