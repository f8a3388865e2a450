#include "topick/explore.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "explore/kmeans.hpp"
#include "support/backends.hpp"
#include "support/generate.hpp"
#include "support/programs.hpp"
#include "topick/explain.hpp"
#include "topick/topick.hpp"

namespace topick::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

double dot(std::span<const float> a, std::span<const float> b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += static_cast<double>(a[i]) * b[i];
  return sum;
}

double cosine(std::span<const float> a, std::span<const float> b) {
  return dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
}

double total_of(const Reasons& reasons) {
  double sum = 0;
  for (const Reason& reason : reasons) sum += reason.weight;
  return sum;
}

Matrix matrix_of(std::initializer_list<std::vector<float>> rows) {
  Matrix matrix(0, std::ssize(*rows.begin()));
  for (const auto& row : rows) matrix.append({row.data(), 1, matrix.columns});
  return matrix;
}

/// Unit vectors; point i lies about axis i % clusters.
Matrix planted_points(int count, int columns, int clusters, float noise) {
  Matrix points = Generator().matrix(count, columns, -noise, noise);
  for (int i = 0; i < count; ++i) {
    points[i][i % clusters] += 1;
    const double length = std::sqrt(dot(points[i], points[i]));
    for (float& x : points[i]) x /= length;
  }
  return points;
}

Model shop_model(std::string_view kind, Inputs inputs = {true, true}) {
  Dataset data = Shop().generate();
  if (!inputs.documents) data.documents.reset();
  if (!inputs.likes) data.likes.reset();
  Options options{{"topics", Shop::kShelves}};
  if (kind == "lda") options = {{"topics", Shop::kShelves}, {"iterations", 100}};
  if (kind == "ctr") options.set("lda-iterations", 60);
  return train(kind, data, options, Device("cpu"));
}

/// Users a, b and c, and items A to D, with these likes or ratings and no vectors yet.
ModelParts small_scorer(const std::string& likes_name, SparseRows likes) {
  ModelParts parts{"als"};
  parts.put("users", Labels{"a", "b", "c"});
  parts.put("items", Labels{"A", "B", "C", "D"});
  parts.put(likes_name, std::move(likes));
  return parts;
}

/// a: A B; b: A B C; c: A D.
SparseRows small_likes(std::vector<float> values = std::vector<float>(7, 1)) {
  return {4, {0, 2, 5, 7}, {0, 1, 0, 1, 2, 0, 3}, std::move(values)};
}

std::vector<Weighted> similar_to(const Space& space, std::string_view id, std::int32_t n = 100) {
  return space.similar(space.find(Labels{id}), n)[0];
}

auto is(std::int32_t index, double weight) {
  return testing::FieldsAre(index, testing::FloatNear(weight, 1e-5));
}

class KMeans : public BackendTest {};
TOPICK_TEST_ON_EVERY_DEVICE(KMeans);

TEST_P(KMeans, EveryPointIsAtItsNearestCentreAndNoStepLoses) {
  const Matrix points = planted_points(90, 6, 2, 1);
  Matrix centres = seed_centres(points, 7, 1);
  std::vector<double> objectives;
  for (int step = 0; step < 4; ++step) {
    const std::vector<Weighted> nearest = nearest_centres(points, centres, backend());
    double objective = 0;
    for (int i = 0; i < points.rows; ++i) {
      double best = -1;
      for (int c = 0; c < centres.rows; ++c) best = std::max(best, cosine(points[i], centres[c]));
      EXPECT_NEAR(cosine(points[i], centres[nearest[i].index]), best, 1e-6);
      EXPECT_NEAR(nearest[i].weight, best, 1e-6);
      objective += best;
    }
    if (step > 0) {
      EXPECT_GE(objective, objectives.back() - 1e-6);
    }
    objectives.push_back(objective);
    centres = refine_centres(points, centres, backend(), 1);
  }
  EXPECT_GT(objectives.back(), objectives.front() + 1);
}

