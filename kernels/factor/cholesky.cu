// One small factorization a half-sweep. Doing it here keeps the sweep free of copies and waits.
#include "factor/cholesky.hpp"

#include "backend/backend.hpp"
#include "common/warp.cuh"

namespace topick::cuda {
namespace {

// Raises the diagonal by more than rounding can have taken off an eigenvalue.
constexpr float kGramRounding = 1e-5F;

/// One block, with a thread for each row of L, which it finishes a column at a time. Columns are
/// first written as rows, into the upper triangle, so that the threads' reads coalesce.
__global__ void __launch_bounds__(kMaxRank)
    cholesky(DeviceRows matrix, float lambda, DeviceRows identity) {
  __shared__ float root_of_pivot;
  const int i = threadIdx.x;
  const int size = matrix.columns;
  for (int j = 0; j < size; ++j) {
    const bool is_below = i >= j && i < size;
    float rest = 0;
    if (is_below) {
      rest = matrix[j][i] * (i == j ? 1 + kGramRounding : 1);
#pragma unroll 8
      for (int k = 0; k < j; ++k) rest -= matrix[k][i] * matrix[k][j];
    }
    // No true pivot is below lambda, though rounding can say so. A NaN goes through.
    if (i == j) root_of_pivot = sqrtf((rest < 0 ? 0 : rest) + lambda);
    __syncthreads();
    if (is_below) matrix[j][i] = i == j ? root_of_pivot : rest / root_of_pivot;
    __syncthreads();
  }
  for (int j = 0; j < size && i < size; ++j) {
    identity[j][i] = i == j ? 1 : 0;
    if (j >= i) continue;
    matrix[i][j] = matrix[j][i];
    matrix[j][i] = 0;
  }
}

}  // namespace

void factorize(DeviceRows gram, float lambda, DeviceRows identity) {
  launch(cholesky, {1, static_cast<int>(round_up(gram.columns, kWarp))}, gram, lambda, identity);
}

}  // namespace topick::cuda
