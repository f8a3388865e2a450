#include "algebra/inverse.hpp"

#include <Eigen/Cholesky>

#include "core/parallel.hpp"
#include "topick/error.hpp"

namespace topick {

Matrix inverse_of_definite(Matrix matrix) {
  constexpr std::int64_t kColumns = 256;
  const std::int64_t size = matrix.rows;
  Eigen::Map<Eigen::MatrixXf> factor(matrix.values.data(), size, size);
  if (Eigen::LLT<Eigen::Ref<Eigen::MatrixXf>>(factor).info() != Eigen::Success) {
    throw Error("a matrix is singular in single precision: raise --lambda");
  }
  // A trailing block of the inverse needs only that block of the factor.
  Matrix result(size, size);
  Eigen::Map<Eigen::MatrixXf> inverse(result.values.data(), size, size);
  parallel_runs(size, kColumns, [&](std::int64_t first, std::int64_t last) {
    const auto lower =
        factor.bottomRightCorner(size - first, size - first).triangularView<Eigen::Lower>();
    Eigen::MatrixXf columns = Eigen::MatrixXf::Identity(size - first, last - first);
    lower.solveInPlace(columns);
    lower.transpose().solveInPlace(columns);
    inverse.block(first, first, last - first, size - first) = columns.transpose();
    inverse.block(first, first, size - first, last - first) = columns;
  });
  return result;
}

}  // namespace topick
