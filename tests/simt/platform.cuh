// Stands in for kernels/cuda/platform.cuh: the part of CUDA that the kernels use, on the emulator.
// It needs no CUDA toolkit. Add an intrinsic when a kernel needs it.
#pragma once

#include <algorithm>
#include <bit>
#include <cassert>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "simt/emulator.hpp"
#include "simt/queue.hpp"
#include "simt/wmma.hpp"

#define __global__
#define __device__
#define __shared__ static
#define __launch_bounds__(...)

inline const simt::Index& threadIdx = simt::place.thread;
inline const simt::Index& blockIdx = simt::place.block;
inline const simt::Index& blockDim = simt::place.threads;
inline const simt::Index& gridDim = simt::place.blocks;

// Aligned as on a card, so that UBSan reports an access that would fault there.
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};
struct alignas(16) float4 {
  float x, y, z, w;
};
struct alignas(8) float2 {
  float x, y;
};
struct alignas(4) __half2 {
  std::uint16_t low, high;
};

inline __half2 __floats2half2_rn(float low, float high) {
  return {simt::to_half(low), simt::to_half(high)};
}
inline float __low2float(__half2 pair) { return simt::from_half(pair.low); }
inline float __high2float(__half2 pair) { return simt::from_half(pair.high); }

inline int min(int a, int b) { return std::min(a, b); }
inline int max(int a, int b) { return std::max(a, b); }
inline unsigned min(unsigned a, unsigned b) { return std::min(a, b); }
inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }
inline int __popc(unsigned bits) { return std::popcount(bits); }
inline int __ffs(unsigned bits) { return bits == 0 ? 0 : std::countr_zero(bits) + 1; }
inline float __fdividef(float a, float b) { return a / b; }

template <class T>
T __ldg(const T* address) {
  return *address;
}
template <class T>
T __ldcg(const T* address) {
  return *address;
}
template <class T>
T __ldcs(const T* address) {
  return *address;
}

template <class T>
T atomicAdd(T* address, std::type_identity_t<T> value) {
  return std::exchange(*address, *address + value);
}
inline unsigned atomicOr(unsigned* address, unsigned bits) {
  return std::exchange(*address, *address | bits);
}

inline void __pipeline_memcpy_async(void* to, const void* from, std::size_t bytes) {
  simt::start_copy(to, from, bytes);
}
inline void __pipeline_commit() {}
inline void __pipeline_wait_prior(int /*batches*/) { simt::finish_copies(); }

inline void __syncthreads(int line = __builtin_LINE()) { simt::sync_threads(line); }
inline void __syncwarp(unsigned mask = ~0U, int line = __builtin_LINE()) {
  simt::sync_warp(mask, line);
}
inline unsigned __ballot_sync(unsigned mask, bool vote, int line = __builtin_LINE()) {
  return simt::ballot(mask, vote, line) & mask;
}

namespace simt {

/// `source` counts from the start of the caller's group; outside it, a lane keeps its own value.
template <class T>
T shuffle_in_group(unsigned mask, T value, unsigned source, unsigned width, int line) {
  static_assert(sizeof(T) <= sizeof(std::uint64_t));
  const unsigned lane = threadIdx.x % 32;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  bits = shuffle(mask, bits, source < width ? lane - lane % width + source : lane, line);
  std::memcpy(&value, &bits, sizeof(T));
  return value;
}

}  // namespace simt

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = 32, int line = __builtin_LINE()) {
  return simt::shuffle_in_group(mask, value, source & (width - 1), width, line);
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, int by, int width = 32, int line = __builtin_LINE()) {
  return simt::shuffle_in_group(mask, value, threadIdx.x % width - by, width, line);
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32, int line = __builtin_LINE()) {
  assert(flip < width && "reading across groups is not modelled");
  return simt::shuffle_in_group(mask, value, (threadIdx.x % width) ^ flip, width, line);
}

namespace topick::cuda {

template <class T>
T* dynamic_shared() {
  return reinterpret_cast<T*>(simt::place.dynamic_shared);
}

template <class... Parameters, class... Arguments>
void launch_grid(Queue& queue, void (*kernel)(Parameters...), unsigned blocks, unsigned threads,
                 std::size_t shared_bytes, Arguments... arguments) {
  queue.add([=] { simt::launch([=] { kernel(arguments...); }, blocks, threads, shared_bytes); });
}

}  // namespace topick::cuda
