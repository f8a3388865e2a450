#include <cmath>
#include <limits>

#include "reference/reference.hpp"
#include "support/backends.hpp"
#include "support/generate.hpp"
#include "topick/error.hpp"

namespace topick::test {
namespace {

class LeastSquares : public BackendTest {
 protected:
  Matrix solve(const SparseRows& confidences, MatrixView fixed, MatrixView prior,
               const Ridge& ridge, MatrixView start) {
    const DeviceMatrix solved = backend().upload(start);
    const DeviceMatrix priors = prior.rows > 0 ? backend().upload(prior) : DeviceMatrix();
    backend().solve_rows(*backend().upload(confidences), backend().upload(fixed), priors, ridge,
                         solved);
    return backend().download(solved);
  }

  void check(int rank, const std::vector<int>& lengths, int fixed_rows, bool has_prior) {
    SCOPED_TRACE(rank);
    const Ridge ridge{0.05F, 0.3F, 40};
    const SparseRows confidences = random_.sparse(lengths, fixed_rows, 0.05F, 2);
    const Matrix fixed = random_.matrix(fixed_rows, rank, -0.2F, 0.3F);
    const Matrix prior = random_.matrix(has_prior ? confidences.rows() : 0, rank, -0.3F, 0.3F);
    const Matrix solved = solve(confidences, fixed, prior, ridge,
                                random_.matrix(confidences.rows(), rank, -0.1F, 0.1F));
    for (std::int32_t row = 0; row < confidences.rows(); ++row) {
      const reference::Vector exact = reference::ridge_solution(
          confidences, row, fixed, has_prior ? prior[row] : std::span<const float>(),
          ridge.background, ridge.lambda);
      EXPECT_LT(reference::relative_error(solved[row], exact), tolerance()) << "row " << row;
    }
  }

  /// A card whitens in TF32, and holds the result in fp16.
  double tolerance() const { return is_cpu() ? 1e-4 : 1e-2; }

