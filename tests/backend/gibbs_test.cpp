#include <cmath>
#include <numeric>

#include "backend/count_sums.hpp"
#include "core/philox.hpp"
#include "reference/reference.hpp"
#include "support/backends.hpp"
#include "support/generate.hpp"

namespace topick::test {
namespace {

using reference::LdaState;

/// Pearson's statistic for draws that each had their own probabilities.
class ChiSquare {
 public:
  explicit ChiSquare(int cells) : observed_(cells), expected_(cells) {}

  void expect(int cell, double probability) { expected_[cell] += probability; }
  void observe(int cell) { ++observed_[cell]; }

  /// Standard deviations above a true fit's mean, by Wilson and Hilferty's approximation.
  double excess() const {
    double statistic = 0;
    int freedom = -1;
    for (std::size_t i = 0; i < observed_.size(); ++i) {
      if (expected_[i] + observed_[i] < 10) continue;
      statistic += (observed_[i] - expected_[i]) * (observed_[i] - expected_[i]) / expected_[i];
      ++freedom;
    }
    const double variance = 2.0 / (9 * std::max(freedom, 1));
    return (std::cbrt(statistic / std::max(freedom, 1)) - 1 + variance) / std::sqrt(variance);
  }

 private:
  std::vector<double> observed_, expected_;
};

/// Three views of the same draws. Their randomised quantiles are uniform if all is well; their
/// topics show a lopsided search; and their kinds (the token's own topic, one of its document's or
/// word's, or none) show a part of the mass that has the wrong weight.
class DrawCheck {
 public:
  void add(const LdaState& state, std::size_t token, const reference::Vector& exact,
           std::size_t drawn) {
    std::vector<char> kinds(exact.size());
    for (const auto& [k, count] : state.by_document[state.documents[token]]) kinds[k] += 1;
    for (const auto& [k, count] : state.by_word[state.words[token]]) kinds[k] += 2;
    kinds[state.topics[token]] = 4;
    double below = 0;
    for (std::size_t k = 0; k < exact.size(); ++k) {
      kind_.expect(kinds[k], exact[k]);
      topic_.expect(k % kCells, exact[k]);
      below += k < drawn ? exact[k] : 0;
    }
    kind_.observe(kinds[drawn]);
    topic_.observe(drawn % kCells);
    for (int cell = 0; cell < kCells; ++cell) quantile_.expect(cell, 1.0 / kCells);
    quantile_.observe(
        std::min<int>(kCells - 1, kCells * (below + random_.between(0, 1) * exact[drawn])));
  }

  double worst_excess() const {
    return std::max({quantile_.excess(), topic_.excess(), kind_.excess()});
  }

 private:
  static constexpr int kCells = 40;
  ChiSquare quantile_{kCells}, topic_{kCells}, kind_{5};
  Generator random_{7};
};

class Gibbs : public BackendTest {
 protected:
  void start(std::int32_t topics, const std::vector<int>& lengths, std::int32_t rounds,
             std::int32_t words = 12) {
    bags_ = random_.bags(lengths, words);
    start_from(topics, random_.topics(std::accumulate(lengths.begin(), lengths.end(), 0), topics),
               rounds);
  }

  void start_from(std::int32_t topics, const std::vector<Topic>& assigned, std::int32_t rounds,
                  std::uint64_t seed = 5) {
    alpha_ = Generator()
                 .matrix(1, topics, 0.5F * alpha_scale_ / topics, 12 * alpha_scale_ / topics)
                 .values;
    sampler_ = backend().gibbs_sampler(bags_, {topics, rounds, seed, assigned});
    sampler_->set_priors(alpha_, beta_);
    EXPECT_EQ(sampler_->assignments(), assigned);
  }

  LdaState state() const {
    return {bags_, sampler_->assignments(), static_cast<std::int32_t>(alpha_.size())};
  }

  /// Runs the chain, and tests every `stride`-th token's draws against the counts before its phase.
  void check_draws(int sweeps, std::size_t stride = 1, bool tests_power = false) {
    std::vector<std::vector<Topic>> history{sampler_->assignments()};
    std::vector<int> phase_of(history[0].size(), -1);
    for (int step = 0; step < sweeps * sampler_->phases(); ++step) {
      const int phase = step % sampler_->phases();
      sampler_->sample(step / sampler_->phases(), phase);
      history.push_back(sampler_->assignments());
      for (std::size_t token = 0; token < phase_of.size(); ++token) {
        if (history[step][token] == history[step + 1][token]) continue;
        ASSERT_THAT(std::exchange(phase_of[token], phase), testing::AnyOf(-1, phase));
      }
    }
    ASSERT_LE(std::ranges::count(phase_of, -1), phase_of.size() / 200) << "tokens never move";

    DrawCheck right;
    DrawCheck wrong;
    for (std::size_t step = 0; step + 1 < history.size(); ++step) {
      const LdaState before(bags_, history[step], std::ssize(alpha_));
      for (std::size_t token = step / sampler_->phases() % stride; token < phase_of.size();
           token += stride) {
        if (phase_of[token] != step % sampler_->phases()) continue;
        const Topic drawn = history[step + 1][token];
        right.add(before, token, before.conditional(token, alpha_, beta_), drawn);
        if (tests_power)
          wrong.add(before, token, before.conditional(token, alpha_, beta_, false), drawn);
      }
    }
    EXPECT_LT(right.worst_excess(), 4);
    EXPECT_TRUE(!tests_power || wrong.worst_excess() > 10)
        << "the test could not tell a wrong sampler";
    check_counts();
  }