TEST_P(KMeans, FindsPlantedClusters) {
  constexpr int kClusters = 8;
  const Matrix points = planted_points(80, 20, kClusters, 0.08F);
  const std::vector<Weighted> nearest = nearest_centres(
      points, refine_centres(points, seed_centres(points, kClusters, 1), backend()), backend());
  std::set<std::int32_t> used;
  for (int i = 0; i < points.rows; ++i) {
    EXPECT_EQ(nearest[i].index, nearest[i % kClusters].index);
    used.insert(nearest[i].index);
  }
  EXPECT_EQ(used.size(), kClusters);
}

TEST_P(KMeans, AnEmptyClusterStartsAgainAtTheFarthestPoint) {
  const Matrix points = matrix_of({{1, 0}, {0, 1}, {0.8F, 0.6F}});
  const Matrix centres = refine_centres(points, matrix_of({{1, 0}, {-0.6F, -0.8F}}), backend(), 1);
  EXPECT_THAT(centres[1], ElementsAre(0, 1));
}

TEST(KMeansOnThreads, GiveOneResultForOneSeed) {
  const Matrix points = planted_points(3000, 8, 3, 1);
  const Device cpu("cpu");
  const auto fit = [&](int threads, std::uint64_t seed) {
    set_threads(threads);
    return refine_centres(points, seed_centres(points, 6, seed), cpu.backend(), 5);
  };
  EXPECT_EQ(fit(1, 1), fit(3, 1));
  EXPECT_NE(fit(1, 1), fit(1, 2));
}

class Spaces : public BackendTest {};
TOPICK_TEST_ON_EVERY_DEVICE(Spaces);

TEST_P(Spaces, NeighboursAndClustersFollowTheShelves) {
  const Model model = shop_model("ctr");
  for (const Subject subject :
       {Subject::kItems, Subject::kUsers, Subject::kDocuments, Subject::kWords}) {
    const Space space(model, subject);
    SCOPED_TRACE(space.noun());
    const auto shelf = [&](std::int32_t member) { return Shop::shelf_of(space.ids()[member]); };
    const std::vector<std::int32_t> members{0, 1, space.ids().size() - 1};
    const auto lists = space.similar(members, 4, device());
    for (std::size_t i = 0; i < members.size(); ++i) {
      ASSERT_EQ(lists[i].size(), 4);
      for (const Weighted other : lists[i]) {
        EXPECT_NE(other.index, members[i]);
        EXPECT_EQ(shelf(other.index), shelf(members[i]));
      }
    }
    const Clustering found = space.cluster({.clusters = Shop::kShelves}, device());
    ASSERT_EQ(found.clusters.size(), Shop::kShelves);
    for (std::int32_t member = 0; member < space.ids().size(); ++member)
      EXPECT_EQ(shelf(member), shelf(found.clusters[found.members[member].index].examples[0]));
    for (const Cluster& cluster : found.clusters) {
      ASSERT_EQ(cluster.traits.empty(), subject == Subject::kWords);
      for (const std::string& trait : cluster.traits) {
        EXPECT_EQ(std::stoi(trait.substr(trait.find_first_of("0123456789"))) % Shop::kShelves,
                  shelf(cluster.examples[0]));
      }
    }
  }
}

TEST(Similar, BiasesAreLeftOut) {
  ModelParts parts = small_scorer("ratings", small_likes());
  parts.put("user_vectors", matrix_of({{1, 0, 9, 1}, {3, 4, -7, 1}, {0, 1, 9, 1}}));
  parts.put("item_vectors", matrix_of({{1, 0, 1, 5}, {2, 0, 1, -5}, {3, 4, 1, 5}, {-1, 0, 1, 5}}));
  const Model model(parts);
  EXPECT_THAT(similar_to(Space(model, Subject::kItems), "A"), ElementsAre(is(1, 1), is(2, 0.6)));
  EXPECT_THAT(similar_to(Space(model, Subject::kUsers), "b"), ElementsAre(is(2, 0.8), is(0, 0.6)));
}

