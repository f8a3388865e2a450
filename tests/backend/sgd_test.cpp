#include <cmath>
#include <numeric>
#include <set>

#include "cpu/sgd_blocks.hpp"
#include "reference/reference.hpp"
#include "support/backends.hpp"
#include "support/generate.hpp"

namespace topick::test {
namespace {

using reference::Vector;

class Sgd : public BackendTest {
 protected:
  static constexpr SgdEpoch kEpoch{.number = 0, .rate = 0.3F, .bias_rate = 0.2F, .lambda = 0.5F};

  SgdSide random_side(std::int32_t rows, std::int32_t rank) {
    const float bound = 1.5F / std::pow(static_cast<float>(rank), 0.25F);
    SgdSide side{random_.matrix(rows, rank, -bound, bound), std::vector<SgdRow>(rows)};
    for (SgdRow& row : side.rows) {
      row = {random_.between(-0.3F, 0.3F), random_.between(0.5F, 1), random_.between(0.5F, 2),
             random_.between(0, 1)};
    }
    return side;
  }

  static SgdSide zero_side(std::int32_t rows, float pace) {
    return {Matrix(rows, 1), std::vector<SgdRow>(rows, {.pace = pace})};
  }

  /// A row's factors, and last its bias.
  static Vector parameters(const SgdSide& side, std::int32_t row) {
    Vector all(side.factors[row].begin(), side.factors[row].end());
    all.push_back(side.rows[row].bias);
    return all;
  }

  static double score(const Vector& user, const Vector& item) {
    return std::inner_product(user.begin(), user.end() - 1, item.begin(),
                              user.back() + item.back());
  }

  /// `after` must be a step down `loss`, whose slope at `x` is found by finite differences.
  template <class Loss>
  void expect_step(Vector& x, Loss loss, const SgdSide& after, std::int32_t row, double least) {
    constexpr double kNudge = 1e-6;
    const SgdRow settings = after.rows[row];
    const double rate = kEpoch.rate * settings.pace, base = loss();
    const Vector actual = parameters(after, row);
    for (std::size_t k = 0; k < x.size(); ++k) {
      const double old = std::exchange(x[k], x[k] + kNudge);
      const double slope = (loss() - base) / kNudge;
      x[k] = old;
      const double expected =
          k + 1 < x.size()
              ? std::max((old - rate * slope) / (1 + rate * kEpoch.lambda * settings.penalty),
                         least)
              : old - kEpoch.bias_rate * settings.pace * (slope + settings.bias_penalty * old);
      ASSERT_NEAR(actual[k], expected, is_cpu() ? 2e-5 : 2e-3) << "row " << row << " at " << k;
    }
  }

