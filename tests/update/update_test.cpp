#include "topick/update.hpp"

#include <numeric>

#include "support/backends.hpp"
#include "support/generate.hpp"
#include "support/programs.hpp"
#include "topick/topick.hpp"

namespace topick::test {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

using Pairs = std::map<std::string, float>;

/// "row column" and the value, for each entry.
Pairs entries_of(SparseView matrix, LabelsView rows, LabelsView columns) {
  Pairs entries;
  for (std::int32_t row = 0; row < matrix.rows(); ++row) {
    for (std::int64_t i = matrix.offsets[row]; i < matrix.offsets[row + 1]; ++i)
      entries[std::string(rows[row]).append(" ").append(columns[matrix.indices[i]])] =
          matrix.values[i];
  }
  return entries;
}

Pairs likes_of(const Model& model) {
  const Scorer scorer(model);
  return entries_of(scorer.likes, scorer.users, scorer.items);
}

Pairs words_of(const Model& model) {
  return entries_of(model.sparse("bags"), model.labels("documents"), vocabulary_of(model));
}

/// The shop's data of these kinds. A like is a rating of 5, 4 or 3, by the item's shelf.
Dataset only(Inputs inputs, const Dataset& shop) {
  Dataset data{inputs.documents ? shop.documents : std::nullopt,
               inputs.likes ? shop.likes : std::nullopt};
  if (!inputs.ratings) return data;
  data.ratings = Ratings{shop.likes->users, shop.likes->items, shop.likes->by_user};
  SparseRows& rows = data.ratings->by_user;
  for (std::size_t i = 0; i < rows.values.size(); ++i)
    rows.values[i] = 5 - Shop::shelf_of(shop.likes->items[rows.indices[i]]);
  return data;
}

/// On shelf 1: a new user, a new item with a new word, and first likes of an item known by its
/// text.
Dataset newcomers() {
  return {Corpus{{"i37"}, {"Title 37"}, {"w19", "w4", "w1"}, {3, {0, 3}, {0, 1, 2}, {4, 8, 8}}},
          Likes{{"u31", "u1", "u4"},
                {"i37", "i34", "i4", "i7", "i10"},
                {5, {0, 5, 7, 8}, {0, 1, 2, 3, 4, 0, 1, 0}, std::vector<float>(8, 1)}}};
}

/// Those of the usual options that the model has.
Options quick_options(const ModelInfo& model) {
  const Options wanted{{"topics", 3},
                       {"factors", 3},
                       {"iterations", model.name == "lda" ? 80 : 10},
                       {"lda-iterations", 80}};
  Options options;
  for (const OptionSpec& spec : model.options) {
    if (wanted.has(spec.name)) options.set(spec.name, wanted.values().at(spec.name));
  }
  return options;
}

TEST(UpdateContract, EveryModelTakesNewDataAndKeepsTheOld) {
  const Device cpu("cpu");
  for (const ModelInfo* info : models()) {
    for (const Inputs inputs : info->inputs) {
      SCOPED_TRACE(info->name + (inputs.documents ? " with text" : "") +
                   (inputs.ratings ? " on ratings" : ""));
      const Model old =
          train(info->name, only(inputs, Shop().generate()), quick_options(*info), cpu);
      const Dataset added = only(inputs, newcomers());
      const Model once = update(old, added, {}, cpu);
      const Model twice = update(once, added, {}, cpu);
      EXPECT_EQ(twice.options(), old.options());
      EXPECT_EQ(inputs_of(twice), inputs);
      if (inputs.documents) {
        Pairs expected = words_of(old);
        expected.insert({{"i37 w19", 4}, {"i37 w4", 8}, {"i37 w1", 8}});
        EXPECT_EQ(words_of(once), expected);
        EXPECT_EQ(words_of(twice), expected);
      }
      if (!Scorer::offered_by(old)) continue;
      EXPECT_EQ(likes_of(once).size(), likes_of(old).size() + 8);
      EXPECT_THAT(likes_of(once), testing::IsSupersetOf(likes_of(old)));
      EXPECT_EQ(likes_of(twice), likes_of(once));

      const Recommender recommender(once, {}, cpu);
      EXPECT_THAT(recommender.find_users(Labels{"u0", "u29", "u31"}), ElementsAre(0, 29, 30));
      const Recommendations list = recommender.for_users(std::array{30}, 1).front();
      ASSERT_EQ(list.size(), 1);
      const bool personal = inputs.likes && info->name != "popularity" && info->name != "bpr";
      EXPECT_TRUE(!personal || Shop::shelf_of(recommender.items()[list[0].item]) == 1);
    }
  }
}

class WarmStart : public BackendTest {
 protected:
  Model fit(const std::string& name, Inputs inputs, int seed = 1) const {
    Options options = quick_options(model_info(name));
    options.set("seed", seed);
    return train(name, only(inputs, Shop().generate()), options, device());
  }

