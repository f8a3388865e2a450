#include <cmath>
#include <numeric>

#include "reference/reference.hpp"
#include "support/backends.hpp"
#include "support/generate.hpp"

namespace topick::test {
namespace {

using reference::relative_error;

constexpr std::array kRanks{1, 5, 64, 100, 200, 300, kMaxRank};

class Variational : public BackendTest {
 protected:
  /// The optimum of a concave function on the simplex is where its gradient is the same all over.
  static void expect_optimal(std::span<const float> theta, std::span<const float> counts,
                             std::span<const float> target, const SimplexFit& fit) {
    EXPECT_NEAR(std::accumulate(theta.begin(), theta.end(), 0.0), 1, 1e-5);
    const auto gain = [&](std::size_t k) {
      return (counts[k] + static_cast<double>(fit.smoothing)) / theta[k];
    };
    const auto loss = [&](std::size_t k) {
      return fit.pull * (static_cast<double>(theta[k]) - target[k]);
    };
    for (std::size_t k = 0; k < theta.size(); ++k) {
      ASSERT_GT(theta[k], 0);
      ASSERT_NEAR(gain(k) - loss(k), gain(0) - loss(0), 1e-4 * (gain(k) + gain(0) + fit.pull))
          << "topic " << k;
    }
  }

  Generator random_;
};

TEST_P(Variational, ExpectedCountsMatchTheReference) {
  const SparseRows entries = random_.sparse({0, 1, 3, 17, 70, 800}, 810, 1, 9);
  for (const int rank : kRanks) {
    const Matrix own = random_.proportions(entries.rows(), rank);
    const Matrix other = random_.proportions(entries.columns, rank);
    const DeviceMatrix in_place = backend().upload(own);
    backend().expected_counts(*backend().upload(entries), in_place, backend().upload(other),
                              in_place);
    const Matrix counts = backend().download(in_place);
    for (std::int32_t row = 0; row < entries.rows(); ++row) {
      EXPECT_LT(relative_error(counts[row], reference::expected_counts(entries, row, own, other)),
                1e-5)
          << "rank " << rank << ", row " << row;
    }
  }
}

TEST_P(Variational, LongRowsOfOnesMatchTheReference) {
  const SparseRows entries = random_.sparse({1030, 2, 1201}, 1300, 1, 1);
  const Matrix own = random_.proportions(3, 70), other = random_.proportions(1300, 70);
  const DeviceMatrix counts = backend().zeros(3, 70);
  backend().expected_counts(*backend().borrow(entries), backend().upload(own),
                            backend().upload(other), counts);
  for (std::int32_t row = 0; row < 3; ++row) {
    EXPECT_LT(relative_error(backend().download(counts)[row],
                             reference::expected_counts(entries, row, own, other)),
              1e-5);
  }
}

TEST_P(Variational, ASliceThatTheBackendTransposesCountsAsOneThatTheHostDid) {
  std::vector<int> lengths(90);
  for (int& length : lengths) length = random_.below(40);
  lengths[7] = 300;
  const SparseRows whole = random_.sparse(lengths, 310, 1, 9);
  const SparseView entries = whole.view().slice(2, 85);
  const DeviceMatrix own = backend().upload(random_.proportions(310, 5));
  const DeviceMatrix other = backend().upload(random_.proportions(85, 5));
  const auto counts_of = [&](const DeviceSparse& by_column) {
    const DeviceMatrix counts = backend().zeros(310, 5);
    backend().expected_counts(by_column, own, other, counts);
    return backend().download(counts).values;
  };
  EXPECT_EQ(counts_of(*backend().upload_transposed(entries)),
            counts_of(*backend().upload(transposed(entries))));
}

TEST_P(Variational, ProportionsReachTheOptimum) {
  for (const int rank : kRanks) {
    for (const SimplexFit fit :
         {SimplexFit{1, 10}, {1e-4F, 1e4F}, {0.01F, 1e6F}, {100, 1e-3F}, {1, 0}}) {
      SCOPED_TRACE(testing::Message()
                   << rank << " topics, smoothing " << fit.smoothing << ", pull " << fit.pull);
      Matrix counts = random_.proportions(5, rank);
      for (int row = 0; row < 5; ++row) {
        for (float& count : counts[row])
          count *= std::pow(30.0F, row) - 1;  // From no words to many.
      }
      const Matrix target = random_.matrix(5, rank, -1, 1);
      const DeviceMatrix theta = backend().upload(random_.proportions(5, rank));
      backend().fit_proportions(backend().upload(counts), backend().upload(target), fit, theta);
      const Matrix fitted = backend().download(theta);
      for (int row = 0; row < 5; ++row) expect_optimal(fitted[row], counts[row], target[row], fit);
    }
  }
}

TEST_P(Variational, AStrongPullProjectsOntoTheSimplex) {
  const std::vector<float> target{0.8F, 0.6F, -1};
  const DeviceMatrix theta = backend().upload(Matrix(1, 3, 1.0F / 3));
  backend().fit_proportions(backend().zeros(1, 3),
                            backend().upload(MatrixView{target.data(), 1, 3}), {1e-4F, 1e3F},
                            theta);
  EXPECT_LT(relative_error(backend().download(theta)[0], {0.6, 0.4, 0}), 1e-4);
}

TEST_P(Variational, ColumnsAreSmoothedAndNormalised) {
  for (const auto& [rows, rank] : {std::pair{1, 1}, {9000, 3}, {70, 130}}) {
    const Matrix counts = random_.matrix(rows, rank, 0, 5);
    const DeviceMatrix matrix = backend().upload(counts);
    const DeviceMatrix totals = backend().zeros(1, rank);
    backend().normalize_columns(matrix, 0.25F, totals);

    reference::Vector sums(rank);
    reference::Vector exact(counts.values.size());
    for (std::size_t i = 0; i < exact.size(); ++i) sums[i % rank] += counts.values[i];
    for (std::size_t i = 0; i < exact.size(); ++i)
      exact[i] = (counts.values[i] + 0.25) / (sums[i % rank] + 0.25 * rows);
    EXPECT_LT(relative_error(backend().download(totals).values, sums), 1e-5);
    EXPECT_LT(relative_error(backend().download(matrix).values, exact), 1e-5);
  }
}

TEST_P(Variational, SumsMatchTheReference) {
  const SparseRows entries = random_.sparse({0, 1, 6, 150}, 160, 1, 9);
  for (const int rank : {3, 100, 600}) {
    const Matrix a = random_.proportions(entries.rows(), rank);
    const Matrix b = random_.matrix(entries.columns, rank, 0.1F, 0.8F);
    double likelihood = 0, misfit = 0, squares = 0, logs = 0, distance = 0;
    reference::Vector gram(static_cast<std::size_t>(rank) * rank);
    for (std::int32_t row = 0; row < entries.rows(); ++row) {
      for (std::int64_t j = entries.offsets[row]; j < entries.offsets[row + 1]; ++j) {
        const double product = reference::dot(a[row], b[entries.indices[j]]);
        likelihood += entries.values[j] * std::log(product);
        misfit += entries.values[j] * (1 - product) * (1 - product);
        squares += product * product;
      }
      for (int k = 0; k < rank; ++k) {
        logs += std::log(static_cast<double>(a[row][k]));
        distance += std::pow(static_cast<double>(a[row][k]) - b[row][k], 2);
        for (int l = 0; l < rank; ++l)
          gram[k * rank + l] += static_cast<double>(a[row][k]) * a[row][l];
      }
    }
    const auto sparse = backend().upload(entries);
    const DeviceMatrix left = backend().upload(a);
    const DeviceMatrix right = backend().upload(b);
    EXPECT_NEAR(backend().sum(EntryTerm::kLogLikelihood, *sparse, left, right) / likelihood, 1,
                1e-5);
    EXPECT_NEAR(backend().sum(EntryTerm::kMisfit, *sparse, left, right) / misfit, 1, 1e-5);
    EXPECT_NEAR(backend().sum(EntryTerm::kSquare, *sparse, left, right) / squares, 1, 1e-5);
    EXPECT_NEAR(backend().sum(ElementTerm::kLog, left, left) / logs, 1, 1e-5);
    EXPECT_NEAR(backend().sum(ElementTerm::kSquaredDistance, left, right) / distance, 1, 1e-5);
    EXPECT_LT(relative_error(backend().gram(left).values, gram), 1e-5);
  }
}

TOPICK_TEST_ON_EVERY_BACKEND(Variational);

}  // namespace
}  // namespace topick::test