TEST(Similar, WithoutVectorsItIsTheCosineOfLikes) {
  const Model model(small_scorer("likes", small_likes()));
  const Space items(model, Subject::kItems);
  EXPECT_THAT(similar_to(items, "B"), ElementsAre(is(0, 2 / std::sqrt(6)), is(2, std::sqrt(0.5))));
  EXPECT_THAT(similar_to(Space(model, Subject::kUsers), "a"),
              ElementsAre(is(1, 2 / std::sqrt(6)), is(2, 0.5)));
  EXPECT_THROW(items.cluster(), InputError);

  // Less their means: a (1, -1, 0, 0), b (1, -2, 1, 0), c (-2, 0, 0, 2).
  const Model rated(small_scorer("ratings", small_likes({5, 3, 4, 1, 4, 1, 5})));
  EXPECT_THAT(similar_to(Space(rated, Subject::kUsers), "a"),
              ElementsAre(is(1, 3 / std::sqrt(12))));
}

TEST(Similar, TheRareHaveNeighboursButAreNobodys) {
  const Space items(Model(small_scorer("likes", small_likes())), Subject::kItems, 2);
  EXPECT_THAT(similar_to(items, "B"), ElementsAre(is(0, 2 / std::sqrt(6))));
  EXPECT_THAT(similar_to(items, "C"), ElementsAre(is(1, std::sqrt(0.5)), is(0, 1 / std::sqrt(3))));
}

TEST(Similar, TopicsAreComparedByHellingerWithoutTheWordsPrior) {
  ModelParts parts{"lda"};
  parts.put("alpha", std::vector<float>{1, 1});
  parts.put("beta", std::vector{0.5F});
  parts.put("topic_tokens", std::vector<float>{51, 64});
  parts.put("words", Labels{"café", "mug", "tea", "Oak"});
  parts.put("word_topic_counts",
            SparseRows{2, {0, 1, 2, 4, 5}, {0, 0, 0, 1, 1}, {14, 1, 36, 36, 28}});
  parts.put("documents", Labels{"x", "y"});
  parts.put("document_topic_counts", SparseRows{2, {0, 1, 2}, {0, 1}, {8, 3}});
  parts.put("bags", SparseRows{4, {0, 1, 2}, {0, 3}, {8, 3}});
  const Model model(parts);

  const Space words(model, Subject::kWords);
  EXPECT_THAT(words.find(Labels{"CAFE\u0301", "Tea's", "Oak"}), ElementsAre(0, 2, 3));
  EXPECT_THAT(similar_to(words, "café"), ElementsAre(is(2, std::sqrt(0.5))));
  EXPECT_THAT(similar_to(words, "mug"), ElementsAre(is(0, 1), is(2, std::sqrt(0.5))));
  EXPECT_THAT(similar_to(Space(model, Subject::kDocuments), "x"),
              ElementsAre(is(1, std::sqrt(0.9 * 0.2) + std::sqrt(0.1 * 0.8))));

  // Among many topics the counts stay sparse.
  parts.put("alpha", std::vector<float>(100, 1));
  parts.put("topic_tokens", std::vector<float>(100, 1));
  parts.put("word_topic_counts",
            SparseRows{100, {0, 1, 2, 4, 5}, {0, 0, 0, 99, 99}, {14, 1, 36, 36, 28}});
  parts.put("document_topic_counts", SparseRows{100, {0, 0, 0}});
  const Space sparse(Model(parts), Subject::kWords);
  EXPECT_THAT(similar_to(sparse, "mug"), ElementsAre(is(0, 1), is(2, std::sqrt(0.5))));
  const std::vector<Weighted> members = sparse.cluster({2}).members;
  EXPECT_EQ(members[0].index, members[1].index);
  EXPECT_NE(members[0].index, members[3].index);
}

TEST(Cluster, EqualMembersMakeFewerClusters) {
  ModelParts parts = small_scorer("likes", small_likes());
  parts.put("user_vectors", matrix_of({{1, 0}, {3, 4}, {0, 1}}));
  parts.put("item_vectors", matrix_of({{0, 1}, {2, 0}, {1, 0}, {3, 0}}));
  const Clustering found = Space(Model(parts), Subject::kItems).cluster({.clusters = 4});
  EXPECT_THAT(found.members, ElementsAre(is(1, 1), is(0, 1), is(0, 1), is(0, 1)));
  EXPECT_EQ(found.clusters.size(), 2);
}