  /// With another seed, so that nothing can come out the same by being trained the same.
  Model one_more_sweep(const Model& model, const Dataset& added) const {
    ModelParts parts = model.parts();
    parts.options.set("seed", 99);
    return update(Model(parts), added, 1, device());
  }
};

TEST_P(WarmStart, TopicsKeepTheirNumbersAndTakeInNewWords) {
  for (const auto& [name, inputs] :
       {std::pair("lda", Inputs{.documents = true}), std::pair("lda", Inputs{.likes = true}),
        std::pair("ctr", Inputs{.documents = true, .likes = true})}) {
    SCOPED_TRACE(name);
    const Model model = fit(name, inputs);
    const Topics before(model);
    const Topics after(one_more_sweep(model, only(inputs, newcomers())));
    EXPECT_THAT(after.alpha(), Pointwise(testing::Eq(), before.alpha()));
    const Matrix old_words = before.word_probabilities(0, 3);
    const Matrix words = after.word_probabilities(0, 3);
    for (std::int32_t k = 0; k < 3; ++k) {
      EXPECT_THAT(words[k].first(old_words.columns), Pointwise(FloatNear(0.03), old_words[k]));
      EXPECT_NEAR(std::accumulate(words[k].begin(), words[k].end(), 0.0), 1, 1e-4);
      const int shelf = Shop::shelf_of(before.words()[before.top_words(1)[k][0].index]);
      EXPECT_EQ(words[k][old_words.columns] > 0.008, shelf == 1) << "the first new word";
    }
  }
}

TEST_P(WarmStart, FactorsGoOnFromWhereTheyWere) {
  for (const auto& [name, inputs] :
       {std::pair("als", Inputs{.likes = true}),
        std::pair("ctr", Inputs{.documents = true, .likes = true}),
        std::pair("ctr", Inputs{.documents = true, .ratings = true})}) {
    const Scorer before(fit(name, inputs));
    const Scorer after(one_more_sweep(before.model, {}));
    EXPECT_THAT(after.item_vectors.values(),
                Pointwise(FloatNear(0.02), before.item_vectors.values()))
        << name;
    EXPECT_THAT(after.user_vectors.values(),
                Pointwise(FloatNear(0.02), before.user_vectors.values()))
        << name;
  }
}

TEST_P(WarmStart, CtrTakesOnlyLikesOrOnlyDocuments) {
  const Model model = fit("ctr", {.documents = true, .likes = true});
  const Model liked = update(model, only({.likes = true}, newcomers()), {}, device());
  EXPECT_EQ(words_of(liked), words_of(model));
  EXPECT_EQ(Scorer(liked).likes.columns, 32);

  const Model read = update(model, only({.documents = true}, newcomers()), {}, device());
  EXPECT_EQ(likes_of(read), likes_of(model));
  const Recommender recommender(read, {.candidates = Labels{"i30", "i35", "i37"}}, device());
  EXPECT_EQ(Scorer(read).item_titles[recommender.for_users(std::array{1}, 1)[0][0].item],
            "Title 37");
}

TOPICK_TEST_ON_EVERY_DEVICE(WarmStart);

TEST(Update, ThreadsDoNotChangeTheResult) {
  const Device cpu("cpu");
  const Model model = train("lda", only({.documents = true}, Shop{900, 9, 300}.generate()),
                            {{"iterations", 5}}, cpu);
  const auto run = [&](int threads) {
    set_threads(threads);
    return Topics(update(model, only({.documents = true}, newcomers()), {}, cpu))
        .probabilities_by_word();
  };
  EXPECT_TRUE(run(1) == run(3));
}

TEST(Update, AdmitsRareWordsFromAFewDocumentsButNotCommonOnes) {
  const auto texts = [](int count, const std::string& first) {
    Labels lines{first};
    for (int i = 1; i < count; ++i) lines.push_back(i % 2 == 0 ? "paper tea" : "paper oak");
    return lines;
  };
  const Device cpu("cpu");
  const TextSettings text{.min_documents = 3, .max_document_share = 0.5};
  const Model model =
      train("lda", {make_corpus(texts(400, "paper"), text)}, {{"iterations", 5}}, cpu);
  const auto words_after = [&](int count) {
    return Labels(vocabulary_of(
        update(model, {make_added_corpus(model, texts(count, "the paper mug"))}, {}, cpu)));
  };
  EXPECT_EQ(words_after(1), (Labels{"oak", "tea", "mug"}));
  EXPECT_EQ(words_after(200), (Labels{"oak", "tea"}));
}

class UpdateCommand : public ProgramTest {
 protected:
  Model saved(const std::string& name = "m") const { return Model::load(scratch_ / name); }
  std::string notes() const { return scratch_.read("stderr"); }
};

TEST_F(UpdateCommand, ANewWordJoinsTheVocabulary) {
  scratch_.write("old.txt", "tea cup pot\noak elm\n");
  scratch_.write("new.txt", "tea mug\n");
  output("topick train lda --docs old.txt --topics 2 -o m && topick infer m --docs new.txt");
  EXPECT_THAT(notes(), HasSubstr("skipped 1 unknown token"));

  output("topick update m --docs new.txt");
  EXPECT_THAT(notes(), HasSubstr("added 1 document and 1 word"));
  EXPECT_EQ(Labels(vocabulary_of(saved())), (Labels{"tea", "cup", "pot", "oak", "elm", "mug"}));
  output("topick infer m --docs new.txt");
  EXPECT_THAT(notes(), testing::Not(HasSubstr("unknown")));
}

TEST_F(UpdateCommand, AnIdReplacesADocumentButALineNumberNeverDoes) {
  scratch_.write("old.txt", "tea\noak\n");
  scratch_.write("table.csv", "id,text\n0,cup cup\n1,oak\n2,elm\n");
  scratch_.write("rows.jsonl", "{\"text\": \"pot\"}\n");
  scratch_.write("bags.dat", "1 1:7\n");
  scratch_.write("words.txt", "unused\nash\n");
  output("topick train lda --docs old.txt --topics 2 -o m && topick update m --docs table.csv");
  EXPECT_THAT(notes(), HasSubstr("already had 2 documents, of which 1 changed"));
  output(
      "for f in old.txt rows.jsonl bags.dat 'bags.dat --vocab words.txt'; do topick update m "
      "--docs $f; done");
  EXPECT_EQ(words_of(saved()), (Pairs{{"0 cup", 2},
                                      {"1 oak", 1},
                                      {"2 elm", 1},
                                      {"3 tea", 1},
                                      {"4 oak", 1},
                                      {"5 pot", 1},
                                      {"6 oak", 7},
                                      {"7 ash", 7}}));
  scratch_.write("bags.dat", "1 60:1\n");
  expect_refusal("topick update m --docs bags.dat", "--vocab");
}

TEST_F(UpdateCommand, AFreshNumberIsNoItemsId) {
  scratch_.write("items.csv", "id,text\n5,tea\nx,oak\n");
  scratch_.write("likes.csv", "user,item\na,5\nb,8\n");
  scratch_.write("new.txt", "elm\n");
  output(
      "topick train ctr --docs items.csv --likes likes.csv -o m && topick update m --docs new.txt");
  EXPECT_EQ(Labels(Topics(saved()).documents()), (Labels{"5", "x", "9"}));
}

TEST_F(UpdateCommand, MergesLikesAndTitlesAndLeavesTheOriginalIfAsked) {
  scratch_.write("old.csv", "user,item,weight\na,x,5\na,z,2\nb,y,1\n");
  scratch_.write("new.csv", "user,item,weight\nc,w,1\na,z,3\na,y,4\na,x,1\n");
  scratch_.write("old-titles.csv", "id,title\nx,Ex\ny,Wye\n");
  scratch_.write("new-titles.csv", "id,title\ny,Why\nw,Double\n");
  output("topick train als --likes old.csv --titles old-titles.csv --factors 2 -o m");
  const std::string before = scratch_.read("m");
  output("topick update m --likes new.csv --docs new-titles.csv --iterations 2 -o n");
  EXPECT_THAT(notes(), HasSubstr("added 2 likes and 1 user; 1 item got a first like"));
  EXPECT_THAT(notes(), HasSubstr("sweep 2/2"));
  EXPECT_EQ(likes_of(saved("n")),
            (Pairs{{"a x", 5}, {"a y", 4}, {"a z", 3}, {"b y", 1}, {"c w", 1}}));
  EXPECT_EQ(Labels(Scorer(saved("n")).item_titles), (Labels{"Ex", "", "Why", "Double"}));

  expect_refusal("topick update m", "nothing to add");
  expect_refusal("topick update m --ratings new.csv", "trained without --ratings");
  expect_refusal("topick update m --likes new.csv -o new.csv", "would overwrite");
  expect_refusal("topick update m --likes absent.csv", "absent.csv");
  EXPECT_TRUE(scratch_.read("m") == before);
}

TEST_F(UpdateCommand, ANewRatingReplacesTheOld) {
  scratch_.write("items.csv", "id,text\nx,tea\ny,oak\n");
  scratch_.write("old.csv", "user,item,rating\na,x,5\na,y,2\n");
  scratch_.write("new.csv", "user,item,rating\na,x,-1\nb,y,0\n");
  output(
      "topick train ctr --docs items.csv --ratings old.csv -o m && topick update m --ratings "
      "new.csv");
  EXPECT_EQ(likes_of(saved()), (Pairs{{"a x", -1}, {"a y", 2}, {"b y", 0}}));
}

}  // namespace
}  // namespace topick::test