  void check_counts() {
    const LdaState exact = state();
    const auto topics = static_cast<std::int32_t>(alpha_.size());
    sampler_->sums() = {{bags_.columns, topics}, {bags_.rows(), topics}};
    sampler_->add_to_sums();
    sampler_->add_to_sums();
    expect_table(sampler_->sums().words.divided_by(2), exact.by_word);
    expect_table(sampler_->sums().documents.divided_by(2), exact.by_document);

    const GibbsStatistics statistics = sampler_->statistics();
    EXPECT_EQ(statistics.topic_tokens, exact.totals);
    EXPECT_EQ(statistics.documents, frequencies(exact.by_document, true));
    EXPECT_EQ(statistics.words, frequencies(exact.by_word, false));
  }

  static void expect_table(const SparseRows& counts, const std::vector<std::map<int, int>>& table) {
    SparseRows expected;
    for (const auto& row : table) {
      for (const auto& [topic, count] : row) expected.add(topic, count);
      expected.end_row();
    }
    EXPECT_EQ(counts.offsets, expected.offsets);
    EXPECT_EQ(counts.indices, expected.indices);
    EXPECT_EQ(counts.values, expected.values);
  }

  static std::vector<CountFrequency> frequencies(const std::vector<std::map<int, int>>& table,
                                                 bool by_topic) {
    std::map<std::pair<int, int>, std::int64_t> cells;
    for (const auto& row : table) {
      for (const auto& [topic, count] : row) ++cells[{by_topic ? topic : 0, count}];
    }
    std::vector<CountFrequency> result;
    result.reserve(cells.size());
    for (const auto& [key, number] : cells) result.push_back({key.first, key.second, number});
    return result;
  }