TEST(Explain, TopicsAddUpToTheScoreAndAllReasonsComeFromTheShelf) {
  const Model model = shop_model("ctr");
  const Recommendation top = Recommender(model).for_users(std::vector{4}, 1)[0][0];
  const Explanation why = explain(model, {.user = "u4", .reasons = 3});
  const Scorer scorer(model);
  EXPECT_EQ(why.item, scorer.items[top.item]);
  EXPECT_NEAR(why.verdict->score, top.score, 1e-6);
  EXPECT_EQ(why.verdict->rank, 1);

  double raising = 0;
  for (int k = 0; k < Shop::kShelves; ++k)
    raising += std::max(0.0F, scorer.user_vectors[4][k] * scorer.item_vectors[top.item][k]);
  EXPECT_NEAR(total_of(why.topics), raising, 1e-6);
  EXPECT_EQ(why.tastes.at(0).id, why.topics.at(0).id);
  EXPECT_EQ(why.text.at(0).id, why.topics.at(0).id);
  EXPECT_EQ(Shop::shelf_of(why.topics[0].label), 1);
  EXPECT_EQ(why.words.size(), 3);
  EXPECT_EQ(Shop::shelf_of(why.words.at(0).id), 1);
  EXPECT_EQ(Shop::shelf_of(why.likes.at(0).id), 1);
}

TEST(Explain, AnItemsOffsetIsItsVectorLessItsText) {
  const Model model = shop_model("ctr");
  const Explanation why = explain(model, {.item = "i5"});
  const Matrix theta = Topics(model).document_proportions(4, 1);
  EXPECT_EQ(why.added.size() + why.removed.size(), Shop::kShelves);
  for (const Reasons& reasons : {why.added, why.removed}) {
    for (const Reason& reason : reasons) {
      const int k = std::stoi(reason.id);
      EXPECT_NEAR(reason.weight, Scorer(model).item_vectors[5][k] - theta[0][k], 1e-6);
    }
  }
  EXPECT_FALSE(why.verdict);
  EXPECT_EQ(Shop::shelf_of(why.similar.at(0).id), 2);

  const Explanation unread = explain(model, {.item = "i35"});
  EXPECT_NEAR(total_of(unread.text), 1, 1e-5);
  EXPECT_THAT((std::vector{unread.added, unread.removed}), Each(IsEmpty()));
  const Explanation textless = explain(model, {.user = "u0", .item = "i0"});
  EXPECT_THAT((std::vector{textless.text, textless.words, textless.added}), Each(IsEmpty()));
  EXPECT_FALSE(textless.verdict->rank);
}

TEST(Explain, InAnLdaOfLikesTheLikesAndThePriorAddUpToTheScore) {
  const Model model = shop_model("lda", {.likes = true});
  const Explanation why = explain(model, {.user = "u4", .reasons = 10});
  const Topics topics(model);
  const double prior = std::accumulate(topics.alpha().begin(), topics.alpha().end(), 0.0);
  EXPECT_NEAR(total_of(why.likes) + *why.verdict->baseline * prior / (prior + 6),
              why.verdict->score, 0.02 * why.verdict->score);
  EXPECT_EQ(Space(model, Subject::kWords).noun(), "item");
}

TEST(Explain, WhereAScoreIsASumOverLikesTheirDropsAddUpToIt) {
  const Model model = train("item-knn", {.likes = Shop().generate().likes}, {}, Device("cpu"));
  const Explanation why = explain(model, {.user = "u4", .reasons = 10});
  EXPECT_GT(why.likes.size(), 1);
  EXPECT_NEAR(total_of(why.likes), why.verdict->score, 1e-5);
  EXPECT_EQ(why.verdict->baseline, 0);
}

TEST(Explain, FindsTheLikeThatMattersAmongVeryMany) {
  constexpr int kLikes = 600, kTwin = 555;
  Likes likes{{"everything"}, numbered_labels(kLikes + 1), {kLikes + 1}};
  for (int item = 0; item < kLikes; ++item) likes.by_user.add(item, 1);
  likes.by_user.end_row();
  for (int user = 0; user < 20; ++user) {
    likes.users.push_back("twins" + std::to_string(user));
    for (const int item : {kTwin, kLikes}) likes.by_user.add(item, 1);
    likes.by_user.end_row();
  }
  const Model model =
      train("als", {.likes = likes}, {{"factors", 2}, {"lambda-user", 1}, {"lambda-item", 1}},
            Device("cpu"));
  EXPECT_EQ(explain(model, {.user = "everything"}).likes.at(0).id, std::to_string(kTwin));
}

