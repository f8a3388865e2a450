// ALS and CTR.
#include <cmath>

#include "reference/reference.hpp"
#include "support/backends.hpp"
#include "support/generate.hpp"
#include "topick/topick.hpp"

namespace topick::test {
namespace {

using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;
using testing::ThrowsMessage;

class FactorModels : public BackendTest {
 protected:
  Model fit(const std::string& name, Options options) {
    options.set_if_absent("topics", Shop::kShelves);
    options.set_if_absent("iterations", 6);
    if (name == "ctr") options.set("lda-iterations", 80);
    const auto record = [&](const Progress& progress) {
      if (progress.stage.name == name)
        objectives_.push_back(progress.objective * progress.stage.work_per_step);
    };
    return train(name, data_, options, device(), {.progress = record, .interval = 0});
  }

  /// The part that ALS and CTR share, by brute force. `theta` has a row for each liked item.
  static double factor_objective(const Model& model, MatrixView theta) {
    const Scorer scorer(model);
    const Options& options = model.options();
    double loss =
        reference::weighted_misfit(scorer.likes, scorer.user_vectors, scorer.item_vectors,
                                   options.real("confidence"), options.real("background"));
    for (const float u : scorer.user_vectors.values()) loss += options.real("lambda-user") * u * u;
    for (std::size_t i = 0; i < theta.values().size(); ++i) {
      loss +=
          options.real("lambda-item") * std::pow(scorer.item_vectors.data[i] - theta.data[i], 2);
    }
    return -loss / 2;
  }

  void expect_rising_objective() const {
    for (std::size_t i = 1; i < objectives_.size(); ++i) {
      EXPECT_GT(objectives_[i], objectives_[i - 1] - 1e-5 * std::abs(objectives_[i]))
          << "sweep " << i;
    }
    EXPECT_GT(objectives_.back(), objectives_.front());
  }

  Dataset data_ = Shop().generate();
  std::vector<double> objectives_;
};

TEST_P(FactorModels, AlsClimbsItsObjective) {
  const Model model = fit("als", {{"topics", 5}});
  expect_rising_objective();
  EXPECT_NEAR(objectives_.back() / factor_objective(model, Matrix(data_.likes->items.size(), 5)), 1,
              1e-4);
}

TEST_P(FactorModels, CtrClimbsItsObjective) {
  // Every item gets text and likes, so that the model shows all of the trainer's state.
  Corpus& corpus = *data_.documents;
  corpus = {data_.likes->items, {}, corpus.vocabulary, copy_of(corpus.bags.view().slice(2, 30))};
  const Model model = fit("ctr", {{"topics", 5}, {"smoothing", 0.5}});
  expect_rising_objective();

  const Matrix theta = Topics(model).document_proportions(0, 30);
  const Matrix phi = Topics(model).probabilities_by_word();
  double exact = factor_objective(model, theta);
  for (const float share : theta.values) exact += 0.5 * std::log(share);
  for (const float probability : phi.values)
    exact += model.vector("beta")[0] * std::log(probability);
  for (std::int32_t d = 0; d < 30; ++d) {
    for (std::int64_t j = corpus.bags.offsets[d]; j < corpus.bags.offsets[d + 1]; ++j) {
      exact +=
          corpus.bags.values[j] * std::log(reference::dot(theta[d], phi[corpus.bags.indices[j]]));
    }
  }
  EXPECT_NEAR(objectives_.back() / exact, 1, 1e-5);
}

TEST_P(FactorModels, CtrLearnsItsTopicsUnlessToldNotTo) {
  const auto topics = [&](int sweeps, bool fixed) {
    return Topics(fit("ctr", {{"iterations", sweeps}, {"fixed-topics", fixed}}))
        .probabilities_by_word();
  };
  const Matrix start = topics(1, true);
  EXPECT_TRUE(topics(2, true) == start);
  EXPECT_FALSE(topics(1, false) == start);
}

TEST_P(FactorModels, ANewUserGetsTheExactSolution) {
  const Model model = fit("ctr", {});
  const Scorer scorer(model);
  const reference::Vector exact = reference::ridge_solution(
      SparseRows{30, {0, 2}, {2, 5}, {1, 1}}, 0, scorer.item_vectors.slice(0, 30), {},
      model.options().real("background"), model.options().real("lambda-user"));
  const std::vector<float> vector(exact.begin(), exact.end());
  for (const auto [item, score] :
       Recommender(model, {}, device()).for_likes(Labels{"i5", "i2", "i5"}, 100)) {
    EXPECT_NEAR(score, reference::dot(vector, scorer.item_vectors[item]), is_cpu() ? 1e-4 : 5e-3);
  }
}

TEST_P(FactorModels, CtrScoresItemsByTheirTextAloneInTrainingAndAtQueryTime) {
  const Model model = fit("ctr", {});
  // The last document is item 35's, on shelf 2.
  const Corpus twin{{"twin"}, {}, {}, copy_of(data_.documents->bags.view().slice(34, 1))};
  const Recommender recommender(model, {twin, Labels{"i30", "i31", "i35", "twin"}}, device());
  const Recommendations list = recommender.for_users(std::array{2}, 9).front();
  ASSERT_EQ(list.size(), 4);
  EXPECT_THAT((std::array{recommender.items()[list[0].item], recommender.items()[list[1].item]}),
              testing::UnorderedElementsAre("i35", "twin"));
  EXPECT_NEAR(list[0].score, list[1].score, 1e-6);
  EXPECT_GT(list[1].score, 2 * list[2].score);
  EXPECT_EQ(recommender.items()[recommender.for_likes(Labels{"twin"}, 1).at(0).item], "i35");
}

TEST_P(FactorModels, AHeavierLikeIsFittedMoreClosely) {
  const auto first_score = [&] {
    const Scorer scorer(fit("als", {}));
    return reference::dot(scorer.user_vectors[0],
                          scorer.item_vectors[data_.likes->by_user.indices[0]]);
  };
  const double plain = first_score();
  data_.likes->by_user.values[0] = 1000;
  EXPECT_LT(std::abs(1 - first_score()), std::abs(1 - plain) / 2);
}

TEST_P(FactorModels, ANewUserDoesNotDependOnTheBatch) {
  const Recommender recommender(fit("ctr", {}), {}, device());
  // Light weights, heavy ones, and an item that nobody liked in training.
  const SparseRows batch{36, {0, 3, 6, 8}, {1, 2, 4, 0, 3, 5, 2, 33}, {1, 9, 2, 70, 900, 80, 1, 1}};
  const Matrix together = recommender.scores(batch);
  for (std::int32_t user = 0; user < 3; ++user) {
    EXPECT_THAT(recommender.scores(batch.view().slice(user, 1)).values,
                Pointwise(FloatNear(1e-5), together[user]));
  }
}

TEST_P(FactorModels, AlsTakesOneLambdaForBoth) {
  for (const char* given : {"lambda-user", "lambda-item"}) {
    const Options options = fit("als", {{given, 0.25}, {"iterations", 1}}).options();
    EXPECT_EQ(options.real("lambda-user"), 0.25);
    EXPECT_EQ(options.real("lambda-item"), 0.25);
  }
}

TEST_P(FactorModels, MistakesAreNamed) {
  EXPECT_THAT([&] { fit("als", {{"background", 2}}); },
              ThrowsMessage<InputError>(HasSubstr("--background")));
  data_.documents->ids = numbered_labels(data_.documents->ids.size());
  EXPECT_THAT([&] { fit("ctr", {}); },
              ThrowsMessage<InputError>(HasSubstr("no liked item has a document")));
}

TOPICK_TEST_ON_EVERY_DEVICE(FactorModels);

class CtrOnRatings : public FactorModels {
 protected:
  /// Users favour their own shelf, the later shelves are better, and odd users are kinder.
  static float planted(int user, int item) {
    const int shelf = item % Shop::kShelves;
    return (shelf == user % Shop::kShelves ? 2 : 0) + shelf + user % 2;
  }

