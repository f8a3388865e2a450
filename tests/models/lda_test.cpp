#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "backend/backend.hpp"
#include "core/tensor_names.hpp"
#include "models/lda_priors.hpp"
#include "reference/reference.hpp"
#include "support/generate.hpp"
#include "topick/topick.hpp"

namespace topick::test {
namespace {

using testing::FloatNear;
using testing::Pointwise;

TEST(LdaPriors, LikelihoodIsTheJointAndLearningClimbsToItsTop) {
  Generator random;
  const SparseRows bags = random.bags({0, 5, 30, 200, 3000, 41, 7}, 25);
  const std::vector<std::int64_t> offsets = token_offsets(bags);
  std::vector<Topic> topics(offsets.back());
  for (std::size_t i = 0; i < topics.size(); ++i)
    topics[i] = random.below(4) == 0 ? random.below(4) : i / 40 % 3;
  const Device cpu("cpu");
  const GibbsStatistics counts = cpu.backend().gibbs_sampler(bags, {4, 1, 1, topics})->statistics();
  const reference::LdaState state(bags, topics, 4);

  LdaPriors priors(offsets, bags.columns, {5, 5, 5, 5}, 0.01F);
  double before = -INFINITY;
  for (int round = 0; round < 100; ++round) {
    const double exact = state.log_joint(priors.alpha(), priors.beta());
    ASSERT_NEAR(priors.log_likelihood(counts), exact, 1e-6);
    ASSERT_GE(exact, std::exchange(before, exact) - 1e-6);
    priors.learn(counts);
  }
  for (const float factor : {0.98F, 1.02F}) {
    EXPECT_LT(state.log_joint(priors.alpha(), priors.beta() * factor), before);
    for (int k = 0; k < 4; ++k) {
      std::vector<float> alpha = priors.alpha();
      alpha[k] *= factor;
      EXPECT_LT(state.log_joint(alpha, priors.beta()), before);
    }
  }
}

TEST(Lda, RecoversAPlantedAsymmetricAlpha) {
  const std::vector<double> planted{0.1, 0.3, 0.6};
  std::mt19937 engine(1);
  Labels texts;
  for (int document = 0; document < 1000; ++document) {
    std::vector<double> urn = planted;
    std::string text;
    for (int i = 0; i < 40; ++i) {
      const int topic = std::discrete_distribution<int>(urn.begin(), urn.end())(engine);
      ++urn[topic];
      text += " w" + std::to_string(topic + 3 * (engine() % 10));
    }
    texts.push_back(text);
  }
  // One chain in five or so stays with the large topic split, and its likelihood shows it.
  const Dataset data{make_corpus(texts)};
  std::map<double, Model> by_likelihood;
  for (int seed = 1; seed <= 4; ++seed) {
    double likelihood = 0;
    const Model model =
        train("lda", data, {{"topics", 3}, {"iterations", 200}, {"seed", seed}}, Device("cpu"),
              {.progress = [&](const Progress& progress) { likelihood = progress.objective; }});
    by_likelihood.emplace(likelihood, model);
  }
  const Topics topics(by_likelihood.rbegin()->second);
  for (int k = 0; k < 3; ++k) {
    const double wanted = planted[Shop::shelf_of(topics.words()[topics.top_words(1)[k][0].index])];
    EXPECT_NEAR(topics.alpha()[k], wanted, 0.15 * wanted);
  }
  EXPECT_NE(topics.word_prior(), 0.01F);
}

TEST(Lda, FixedPriorsStayAsGiven) {
  const Options options{
      {"topics", 4}, {"iterations", 100}, {"alpha-sum", 2}, {"beta", 0.25}, {"fixed-priors", true}};
  const Topics topics(train("lda", {Shop().generate().documents}, options, Device("cpu")));
  EXPECT_THAT(topics.alpha(), testing::Each(0.5F));
  EXPECT_EQ(topics.word_prior(), 0.25F);
}

TEST(Lda, OneTopicOverLikesRanksByPopularity) {
  const Likes likes{{"a", "b", "c", "d"},
                    {"x", "y", "z", "own"},
                    {4, {0, 1, 4, 6, 7}, {3, 0, 1, 2, 1, 2, 1}, {1, 1, 1, 9, 1, 1, 1}}};
  const Recommender recommender(
      train("lda", {.likes = likes}, {{"topics", 1}, {"iterations", 5}}, Device("cpu")));
  const Recommendations list = recommender.for_users(std::array{0}, 5).front();
  ASSERT_EQ(list.size(), 3);
  EXPECT_EQ((std::array{list[0].item, list[1].item, list[2].item}), (std::array{1, 2, 0}));
}

/// Two topics over three words, and alpha (0.1, 0.3).
class LdaInference : public testing::Test {
 protected:
  static Model model() {
    ModelParts parts{"lda", {{"seed", 1}}};
    parts.put(tensor::kAlpha, std::vector{0.1F, 0.3F});
    parts.put(tensor::kBeta, std::vector{0.5F});
    parts.put(tensor::kTopicTokens, std::vector{10.0F, 8.0F});
    parts.put(tensor::kWords, Labels{"tea", "pot", "oak"});
    parts.put(tensor::kWordTopicCounts, SparseRows{2, {0, 1, 3, 4}, {0, 0, 1, 1}, {6, 4, 3, 5}});
    parts.put(tensor::kDocuments, Labels{"empty"});
    parts.put(tensor::kDocumentTopicCounts, SparseRows{2, {0, 0}});
    return Model(parts);
  }

  static Matrix infer_texts(const Labels& texts) {
    return infer(model(), make_new_corpus(texts, Topics(model()).words(), {}).bags);
  }
};

TEST_F(LdaInference, AnEmptyOrUnknownTextGetsThePrior) {
  EXPECT_THAT(infer_texts({"", "mug zebra"}).values,
              Pointwise(FloatNear(1e-6), {0.25, 0.75, 0.25, 0.75}));
  EXPECT_THAT(Topics(model()).document_proportions(0, 1).values,
              Pointwise(FloatNear(1e-6), {0.25, 0.75}));
}

TEST_F(LdaInference, MatchesThePosteriorMeanByEnumeration) {
  const std::array words{0, 1, 1, 2};
  const Matrix phi = Topics(model()).word_probabilities(0, 2);
  double evidence = 0;
  double mean = 0;
  for (int state = 0; state < 16; ++state) {
    std::array urn{0.1, 0.3};
    double weight = 1;
    for (int i = 0; i < 4; ++i) weight *= urn[state >> i & 1]++ * phi[state >> i & 1][words[i]];
    evidence += weight;
    mean += weight * urn[0] / (urn[0] + urn[1]);
  }
  double sampled = 0;
  for (int seed = 0; seed < 200; ++seed) {
    ModelParts parts = model().parts();
    parts.options.set("seed", seed);
    sampled += infer(Model(parts), SparseRows{3, {0, 3}, {0, 1, 2}, {1, 2, 1}})[0][0] / 200;
  }
  EXPECT_NEAR(sampled, mean / evidence, 0.005);
}

TEST_F(LdaInference, IsTheSameAloneInABatchAndOnAnyThreads) {
  set_threads(1);
  const Matrix alone = infer_texts({"tea oak pot"});
  set_threads(4);
  const Matrix batch = infer_texts({"oak oak", "pot tea tea", "pot oak tea", "tea"});
  EXPECT_THAT(batch[2], testing::ElementsAreArray(alone.values));
}

}  // namespace
}  // namespace topick::test
