// What every model in the table must do, on every device.
#include <cmath>
#include <numeric>

#include "models/model_spec.hpp"
#include "reference/reference.hpp"
#include "simt/emulated_backend.hpp"
#include "support/backends.hpp"
#include "support/generate.hpp"
#include "support/jobs.hpp"
#include "support/scratch.hpp"
#include "topick/topick.hpp"

namespace topick::test {
namespace {

using testing::DoubleNear;

class Contract : public BackendTest {
 protected:
  /// Calls `check(name, data)` for each model with each kind of input that it takes.
  template <class Check>
  void for_each_model(const Dataset& all, Check check) {
    for (const ModelInfo* model : models()) {
      SCOPED_TRACE(model->name);
      for (const Inputs inputs : model->inputs) {
        if (inputs.ratings) continue;
        check(model->name, select_inputs(all, inputs));
      }
    }
  }

  Model fit(const std::string& name, const Dataset& data, Options options = {},
            const Observer& observer = {}) {
    options.set_if_absent("topics", Shop::kShelves);
    options.set_if_absent("iterations", name == "lda" || name == "bpr" ? 80 : 6);
    options.set_if_absent("lda-iterations", 80);
    return train(name, data, known_to(model_info(name), options), device(), observer);
  }

  std::string bytes_of(const Model& model) const {
    model.save(scratch_ / "model");
    return scratch_.read("model");
  }

  void check_recommendations(const Model& model) {
    const Scorer scorer(model);
    const Recommender recommender(model, {}, device());
    const std::vector<std::int32_t> users{0, 4, 8};
    const std::vector<Recommendations> lists = recommender.for_users(users, 1000);
    const Matrix scores = recommender.scores(users);
    const bool is_personal = model.kind() != "popularity";
    for (std::size_t i = 0; i < users.size(); ++i) {
      const auto liked = scorer.likes.indices_of(users[i]);
      ASSERT_EQ(lists[i].size(), scorer.items.size() - liked.size());
      EXPECT_TRUE(std::ranges::is_sorted(lists[i], std::greater(), &Recommendation::score));
      for (const auto [item, score] : lists[i]) {
        EXPECT_THAT(liked, testing::Not(testing::Contains(item)));
        EXPECT_NEAR(score, scores[i][item], 1e-5);
        if (model_spec(model.kind()).make_scoring != nullptr) continue;
        EXPECT_NEAR(score, reference::dot(scorer.user_vectors[users[i]], scorer.item_vectors[item]),
                    1e-5);
      }
      for (int rank = 0; rank < 4 && is_personal; ++rank) {
        EXPECT_EQ(Shop::shelf_of(scorer.items[lists[i][rank].item]), users[i] % Shop::kShelves);
      }
    }
    for (const auto [item, score] : recommender.for_likes(Labels{"i1", "i4", "i7", "unknown"}, 5)) {
      EXPECT_TRUE(!is_personal || Shop::shelf_of(scorer.items[item]) == 1);
      EXPECT_THAT(scorer.items[item], testing::Not(testing::AnyOf("i1", "i4", "i7")));
    }
  }

  static void check_topics(const Topics& topics) {
    for (const Matrix& table : {topics.word_probabilities(0, topics.count()),
                                topics.document_proportions(0, topics.documents().size())}) {
      for (std::int64_t row = 0; row < table.rows; ++row) {
        EXPECT_THAT(std::accumulate(table[row].begin(), table[row].end(), 0.0),
                    DoubleNear(1, 1e-4));
      }
    }
    std::vector<int> shelves;
    for (const std::vector<Weighted>& words : topics.top_words(5)) {
      shelves.push_back(Shop::shelf_of(topics.words()[words.at(0).index]));
      for (const Weighted word : words)
        EXPECT_EQ(Shop::shelf_of(topics.words()[word.index]), shelves.back());
    }
    EXPECT_THAT(shelves, testing::UnorderedElementsAre(0, 1, 2));
  }

