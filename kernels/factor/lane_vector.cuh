// A row of factors held in the registers of a group of lanes, eight dimensions to a slice.
#pragma once

#include <cstdint>

#include "common/memory.hpp"
#include "common/warp.cuh"

namespace topick::cuda {

struct alignas(16) Slice {
  float v[kSliceFloats];
};

/// As half2 members these would be copied one by one.
struct alignas(16) HalfSlice {
  std::uint32_t pair[kSliceFloats / 2];
};

__device__ inline Slice widen(const Slice& slice) { return slice; }

__device__ inline Slice widen(HalfSlice narrow) {
  Slice wide;
#pragma unroll
  for (int i = 0; i < kSliceFloats; i += 2) {
    const __half2 pair = reinterpret_cast<const __half2&>(narrow.pair[i / 2]);
    wide.v[i] = __low2float(pair);
    wide.v[i + 1] = __high2float(pair);
  }
  return wide;
}

__device__ inline HalfSlice narrow(const Slice& wide, float scale) {
  HalfSlice result;
#pragma unroll
  for (int i = 0; i < kSliceFloats; i += 2) {
    const __half2 pair = __floats2half2_rn(scale * wide.v[i], scale * wide.v[i + 1]);
    result.pair[i / 2] = reinterpret_cast<const std::uint32_t&>(pair);
  }
  return result;
}

__device__ inline Slice* slices_of(DeviceRows matrix, std::int64_t row) {
  return reinterpret_cast<Slice*>(matrix[row]);
}

/// Lane l holds slices l, l + kLanes, ... Unless a call names its lanes, the warp's groups must
/// make it together.
template <int kLanesOfGroup, int kSlicesOfLane>
struct LaneVector {
  static constexpr int kLanes = kLanesOfGroup;
  static constexpr int kDepth = kSlicesOfLane;
  static constexpr int kSlices = kLanes * kDepth;
  static constexpr int kMostWarps = kDepth == 1 ? 16 : 8;  // Deep vectors need the registers.
  using Lanes = Group<kLanes>;

  Slice slice[kDepth] = {};

  __device__ static int index(int depth) { return depth * kLanes + Lanes::lane(); }

  /// Zero beyond the row's `slices`.
  __device__ static LaneVector load(const Slice* row, int slices) {
    LaneVector vector;
#pragma unroll
    for (int d = 0; d < kDepth; ++d) {
      if (index(d) < slices) vector.slice[d] = row[index(d)];
    }
    return vector;
  }

  /// For inner loops: without a branch, lanes beyond the row repeat its last slice. That is
  /// harmless in a product with a vector that is zero there, and `trim` takes it out of a sum.
  template <class AnySlice>
  __device__ static LaneVector load_repeating(const AnySlice* row, int slices) {
    LaneVector vector;
#pragma unroll
    for (int d = 0; d < kDepth; ++d) vector.slice[d] = widen(row[min(index(d), slices - 1)]);
    return vector;
  }

  __device__ void trim(int slices) {
#pragma unroll
    for (int d = 0; d < kDepth; ++d) {
      if (index(d) >= slices) slice[d] = {};
    }
  }

  __device__ void store(Slice* row, int slices) const {
#pragma unroll
    for (int d = 0; d < kDepth; ++d) {
      if (index(d) < slices) row[index(d)] = slice[d];
    }
  }

  /// Calls `visit(dimension, element, the others' elements...)` for this lane's dimensions.
  template <class Visit, class... Others>
  __device__ void for_each(Visit visit, const Others&... others) {
#pragma unroll
    for (int d = 0; d < kDepth; ++d) {
#pragma unroll
      for (int i = 0; i < kSliceFloats; ++i)
        visit(index(d) * kSliceFloats + i, slice[d].v[i], others.slice[d].v[i]...);
    }
  }

  __device__ void add(float scale, const LaneVector& other) {
    for_each([=](int, float& x, float y) { x += scale * y; }, other);
  }

  __device__ friend float dot(LaneVector a, const LaneVector& b) { return dot(a, b, Lanes{}); }
  __device__ friend float dot(LaneVector a, const LaneVector& b, Lanes lanes) {
    float sum = 0;
    a.for_each([&](int, float x, float y) { sum += x * y; }, b);
    return lanes.sum(sum);
  }

  static constexpr std::size_t scratch_bytes(int warps) {
    return warps > 1 ? sizeof(Slice) * kSlices * (warps + 1) : 0;
  }

  /// Replaces each group's vector by the sum of the block's, the same for all bit for bit.
  __device__ void sum_over_block(Slice* scratch) {
#pragma unroll
    for (int gap = kLanes; gap < kWarp; gap *= 2) {
      for_each([=](int, float& x) { x += __shfl_xor_sync(kWholeWarp, x, gap); });
    }
    if (blockDim.x == kWarp) return;
    if (Warp::lane() < kLanes) store(scratch + (Warp::in_block() + 1) * kSlices, kSlices);
    __syncthreads();
    constexpr int kWidth = kSlices * kSliceFloats;
    auto* const parts = reinterpret_cast<float*>(scratch);
    for (int k = threadIdx.x; k < kWidth; k += blockDim.x) {
      float total = 0;
#pragma unroll 1
      for (int warp = 1; warp <= Warp::per_block(); ++warp) total += parts[warp * kWidth + k];
      parts[k] = total;
    }
    __syncthreads();
    *this = load(scratch, kSlices);
  }

  /// Enough warps that a lane meets about sixteen of a row's entries.
  static constexpr int warps_for(std::int64_t entries) {
    constexpr int kEntriesOfLane = 16 / kDepth;
    const std::int64_t warps = ceil_div(entries * kLanes, kWarp * kEntriesOfLane);
    return warps < 1 ? 1 : warps > kMostWarps ? kMostWarps : static_cast<int>(warps);
  }
};

/// Calls `use(vector)` with the smallest kind of vector that holds a row.
template <class Use>
void with_vector_for(DeviceRows matrix, Use use) {
  const int slices = matrix.stride / kSliceFloats;
  if (slices <= 8) return use(LaneVector<8, 1>{});
  if (slices <= 16) return use(LaneVector<16, 1>{});
  if (slices <= 32) return use(LaneVector<32, 1>{});
  if (slices <= 64) return use(LaneVector<32, 2>{});
  use(LaneVector<32, 4>{});
}

/// With `lanes` at 8, ranks 65 to 128 get two slices a lane. An entry then takes fewer shuffles,
/// and less of the work that every lane repeats, but more registers.
template <class Use>
void with_vector_for(DeviceRows matrix, int lanes, Use use) {
  const int slices = matrix.stride / kSliceFloats;
  if (lanes == 8 && slices > 8 && slices <= 16) return use(LaneVector<8, 2>{});
  with_vector_for(matrix, use);
}

}  // namespace topick::cuda
