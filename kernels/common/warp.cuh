// Launching, and the few collective operations that all kernels are built from. Sums are taken in
// a fixed order, so no result depends on scheduling.
#pragma once

#include <cstddef>
#include <cstdint>

#include "common/context.hpp"
#include "core/parallel.hpp"
#include "platform.cuh"

namespace topick::cuda {

inline constexpr int kWarp = 32;
inline constexpr unsigned kWholeWarp = ~0U;

struct Grid {
  std::int64_t blocks;
  int threads;
  std::size_t shared_bytes = 0;
};

/// A thread for each of `count` things.
inline Grid grid_for(std::int64_t count, int threads = 256) {
  return {ceil_div(count, threads), threads};
}

/// An empty grid does nothing.
template <class... Parameters, class... Arguments>
void launch(Context& context, void (*kernel)(Parameters...), Grid grid, Arguments... arguments) {
  if (grid.blocks == 0) return;
  launch_grid(context.runtime().queue(), kernel, grid.blocks, grid.threads, grid.shared_bytes,
              arguments...);
}

__device__ inline std::int64_t thread_in_grid() {
  return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

/// kLanes neighbouring lanes of a warp that work as one.
template <int kLanes>
struct Group {
  /// Who takes part in a call: this group alone, or all the warp's groups in step.
  unsigned mask = kWholeWarp;

  __device__ static Group alone() {
    return {kWholeWarp >> (kWarp - kLanes) << (threadIdx.x % kWarp - lane())};
  }

  __device__ static int lane() { return threadIdx.x % kLanes; }
  __device__ static int in_block() { return threadIdx.x / kLanes; }
  __device__ static int per_block() { return blockDim.x / kLanes; }

  /// Every lane gets the same sum, bit for bit.
  template <class T>
  __device__ T sum(T value) const {
#pragma unroll
    for (int gap = kLanes / 2; gap > 0; gap /= 2)
      value += __shfl_xor_sync(mask, value, gap, kLanes);
    return value;
  }

  template <class T>
  __device__ T inclusive_sum(T value) const {
#pragma unroll
    for (int gap = 1; gap < kLanes; gap *= 2) {
      const T below = __shfl_up_sync(mask, value, gap, kLanes);
      if (lane() >= gap) value += below;
    }
    return value;
  }

  template <class T>
  __device__ T from_last_lane(T value) const {
    if constexpr (kLanes == 1) return value;
    return __shfl_sync(mask, value, kLanes - 1, kLanes);
  }

  /// The first lane that votes, or lane 0 if none does. A ballot would take the groups one by one.
  __device__ int first_lane(bool vote) const {
    int first = vote ? lane() : kLanes;
#pragma unroll
    for (int gap = kLanes / 2; gap > 0; gap /= 2)
      first = min(first, __shfl_xor_sync(mask, first, gap, kLanes));
    return first & (kLanes - 1);
  }
};

using Warp = Group<kWarp>;

/// The sum over the block's earlier threads. Put a barrier between two calls.
template <class T>
__device__ T block_exclusive_sum(T value, T* warp_totals) {
  const T through = Warp{}.inclusive_sum(value);
  T before = __shfl_up_sync(kWholeWarp, through, 1);
  if (Warp::lane() == 0) before = 0;
  if (Warp::lane() == kWarp - 1) warp_totals[Warp::in_block()] = through;
  __syncthreads();
#pragma unroll 1
  for (int warp = 0; warp < Warp::in_block(); ++warp) before += warp_totals[warp];
  return before;
}

/// The sum over all the block's threads, from what `block_exclusive_sum` has left.
template <class T>
__device__ T block_total(const T* warp_totals) {
  T total = 0;
#pragma unroll 1
  for (int warp = 0; warp < Warp::per_block(); ++warp) total += warp_totals[warp];
  return total;
}

}  // namespace topick::cuda
