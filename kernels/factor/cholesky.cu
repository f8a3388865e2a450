// One small factorization a half-sweep. Doing it here keeps the sweep free of copies and waits.
// Gaussian elimination leaves L' in the upper triangle, and the same row operations on the identity
// leave inv(L) in the lower one, both but for a scale on each row.
#include "factor/cholesky.hpp"

#include <algorithm>

#include "common/warp.cuh"

namespace topick::cuda {
namespace {

constexpr int kMostThreads = 1024;
// Raises the diagonal by more than rounding can have taken off an eigenvalue.
constexpr float kGramRounding = 1e-5F;

/// row -= factor * pivot_row, in columns [first, last), by a warp. Loads go ahead of the stores.
__device__ void subtract(float* row, float factor, const float* pivot_row, int first, int last) {
  constexpr int kLoads = 4;
#pragma unroll 1
  for (int base = first + Warp::lane(); base < last; base += kLoads * kWarp) {
    float result[kLoads];
#pragma unroll
    for (int j = 0, c = base; j < kLoads; ++j, c += kWarp)
      result[j] = c < last ? row[c] - factor * pivot_row[c] : 0;
#pragma unroll
    for (int j = 0, c = base; j < kLoads; ++j, c += kWarp) {
      if (c < last) row[c] = result[j];
    }
  }
}

/// One block, with a warp for each row below the pivot's. A step only reads the pivot's row.
template <bool kInShared>
__global__ void __launch_bounds__(kMostThreads, 1)
    cholesky(DeviceRows gram, float lambda, float* root, float* inverse_root) {
  const int size = gram.columns;
  float* const work = kInShared ? dynamic_shared<float>() : gram.data;
  const auto for_each_element = [&](auto visit) {
    for (int i = Warp::in_block(); i < size; i += Warp::per_block()) {
      for (int c = Warp::lane(); c < size; c += kWarp) visit(i, c, i * size + c);
    }
  };
  // No true pivot is below lambda, though rounding can say so. A NaN goes through.
  const auto pivot = [&](int j) {
    const float rest = work[j * size + j];
    return (rest < 0 ? 0 : rest) + lambda;
  };

  for_each_element(
      [&](int i, int c, int at) { work[at] = gram.data[at] * (i == c ? 1 + kGramRounding : 1); });
  __syncthreads();
  for (int j = 0; j + 1 < size; ++j) {
    const float* const pivot_row = work + j * size;
    const float inverse_pivot = 1 / pivot(j);
    for (int i = j + 1 + Warp::in_block(); i < size; i += Warp::per_block()) {
      float* const row = work + i * size;
      const float factor = pivot_row[i] * inverse_pivot;
      subtract(row, factor, pivot_row, 0, j);
      if (Warp::lane() == 0) row[j] = -factor;
      subtract(row, factor, pivot_row, i, size);
    }
    __syncthreads();
  }
  for_each_element([&](int i, int c, int at) {
    const float scale = sqrtf(pivot(i));
    root[at] = c > i ? 0 : c == i ? scale : work[c * size + i] / sqrtf(pivot(c));
    inverse_root[at] = c > i ? 0 : (c == i ? 1 : work[at]) / scale;
  });
}

}  // namespace

void factorize(Context& context, DeviceRows gram, float lambda, DeviceRows root,
               DeviceRows inverse_root) {
  const std::size_t bytes = sizeof(float) * gram.columns * gram.columns;
  const bool fits = bytes <= context.card().shared_bytes;
  // The stride is a multiple of 8, so there is a warp for every four rows.
  const Grid grid{1, std::min(kMostThreads, gram.stride / 4 * kWarp), fits ? bytes : 0};
  launch(context, fits ? cholesky<true> : cholesky<false>, grid, gram, lambda, root.data,
         inverse_root.data);
}

}  // namespace topick::cuda
