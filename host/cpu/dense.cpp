#include "cpu/dense.hpp"

#include <hwy/aligned_allocator.h>

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "core/parallel.hpp"
#include "topick/error.hpp"

// OpenBLAS's headers redeclare, with other types, what Eigen has declared.
extern "C" void openblas_set_num_threads(int threads);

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
auto map_mutable(Matrix& matrix) {
  return Eigen::Map<Dense>(matrix.values.data(), matrix.rows, matrix.columns);
}

struct HostStorage : DeviceMatrix::Storage {
  hwy::AlignedFreeUniquePtr<float[]> values;
};

}  // namespace

DeviceMatrix zeros(std::int64_t rows, std::int32_t columns) {
  const auto stride = static_cast<std::int32_t>(round_up(columns, kRowAlignment));
  auto storage = std::make_unique<HostStorage>();
  storage->values = hwy::AllocateAligned<float>(std::max<std::int64_t>(rows * stride, 1));
  if (!storage->values) throw std::bad_alloc();
  const DeviceRows view{storage->values.get(), rows, columns, stride};
  parallel_runs(rows, 4096, [&](std::int64_t first, std::int64_t last) {
    std::fill(view[first], view[last], 0);
  });
  return {view, std::move(storage)};
}

void use_serial_blas() { openblas_set_num_threads(1); }

void times_lower(DeviceRows rows, const Matrix& lower, bool transpose, float scale,
                 DeviceRows out) {
  if (transpose) {
    map(out).noalias() = scale * map(rows) * map(lower).transpose();
  } else {
    map(out).noalias() = scale * map(rows) * map(lower);
  }
}

void inner_products(MatrixView queries, MatrixView items, float* scores) {
  Eigen::Map<Dense>(scores, queries.rows, items.rows).noalias() =
      map(queries) * map(items).transpose();
}

Matrix gram(DeviceRows rows) {
  constexpr std::int64_t kMostBands = 64;
  constexpr std::int64_t kLeastBandRows = 2048;
  const std::int64_t band_rows = std::max(kLeastBandRows, ceil_div(rows.rows, kMostBands));
  std::vector<Dense> parts(ceil_div(rows.rows, band_rows));
  parallel_runs(rows.rows, band_rows, [&](std::int64_t first, std::int64_t last) {
    Dense& part = parts[first / band_rows].setZero(rows.columns, rows.columns);
    part.selfadjointView<Eigen::Lower>().rankUpdate(
        map(rows.slice(first, last - first)).transpose());
  });
  Dense lower = Dense::Zero(rows.columns, rows.columns);
  for (const Dense& part : parts) lower += part;
  Matrix result(rows.columns, rows.columns);
  map_mutable(result) = lower.selfadjointView<Eigen::Lower>();
  return result;
}

Whitening::Whitening(const Matrix& gram, float weight, float lambda)
    : root(gram.rows, gram.rows), inverse_root(gram.rows, gram.rows) {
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
  Eigen::MatrixXd inverse = Eigen::MatrixXd::Identity(gram.rows, gram.rows);
  cholesky.matrixL().solveInPlace(inverse);
  map_mutable(root) = Eigen::MatrixXd(cholesky.matrixL()).cast<float>();
  map_mutable(inverse_root) = inverse.cast<float>();
}

}  // namespace topick::cpu