  Generator random_;
};

TEST_P(Sgd, ASquaredStepFollowsTheGradientAtEveryRank) {
  SparseRows entries{4};  // No two entries share a row, so their order cannot matter.
  const std::vector<SgdPair> pairs{{0, 2}, {1, 0}, {2, 3}};
  for (const SgdPair pair : pairs) {
    entries.add(pair.item, random_.between(-1, 1));
    entries.end_row();
  }
  for (const std::int32_t rank : {1, 9, 100, 200, 300, 1024}) {
    SCOPED_TRACE(rank);
    const SgdSetup setup{SgdLoss::kSquared, rank, rank == 9 || rank == 300, 1, pairs};
    const auto solver = backend().sgd_solver(entries, setup);
    solver->start_from({random_side(3, rank), random_side(4, rank)});
    const SgdState before = solver->state();
    const std::vector<float> scores = solver->probe();
    solver->run(kEpoch);
    const SgdState after = solver->state();

    for (const SgdPair pair : pairs) {
      Vector user = parameters(before.users, pair.user), item = parameters(before.items, pair.item);
      EXPECT_NEAR(scores[pair.user], score(user, item), 1e-5);
      const auto loss = [&] {
        return std::pow(entries.values[pair.user] - score(user, item), 2) / 2;
      };
      expect_step(user, loss, after.users, pair.user, setup.least_factor());
      expect_step(item, loss, after.items, pair.item, setup.least_factor());
    }
    EXPECT_EQ(parameters(after.items, 1), parameters(before.items, 1));
  }
}

TEST_P(Sgd, ARankingStepFollowsTheGradientAndNeverTakesALikeAsRival) {
  const SparseRows likes{2, {0, 1}, {1}, {1}};
  for (const std::int32_t rank : {3, 100, 600}) {
    SCOPED_TRACE(rank);
    const auto solver = backend().sgd_solver(likes, {SgdLoss::kRanking, rank, false, 1});
    SgdState start{random_side(1, rank), random_side(2, rank)};
    start.users.rows[0].bias = 0;
    int steps = 0;
    for (SgdEpoch epoch = kEpoch; epoch.number < 12; ++epoch.number) {
      solver->start_from(start);
      const SgdState before = solver->state();
      solver->run(epoch);
      const SgdState after = solver->state();
      if (after.items.factors == before.items.factors) continue;  // It drew the like.
      ++steps;
      Vector user = parameters(before.users, 0);
      Vector rival = parameters(before.items, 0), liked = parameters(before.items, 1);
      const auto loss = [&] {
        return std::log1p(std::exp(score(user, rival) - score(user, liked)));
      };
      expect_step(user, loss, after.users, 0, -INFINITY);
      expect_step(rival, loss, after.items, 0, -INFINITY);
      expect_step(liked, loss, after.items, 1, -INFINITY);
    }
    EXPECT_THAT(steps, testing::AllOf(testing::Gt(1), testing::Lt(11)));
  }
}

// With tiny steps, a bias counts the values that it has met.
TEST_P(Sgd, AnEpochTakesEveryEntryOnce) {
  std::vector<int> lengths(is_cpu() ? 2500 : 520);  // several blocks, or two groups at once
  for (int& length : lengths) length = random_.below(SgdRun::kMostEntries + 1);
  const SparseRows entries = random_.sparse(lengths, 70, 1, 2);
  const auto solver = backend().sgd_solver(entries, {SgdLoss::kSquared, 1, false, 1});
  solver->start_from({zero_side(entries.rows(), 1), zero_side(entries.columns, 0)});
  solver->run({.bias_rate = 1e-6F});
  const SgdState state = solver->state();
  for (std::int32_t user = 0; user < entries.rows(); ++user) {
    const std::span<const float> values = entries.view().values_of(user);
    ASSERT_NEAR(state.users.rows[user].bias * 1e6, std::reduce(values.begin(), values.end()), 0.01);
  }
}

TEST_P(Sgd, AVeryPopularItemLearnsAndTeachesEveryUser) {
  const SparseRows entries = random_.sparse(std::vector(9000, 1), 1, 0.5F, 1.5F);
  const auto solver = backend().sgd_solver(entries, {SgdLoss::kSquared, 1, false, 1});
  solver->start_from({zero_side(entries.rows(), 1), zero_side(1, 1)});
  solver->run({.bias_rate = 0.005F});
  const SgdState state = solver->state();
  EXPECT_NEAR(state.items.rows[0].bias, 1, 0.06);
  EXPECT_LE(std::ranges::count(state.users.rows, 0, &SgdRow::bias), 1);
}

TOPICK_TEST_ON_EVERY_BACKEND(Sgd);

TEST(SgdBlocks, ShareNoRowsAndEachEpochHasEveryEntryInANewOrder) {
  const SparseRows matrix = Generator().sparse({0, 5000, 1, 33, 64, 0, 2000, 7}, 6001, 0, 1);
  const cpu::SgdBlocks blocks(matrix, 1, 2, 4);
  std::vector<std::pair<std::int32_t, std::int32_t>> all, epochs[2];
  for (std::int32_t user = 0; user < matrix.rows(); ++user) {
    for (const std::int32_t item : matrix.view().indices_of(user))
      all.emplace_back(user, blocks.slot_of(item));
  }
  for (const int key : {0, 1}) {
    for (int block = 0; block < 8; ++block) {
      cpu::SgdOrder order(blocks.block(block / 4, block % 4), key);
      for (std::array<cpu::SgdStep, cpu::SgdOrder::kBatchSteps> room; !order.is_done();) {
        for (const cpu::SgdStep step : order.next(room)) {
          epochs[key].emplace_back(step.user, step.item);
          EXPECT_EQ(step.user > 1 ? 1 : 0, block / 4);
          EXPECT_EQ(step.item / (blocks.slots() / 4), block % 4);
        }
      }
    }
    EXPECT_TRUE(std::multiset(epochs[key].begin(), epochs[key].end()) ==
                std::multiset(all.begin(), all.end()));
  }
  EXPECT_NE(epochs[0], epochs[1]);
}

}  // namespace
}  // namespace topick::test