  /// A quarter of the pairs stay unrated.
  Model fit_ratings(float origin = 0, float unit = 1) {
    const Likes likes = *Shop().generate().likes;
    data_.likes.reset();
    data_.ratings = Ratings{likes.users, likes.items, {likes.items.size()}};
    for (int user = 0; user < likes.users.size(); ++user) {
      for (int item = 0; item < likes.items.size(); ++item) {
        if ((user + item) % 4 != 0)
          data_.ratings->by_user.add(item, origin + unit * planted(user, item));
      }
      data_.ratings->by_user.end_row();
    }
    return fit("ctr", {{"lambda-user", 0.1}});
  }
};

TEST_P(CtrOnRatings, PredictsUnratedPairsAndUnratedItems) {
  const Scorer scorer(fit_ratings());
  expect_rising_objective();
  for (int user = 0; user < 30; ++user) {
    for (int item = 0; item < 36; ++item) {
      EXPECT_NEAR(reference::dot(scorer.user_vectors[user], scorer.item_vectors[item]),
                  planted(user, item), 0.5)
          << user << " " << item;
    }
  }
}

TEST_P(CtrOnRatings, AnyScaleGivesTheSameModel) {
  const std::array user{4};
  Matrix expected = Recommender(fit_ratings(), {}, device()).scores(user);
  for (float& score : expected.values) score = 1000 * score - 5000;
  EXPECT_THAT(Recommender(fit_ratings(-5000, 1000), {}, device()).scores(user).values,
              Pointwise(FloatNear(10), expected.values));
  EXPECT_THAT(Recommender(fit_ratings(7, 0), {}, device()).scores(user).values,
              testing::Each(FloatNear(7, 1e-4)));
}

TEST_P(CtrOnRatings, ServesNewUsersAndNewItemsAsItDoesItsOwn) {
  const Corpus twin{{"twin"}, {}, {}, copy_of(data_.documents->bags.view().slice(34, 1))};
  const Recommender recommender(fit_ratings(), {twin}, device());
  const Matrix known = recommender.scores(std::array{5});
  EXPECT_NEAR(known[0][36], known[0][35], 1e-4);

  SparseRows same_ratings = copy_of(data_.ratings->by_user.view().slice(5, 1));
  same_ratings.columns = 37;
  EXPECT_THAT(recommender.scores(same_ratings).values, Pointwise(FloatNear(0.02), known.values));
}

TOPICK_TEST_ON_EVERY_DEVICE(CtrOnRatings);

}  // namespace
}  // namespace topick::test