TEST(Explain, EveryRecommenderExplainsItsOwnRankingAndFindsNeighbours) {
  const Dataset shop = Shop().generate();
  const Ratings ratings = [&] {
    Ratings rated{shop.likes->users, shop.likes->items, shop.likes->by_user};
    Generator random;
    for (float& rating : rated.by_user.values) rating = 1 + random.below(5);
    return rated;
  }();
  for (const ModelInfo* info : models()) {
    for (const Inputs inputs : info->inputs) {
      if (!inputs.likes && !inputs.ratings) continue;
      SCOPED_TRACE(info->name);
      Dataset data;
      if (inputs.documents) data.documents = shop.documents;
      if (inputs.likes) data.likes = shop.likes;
      if (inputs.ratings) data.ratings = ratings;
      Options options;
      for (const OptionSpec& option : info->options) {
        if (!option.alias.empty() || option.name.ends_with("iterations"))
          options.set(option.name, 4);
      }
      const Model model = train(info->name, data, options, Device("cpu"));
      const Recommender recommender(model);
      const Recommendation top = recommender.for_users(std::vector{4}, 1)[0][0];
      const Explanation why = explain(model, {.user = "u4"});
      EXPECT_EQ(why.item, recommender.items()[top.item]);
      EXPECT_NEAR(why.verdict->score, top.score, 1e-5);
      EXPECT_FALSE(explain(model, {.item = "i4"}).similar.empty());
      EXPECT_FALSE(similar_to(Space(model, Subject::kUsers), "u4").empty());
    }
  }
}

class ExploreCli : public ProgramTest {};

TEST_F(ExploreCli, PrintsTablesAndJson) {
  shop_model("ctr").save(scratch_ / "m");
  EXPECT_THAT(output("topick similar m --word W1 -n 1"), StartsWith("word,similar,score\nw1,w"));
  EXPECT_EQ(json("topick similar m --all-users -n 2").size(), 2 * Shop().users);
  EXPECT_THAT(json("topick similar m --doc i4")[0]["title"], StartsWith("Title"));
  EXPECT_THAT(output("topick cluster m -k 3"), StartsWith("item,cluster,score\ni0,"));
  EXPECT_EQ(json("topick cluster m --of users -k 3 --summary")[2]["size"], 10);
  EXPECT_THAT(output("topick explain m --user u4"), HasSubstr("\nrank,i"));
  const Json top = json("topick recommend m --liked i1 i4 -n 2")[1];
  const Json why = json("topick explain m --liked i1 i4 --item " + top["item"].get<std::string>());
  EXPECT_NEAR(why["score"], top["score"], 1e-6);
  EXPECT_EQ(why["rank"], 2);
}

TEST_F(ExploreCli, RefusesWithARemedy) {
  shop_model("ctr").save(scratch_ / "m");
  shop_model("als", {.likes = true}).save(scratch_ / "als");
  shop_model("lda", {.documents = true}).save(scratch_ / "lda");
  expect_refusal("topick similar m --item 'Title 7'", "that is the title of 'i7'");
  expect_refusal("topick similar m --word the", "drops stop words");
  expect_refusal("topick similar m --item i1 --min-count 999", "lower --min-count");
  expect_refusal("topick explain als --liked nothing", "knows none of the liked items");
  expect_refusal("topick similar als --word w1", "no topics");
  expect_refusal("topick similar lda --user u1", "no users");
  expect_refusal("topick cluster m --of users -k 31", "from 1 to 30");
  expect_refusal("topick explain m", "nothing to explain");
  expect_refusal("topick explain m --user nobody", "--liked");
  expect_refusal("topick explain lda --item i1", "cannot recommend");
}

}  // namespace
}  // namespace topick::test
