#include <algorithm>
#include <cmath>

#include "reference/reference.hpp"
#include "support/backends.hpp"
#include "support/generate.hpp"

namespace topick::test {
namespace {

class Ranking : public BackendTest {
 protected:
  /// Small whole numbers multiply exactly, so the order has one right answer, ties included.
  Matrix whole_numbers(std::int64_t rows, std::int64_t columns, float bound) {
    Matrix matrix = random_.matrix(rows, columns, -bound, bound);
    for (float& value : matrix.values) value = std::round(value);
    return matrix;
  }

  void check(MatrixView queries, MatrixView items, SparseView excluded, std::int32_t n) {
    std::vector<RankKey> keys = backend().ranker(items)->best(queries, excluded, n);
    ASSERT_EQ(keys.size(), queries.rows * n);
    for (std::int32_t q = 0; q < queries.rows; ++q) {
      const std::span<RankKey> row = std::span(keys).subspan(static_cast<std::size_t>(q) * n, n);
      std::ranges::sort(row, std::greater());
      std::vector<std::int32_t> found;
      for (const RankKey key : row) {
        if (key == kNoItem) continue;
        found.push_back(item_of(key));
        EXPECT_EQ(score_of(key), reference::dot(queries[q], items[item_of(key)]));
      }
      ASSERT_EQ(found, reference::best_items(queries[q], items, excluded.indices_of(q), n))
          << "query " << q << ", n " << n;
    }
  }

  Generator random_;
};

TEST_P(Ranking, FindsTheBestItemsOutsideTheExcluded) {
  const Matrix items = whole_numbers(2300, 13, 30);
  const SparseRows excluded = random_.sparse({0, 1, 40, 2295, 2300}, 2300, 1, 1);
  for (const int n : {1, 10, 300, 2300}) check(whole_numbers(5, 13, 30), items, excluded, n);
}

TEST_P(Ranking, TiesGoToTheLowerItem) {
  const SparseRows excluded = random_.sparse({0, 9, 700}, 3000, 1, 1);
  check(whole_numbers(3, 2, 1), whole_numbers(3000, 2, 1), excluded, 25);
  check(Matrix(3, 2), whole_numbers(3000, 2, 1), excluded, 1111);
}

TEST_P(Ranking, TakesASliceOfTheExcluded) {
  const SparseRows excluded = random_.sparse({50, 900, 3}, 5001, 1, 1);
  check(whole_numbers(2, 9, 50), whole_numbers(5001, 9, 50), excluded.view().slice(1, 2), 100);
}

TEST_P(Ranking, ServesManyQueriesAndAnyWidth) {
  check(whole_numbers(150, 3, 9), whole_numbers(70, 3, 9),
        random_.sparse(std::vector<int>(150, 4), 70, 1, 1), 5);
  check(whole_numbers(2, 3000, 3), whole_numbers(9, 3000, 3), random_.sparse({0, 2}, 9, 1, 1), 4);
  check(whole_numbers(1, 1, 9), whole_numbers(1, 1, 9), random_.sparse({0}, 1, 1, 1), 1);
}

TEST_P(Ranking, ThreadsShareTheItemsOfAFewQueries) {
  if (!is_cpu()) return;
  set_threads(3);
  check(whole_numbers(3, 2, 20), whole_numbers(50'000, 2, 20),
        random_.sparse({0, 1, 900}, 50'000, 1, 1), 70);
}

TEST_P(Ranking, AScoreHasTheSameBitsInAnyBatch) {
  if (!is_cpu()) return;
  const Matrix items = random_.matrix(211, 37, -1, 1), queries = random_.matrix(85, 37, -1, 1);
  const SparseRows none = random_.sparse(std::vector<int>(85), 211, 1, 1);
  const auto ranker = backend().ranker(items);
  const std::vector<RankKey> together = ranker->best(queries, none, 1);
  for (std::int32_t q = 0; q < queries.rows; ++q)
    EXPECT_EQ(ranker->best(queries.view().slice(q, 1), none.view().slice(q, 1), 1)[0], together[q]);
}

TOPICK_TEST_ON_EVERY_BACKEND(Ranking);

}  // namespace
}  // namespace topick::test