  Generator random_;
};

TEST_P(LeastSquares, ConvergesToTheExactSolutionAtAnyRank) {
  for (const int rank : {1, 7, 64, 65, 130})
    check(rank, {0, 1, 2, 7, 8, 9, 33, 80}, 90, rank % 2 == 1);
}

TEST_P(LeastSquares, ConvergesAtHighRanks) {
  check(257, {0, 3, 40}, 50, true);
  check(kMaxRank, {12}, 16, true);
}

TEST_P(LeastSquares, ConvergesOnRowsTooLongToCache) {
  check(20, {2000, 1000, 5}, 2100, false);
  check(100, {300}, 320, true);
}

// Their Gram matrices are summed by one, two and three blocks, and not at all.
TEST_P(LeastSquares, ConvergesOnLongRowsAtHighRanks) {
  for (const int rank : {128, 200, 256, 264}) check(rank, {790}, 800, false);
}

TEST_P(LeastSquares, ConvergesWhetherTheSolvedRowsAreFewOrMany) {
  if (!is_cpu()) GTEST_SKIP() << "only the CPU has two ways";
  check(70, {1500, 3, 1024, 0, 1027}, 1600, true);  // The long ones cross a tile.
  std::vector<int> lengths(300);
  for (int& length : lengths) length = random_.below(12);
  lengths[7] = 1101;
  check(9, lengths, 1200, true);
}

TEST_P(LeastSquares, OneStepIsTheBestAlongThePreconditionedResidual) {
  // With G = diag(2, 5) and one entry, A = diag(2, 5) + (3 - 1) y y' and b = 3 y, for y = (1, 0).
  const std::vector<float> items{1, 0, 0, 2};
  const Matrix user =
      solve({2, {0, 1}, {0}, {3}}, {items.data(), 2, 2}, {}, {1, 1, 1}, Matrix(1, 2, 1));
  const double residual[] = {3 - 4, 0 - 5}, direction[] = {residual[0] / 2, residual[1] / 5};
  const double length = (residual[0] * direction[0] + residual[1] * direction[1]) /
                        (4 * direction[0] * direction[0] + 5 * direction[1] * direction[1]);
  EXPECT_LT(
      reference::relative_error(user[0], {1 + length * direction[0], 1 + length * direction[1]}),
      tolerance());
}

TEST_P(LeastSquares, BorrowingAndTransposingChangeNothing) {
  const Matrix fixed = random_.matrix(30, 5, -1, 1);
  for (const float most : {1.0F, 3.0F}) {
    const SparseRows entries = random_.sparse({0, 1, 6, 30}, 30, 1, most);
    const Matrix expected = solve(entries, fixed, {}, {0.1F, 1, 3}, Matrix(4, 5));
    for (const auto& sparse :
         {backend().borrow(entries), backend().upload_transposed(transposed(entries))}) {
      const DeviceMatrix solved = backend().zeros(4, 5);
      backend().solve_rows(*sparse, backend().upload(fixed), {}, {0.1F, 1, 3}, solved);
      EXPECT_TRUE(backend().download(solved) == expected);
    }
  }
}

TEST_P(LeastSquares, TakesValuesAsTargetsUnderOneConfidence) {
  const SparseRows targets = random_.sparse({0, 1, 9, 80, 700}, 720, -3, 3);
  const Matrix fixed = random_.matrix(720, 20, -0.2F, 0.3F);
  const Matrix prior = random_.matrix(5, 20, -0.3F, 0.3F);
  for (const float background : {1e-5F, 0.05F}) {
    const Ridge ridge{background, 0.3F, 60, 2};
    const Matrix solved = solve(targets, fixed, prior, ridge, Matrix(5, 20));
    SparseRows confidences = targets;
    std::ranges::fill(confidences.values, ridge.confidence);
    for (std::int32_t row = 0; row < targets.rows(); ++row) {
      // The oracle's targets are 1; the rest of each one's pull can be carried by the prior.
      std::vector<float> shifted(prior[row].begin(), prior[row].end());
      for (std::int64_t i = targets.offsets[row]; i < targets.offsets[row + 1]; ++i) {
        const double rest = ridge.confidence * (targets.values[i] - 1.0) / ridge.lambda;
        for (int k = 0; k < 20; ++k) shifted[k] += rest * fixed[targets.indices[i]][k];
      }
      const reference::Vector exact =
          reference::ridge_solution(confidences, row, fixed, shifted, background, ridge.lambda);
      EXPECT_LT(reference::relative_error(solved[row], exact), tolerance()) << "row " << row;
    }
  }
}

TEST_P(LeastSquares, SolvesAKnownCase) {
  const std::vector<float> items{1, 0, 0, 1, 1, 1};
  const Matrix user =
      solve({3, {0, 1}, {0}, {3}}, {items.data(), 3, 2}, {}, {1, 1, 10}, Matrix(1, 2));
  EXPECT_LT(reference::relative_error(user[0], {9.0 / 14, -3.0 / 14}), tolerance());
}

TEST_P(LeastSquares, AFewStepsGoOnFromThePresentValue) {
  const SparseRows confidences = random_.sparse({25}, 60, 1, 5);
  const Matrix fixed = random_.matrix(60, 16, -1, 1);
  const reference::Vector exact = reference::ridge_solution(confidences, 0, fixed, {}, 0.1, 1);
  Matrix row = solve(confidences, fixed, {}, {0.1F, 1, 2}, Matrix(1, 16));
  const double first_error = reference::relative_error(row[0], exact);
  for (int call = 0; call < 6; ++call) row = solve(confidences, fixed, {}, {0.1F, 1, 2}, row);
  EXPECT_LT(reference::relative_error(row[0], exact), first_error / 5);
}

TEST_P(LeastSquares, ANanIsNeverHidden) {
  Matrix fixed = random_.matrix(5, 3, -1, 1);
  fixed[4][1] = std::numeric_limits<float>::quiet_NaN();
  try {
    const Matrix solved = solve({5, {0, 1}, {0}, {1}}, fixed, {}, {0.1F, 1, 3}, Matrix(1, 3));
    EXPECT_THAT(solved.values, testing::Contains(testing::IsNan()));
  } catch (const Error& failure) {
    EXPECT_THAT(failure.what(), testing::HasSubstr("diverged"));
  }
}

TEST_P(LeastSquares, ThreadsDoNotChangeTheResult) {
  const int rows = is_cpu() ? 5000 : 20;
  std::vector<int> lengths(rows, 6);
  if (is_cpu()) std::fill_n(lengths.begin(), 7, 1100);  // These are grouped by the thread count.
  const SparseRows confidences = random_.sparse(lengths, rows, 1, 2);
  const Matrix fixed = random_.matrix(rows, 24, -1, 1);
  const auto run = [&](int threads) {
    set_threads(threads);
    return solve(confidences, fixed, {}, {0.01F, 1, 3}, Matrix(rows, 24));
  };
  EXPECT_TRUE(run(1) == run(3));
}

TOPICK_TEST_ON_EVERY_BACKEND(LeastSquares);

}  // namespace
}  // namespace topick::test
