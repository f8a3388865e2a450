// The part of nvcuda::wmma that the kernels use: 16 x 16 x 16, fp16 operands and fp32 sums. A lane
// holds half a row of the sums, and of the operands what it needs for that.
#pragma once

#include <cassert>
#include <cstdint>
#include <type_traits>

#include "simt/emulator.hpp"

struct __half {
  std::uint16_t bits;
};

namespace topick::cuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

template <class Use, int kM, int kN, int kK, class Element, class Layout = void>
  requires(kM == 16 && kN == 16 && kK == 16)
struct fragment {
  static constexpr int kRows = std::is_same_v<Use, matrix_b> ? 16 : 1;
  static constexpr int kColumns = std::is_same_v<Use, matrix_a> ? 16 : 8;
  static constexpr int num_elements = kRows * kColumns;

  /// Calls `visit(element, where the matrix has it)`. The whole warp must come, as on a card.
  template <class T, class Visit>
  void for_each(T* matrix, unsigned stride, bool by_rows, Visit visit) {
    assert(reinterpret_cast<std::uintptr_t>(matrix) % 32 == 0 && stride * sizeof(T) % 16 == 0);
    simt::sync_warp(~0U, __LINE__);
    const unsigned lane = simt::place.thread.x % 32;
    for (int e = 0; e < num_elements; ++e) {
      const unsigned i = kRows == 1 ? lane / 2 : e / kColumns;
      const unsigned j = (kColumns == 8 ? lane % 2 * 8 : 0) + e % kColumns;
      visit(x[e], matrix[by_rows ? i * stride + j : j * stride + i]);
    }
  }

  float x[num_elements];
};

using Sums = fragment<accumulator, 16, 16, 16, float>;

inline void fill_fragment(Sums& sums, float value) {
  for (float& element : sums.x) element = value;
}

template <class Use, class Layout>
void load_matrix_sync(fragment<Use, 16, 16, 16, __half, Layout>& operand, const __half* from,
                      unsigned stride) {
  operand.for_each(from, stride, std::is_same_v<Layout, row_major>,
                   [](float& element, __half half) { element = simt::from_half(half.bits); });
}

template <class Left, class Right>
void mma_sync(Sums& out, const fragment<matrix_a, 16, 16, 16, __half, Left>& left,
              const fragment<matrix_b, 16, 16, 16, __half, Right>& right, const Sums& in) {
  out = in;
  for (int e = 0; e < 16 * 8; ++e) out.x[e % 8] += left.x[e / 8] * right.x[e];
}

inline void store_matrix_sync(float* to, Sums sums, unsigned stride, layout_t layout) {
  sums.for_each(to, stride, layout == mem_row_major,
                [](float element, float& place) { place = element; });
}

}  // namespace topick::cuda::wmma