  Generator random_;
  SparseRows bags_;
  std::vector<float> alpha_;
  float alpha_scale_ = 1, beta_ = 0.3F;
  std::unique_ptr<GibbsSampler> sampler_;
};

TEST_P(Gibbs, DrawsFromTheConditionalWithOwnCountExcluded) {
  for (const int topics : {2, 7, 37, 100, 300}) {
    SCOPED_TRACE(topics);
    start(topics, {1, 0, 2, 3, 3, 4, 9, 20, 60}, 1 + topics % 3);
    check_draws(200, 1, true);
  }
}

// With so few tokens, leaving the own count in a topic's total would show.
TEST_P(Gibbs, ExcludesTheOwnCountFromTheTotals) {
  start(3, {2, 3}, 1, 2);
  check_draws(2000, 1, true);
}

TEST_P(Gibbs, DrawsExactlyFromLongRows) {
  start(257, {400, 300, 5, 5}, 1);
  check_draws(30);
  start(1025, {1500, 8}, 2);
  check_draws(10, 2);
}

TEST_P(Gibbs, DrawsExactlyAmongVeryManyTopics) {
  beta_ = 0.02F;
  start(4097, {250, 2, 2}, 1, 5);
  check_draws(25, 2);
  start(kMaxTopics, {700, 3}, 1, 4);
  check_draws(15, 7);
}

TEST_P(Gibbs, DrawsExactlyWhereACountTakesSeveralEntries) {
  bags_ = random_.bags({150, 100}, 40);
  start_from(4096, random_.topics(250, 3), 1);  // A narrow entry then counts to 15.
  check_draws(25, 2);
}

TEST_P(Gibbs, DrawsExactlyWhereACountFillsSixteenBits) {
  if (!is_cpu()) GTEST_SKIP() << "a card's entries fill up far sooner, as in the test above";
  alpha_scale_ = 1e5F;
  beta_ = 1e4F;
  bags_ = {2, {0, 2}, {0, 1}, {140'000, 500}};
  const std::vector<Topic> crowded = random_.topics(140'500, 2);
  start_from(257, crowded, 1);
  const LdaState before = state();
  sampler_->sweep(0);  // The document is longer than either word, so it draws all in one phase.
  const std::vector<Topic> drawn = sampler_->assignments();
  DrawCheck check;
  for (std::size_t token = 0; token < drawn.size(); token += 10) {
    check.add(before, token, before.conditional(token, alpha_, beta_), drawn[token]);
  }
  EXPECT_LT(check.worst_excess(), 4);
}

// A lone token's own count then outweighs all else a billion times.
TEST_P(Gibbs, DrawsExactlyUnderTinyPriors) {
  alpha_scale_ = 1e-3F;
  beta_ = 1e-6F;
  bags_ = {40};
  for (int word = 0; word < bags_.columns; ++word) {
    bags_.add(word, 1);
    bags_.end_row();
  }
  for (const int topics : {20, 260}) {
    start_from(topics, random_.topics(bags_.columns, topics), 1);
    check_draws(100);
  }
}

TEST_P(Gibbs, DrawsExactlyWithDocumentsOfBothRowFormats) {
  beta_ = 50;
  start(5, {17'000, 40, 3}, 1);
  check_draws(8, 3);
}

TEST_P(Gibbs, CountsADocumentOfAMillionTokens) {
  start(3, {1'000'000, 5, 0}, 1);
  sampler_->sweep(0);
  check_counts();
}

TEST_P(Gibbs, CountsBeyondTheWidestEntry) {
  constexpr int kRepeats = 270'000;
  bags_ = {2, {0, 1, 3}, {0, 0, 1}, {kRepeats, 2, 1}};
  start_from(9000, std::vector<Topic>(kRepeats + 3, 8999), 1);
  sampler_->sweep(0);
  check_counts();
  EXPECT_GT(state().totals[8999], kRepeats - 40);
}

TEST_P(Gibbs, OneTopicTakesEverything) {
  start(1, {0, 5, 70}, 2);
  sampler_->sweep(0);
  EXPECT_THAT(sampler_->assignments(), testing::Each(0));
  check_counts();
}

TEST_P(Gibbs, TheExtremeRandomNumbersGiveValidTopics) {
  for (const auto& [seed, unit] : {std::pair{3313741ULL, 0.0F}, {15626855ULL, 1 - 0x1p-24F}}) {
    ASSERT_EQ(unit_float(Random{seed, Stream::kGibbs, 0}(0).word[0]), unit);
    for (const int length : {1, 9}) {
      bags_ = random_.bags({length}, 3);
      start_from(37, random_.topics(length, 37), 1, seed);
      sampler_->sweep(0);
      ASSERT_THAT(sampler_->assignments(), testing::Each(testing::Lt(37)));
      check_counts();
    }
  }
}

TEST_P(Gibbs, NeitherThreadsNorStatisticsNorRestartsChangeTheChain) {
  bags_ = random_.bags(std::vector<int>(is_cpu() ? 800 : 60, 25), 300);
  for (const int topics : {20, 300}) {
    const std::vector<Topic> assigned = random_.topics(token_offsets(bags_).back(), topics);
    const auto run = [&](int threads, std::uint64_t seed, auto after_sweep) {
      set_threads(threads);
      start_from(topics, assigned, 2, seed);
      for (int sweep = 0; sweep < 3; ++sweep) {
        sampler_->sweep(sweep);
        after_sweep();
      }
      return sampler_->assignments();
    };
    const std::vector<Topic> first = run(1, 5, [] {});
    EXPECT_EQ(run(4, 5, [&] { check_counts(); }), first);
    EXPECT_EQ(run(1, 5, [&] { start_from(topics, sampler_->assignments(), 2); }), first);
    EXPECT_NE(run(1, 6, [] {}), first);
  }
}

TEST_P(Gibbs, MovesEveryBatchOfALargeCorpus) {
  if (!is_cpu()) GTEST_SKIP() << "only the CPU has batches";
  constexpr int kDocuments = 260;
  constexpr int kLength = 4096;
  bags_ = {70};
  for (int document = 0; document < kDocuments; ++document) {
    bags_.add(document % bags_.columns, kLength);
    bags_.end_row();
  }
  const std::vector<Topic> before = random_.topics(kDocuments * kLength, 3);
  start_from(3, before, 1);
  ASSERT_GT(sampler_->phases(), 1);
  sampler_->sweep(0);
  const std::vector<Topic> after = sampler_->assignments();
  for (int first = 0; first < kDocuments * kLength; first += kLength) {
    ASSERT_FALSE(std::equal(&before[first], &before[first] + kLength, &after[first]));
  }
  const GibbsStatistics moved = sampler_->statistics();
  start_from(3, after, 1);
  EXPECT_EQ(sampler_->statistics().words, moved.words);
}

TEST_P(Gibbs, ACardHoldsAtMostSixteenBytesAToken) {
  if (is_cpu()) GTEST_SKIP() << "the limit is for cards";
  const auto peak = [&](int documents) {
    sampler_.reset();
    backend().take_peak_bytes();
    start(100, std::vector<int>(documents, 300), 1);
    return backend().take_peak_bytes();
  };
  const std::size_t fixed = peak(100);
  EXPECT_LE(peak(200) - fixed, 16 * 100 * 300);
}

TOPICK_TEST_ON_EVERY_BACKEND(Gibbs);

}  // namespace
}  // namespace topick::test
