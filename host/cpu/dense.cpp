#include "cpu/dense.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "core/parallel.hpp"
#include "topick/error.hpp"

namespace topick::cpu {
namespace {

using Dense = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

auto map(DeviceRows rows) {
  return Eigen::Map<Dense, 0, Eigen::OuterStride<>>(rows.data, rows.rows, rows.columns,
                                                    Eigen::OuterStride<>(rows.stride));
}
auto map(MatrixView matrix) {
  return Eigen::Map<const Dense>(matrix.data, matrix.rows, matrix.columns);
}

}  // namespace

Matrix gram(DeviceRows rows) {
  constexpr std::int64_t kMostBands = 64;
  const std::int32_t size = rows.columns;
  // Each band has its own sums, which must not outweigh its rows.
  const std::int64_t band_rows =
      std::max(std::int64_t{4} * rows.stride, ceil_div(rows.rows, kMostBands));
  const std::int64_t bands = ceil_div(rows.rows, band_rows);
  const DeviceMatrix parts = uninitialized(bands * size, size);
  parallel_runs(rows.rows, band_rows, [&](std::int64_t first, std::int64_t last) {
    const DeviceRows part = parts.slice(first / band_rows * size, size);
    std::fill(part[0], part[size], 0);
    add_gram(rows.slice(first, last - first), part);
  });
  Matrix result(size, size);
  parallel_for(size, [&](std::int64_t i) {
    float* const sums = result[i].data();
    for (std::int64_t band = 0; band < bands; ++band)
      std::transform(sums, sums + i + 1, parts[band * size + i], sums, std::plus());
  });
  for (std::int32_t i = 0; i < size; ++i) {
    for (std::int32_t j = 0; j < i; ++j) result[j][i] = result[i][j];
  }
  return result;
}

Whitening::Whitening(const Matrix& gram, float weight, float lambda)
    : root(Triangle::kLower, gram.rows),
      inverse(Triangle::kLower, gram.rows),
      inverse_transposed(Triangle::kUpper, gram.rows) {
  Eigen::MatrixXd system = weight * map(gram).cast<double>();
  system.diagonal().array() += lambda;
  Eigen::LLT<Eigen::MatrixXd> cholesky(system);
  if (cholesky.info() !=
      Eigen::Success) {  // Rounding in the Gram matrix can outweigh a tiny lambda.
    system.diagonal() *= 1 + 1e-4;
    cholesky.compute(system);
  }
  if (!system.allFinite() || cholesky.info() != Eigen::Success) {
    throw Error("training diverged: the factors overflow or are singular; raise the lambdas");
  }
  const std::int64_t size = gram.rows;
  map(root.values).leftCols(size).triangularView<Eigen::Lower>() =
      cholesky.matrixLLT().cast<float>();
  // Columns of the inverse need only the trailing block of the factor.
  parallel_runs(size, 32, [&](std::int64_t first, std::int64_t last) {
    const std::int64_t rest = size - first, width = last - first;
    Eigen::MatrixXd columns = Eigen::MatrixXd::Identity(rest, width);
    cholesky.matrixLLT()
        .bottomRightCorner(rest, rest)
        .triangularView<Eigen::Lower>()
        .solveInPlace(columns);
    map(inverse.values).block(first, first, rest, width) = columns.cast<float>();
    map(inverse_transposed.values).block(first, first, width, rest) =
        columns.transpose().cast<float>();
  });
}

}  // namespace topick::cpu