  Scratch scratch_;
};

TEST_P(Contract, FindsThePlantedShelvesAndKeepsThemThroughAFile) {
  for_each_model(Shop().generate(), [&](const std::string& name, const Dataset& data) {
    fit(name, data).save(scratch_ / "model");
    const Model model = Model::load(scratch_ / "model");
    EXPECT_EQ(Scorer::offered_by(model), data.likes.has_value());
    if (Scorer::offered_by(model)) check_recommendations(model);
    if (Topics::offered_by(model)) check_topics(Topics(model));
  });
}

TEST_P(Contract, OneSeedGivesOneFileWhateverTheThreadsAndReports) {
  const Shop shop = is_cpu() ? Shop{1200, 2400, 900} : Shop{};
  for_each_model(shop.generate(), [&](const std::string& name, const Dataset& data) {
    const auto run = [&](int threads, int seed, const Observer& observer) {
      set_threads(threads);
      Options options{
          {"seed", seed}, {"iterations", name == "lda" ? 12 : 2}, {"lda-iterations", 4}};
      return fit(name, data, options, observer);
    };
    const Model first = run(1, 1, {});
    EXPECT_TRUE(bytes_of(first) ==
                bytes_of(run(3, 1, {.progress = [](const Progress&) {}, .interval = 0})));
    if (!first.options().has("seed")) return;
    ModelParts reseeded = run(1, 2, {}).parts();
    reseeded.options = first.options();
    EXPECT_FALSE(bytes_of(first) == bytes_of(Model(reseeded)));
  });
}

TEST_P(Contract, TrainsWithOneFactorAndWithMoreFactorsThanData) {
  const Dataset tiny{make_corpus(Labels{"tea cup", "", "oak elm"}),
                     Likes{{"a", "b"}, {"0", "1"}, {2, {0, 1, 2}, {0, 1}, {1, 1}}}};
  for_each_model(tiny, [&](const std::string& name, const Dataset& data) {
    for (const int rank : {1, 8}) {
      const Model model = fit(name, data, {{"topics", rank}});
      if (!Scorer::offered_by(model)) continue;
      const Recommendations list =
          Recommender(model, {}, device()).for_users(std::array{0}, 5).front();
      EXPECT_EQ(list.size(), Scorer(model).items.size() - 1);
    }
  });
}

TEST_P(Contract, AnObserverCanStopTraining) {
  struct Stop {};
  for_each_model(Shop().generate(), [&](const std::string& name, const Dataset& data) {
    EXPECT_THROW(
        fit(name, data, {}, {.progress = [](const Progress&) { throw Stop(); }, .interval = 0}),
        Stop);
  });
}

TEST_P(Contract, ARunThatIsStoppedAgainAndAgainEndsWithTheSameFile) {
  // On the CPU, enough for the hybrid's rehearsal and for SGD's search.
  Dataset all = (is_cpu() ? Shop{96, 360, 45} : Shop{}).generate();
  all.ratings = Ratings{all.likes->users, all.likes->items, all.likes->by_user};
  for (std::size_t i = 0; i < all.ratings->by_user.values.size(); ++i)
    all.ratings->by_user.values[i] += i % 2 + all.ratings->by_user.indices[i] % 4;

  for (const ModelInfo* model : models()) {
    for (const Inputs inputs : model->inputs) {
      SCOPED_TRACE(model->name);
      const Dataset data = select_inputs(all, inputs);
      const int sweeps = model->name == "lda" ? 42 : model->name == "mf" && is_cpu() ? 0 : 4;
      Options options{{"topics", 3}, {"lda-iterations", 4}};
      if (sweeps > 0) options.set("iterations", sweeps);
      options = known_to(*model, options);

      int steps = 0, steps_of_whole = 0;
      const auto count_in = [](int& count) {
        return Observer{.progress = [&count](const Progress&) { ++count; }, .interval = 0};
      };
      const std::string whole =
          bytes_of(train(model->name, data, options, device(), count_in(steps_of_whole)));
      int stops = 0;
      for (bool ended = false; !ended;) {
        const int last = steps + 1 + stops % 4 + steps_of_whole / 30;
        topick::Run run({.output = scratch_ / "resumed",
                         .start = RunSettings::Start::kResume,
                         .should_stop = [&] { return steps >= last; }});
        try {
          run.train(model->name, data, options, device(), count_in(steps));
          ended = true;
        } catch (const Stopped&) {
          ASSERT_LE(++stops, steps_of_whole);
        }
      }
      EXPECT_TRUE(scratch_.read("resumed") == whole);
      EXPECT_EQ(steps, steps_of_whole);
      EXPECT_EQ(stops > 0, steps_of_whole > 1);
    }
  }
}

TEST_P(Contract, RefusesMalformedData) {
  Dataset bad = Shop().generate();
  bad.documents->bags.values[3] = 0.5F;
  bad.likes->by_user.indices[3] = 1000;
  for_each_model(bad, [&](const std::string& name, const Dataset& data) {
    EXPECT_THROW(fit(name, data), InputError);
    EXPECT_THROW(fit(name, {}), InputError);
  });
}

TOPICK_TEST_ON_EVERY_DEVICE(Contract);

TEST(Sweeps, NeitherCopyNorAllocateOnACard) {
  const Dataset data = Shop().generate();
  const std::unique_ptr<Backend> backend = simt::make_emulated_backend();
  for (const char* name : {"lda", "ctr", "als", "bpr"}) {
    const ModelInfo* const model = &model_info(name);
    const TrainingContext context{data, *backend, ignore_notes,
                                  [](Trainer& first) { first.step(0); }};
    Options options = check_options(model->options, {{"topics", 4}});
    const std::unique_ptr<Trainer> trainer = model_spec(model->name).make_trainer(context, options);
    trainer->step(0);
    const std::size_t before = simt::round_trips;
    trainer->step(1);
    EXPECT_EQ(simt::round_trips, before) << model->name;
  }
}

}  // namespace
}  // namespace topick::test
