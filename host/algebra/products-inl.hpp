// The inner loop of dense products with panels, for files that Highway compiles once for each
// instruction set. Each product is one chain of multiply-adds in the order of the columns, so it
// has the same bits in any tile and any batch.
#if defined(TOPICK_ALGEBRA_PRODUCTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TOPICK_ALGEBRA_PRODUCTS_INL
#undef TOPICK_ALGEBRA_PRODUCTS_INL
#else
#define TOPICK_ALGEBRA_PRODUCTS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "algebra/panel.hpp"

HWY_BEFORE_NAMESPACE();
namespace topick::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, kLanes> kFloats;
constexpr int kVectorLanes = hn::MaxLanes(kFloats);

// A tile of sums takes three quarters of the registers.
constexpr int kTileRows = 6;
constexpr int kTileVectors = HWY_TARGET == HWY_AVX2 ? 2 : 4;

/// Multiplies the rows by `kVectors` vectors of lanes, from `first_lane` of the panels on, and
/// calls `take(row, vector, products)` row by row, while the products are still in registers.
template <int kVectors, class Take>
HWY_INLINE void for_each_product(MatrixView rows, std::span<const PanelView> panels, int first_lane,
                                 Take take) {
  const float* lanes[kVectors];
  for (int v = 0, lane = first_lane; v < kVectors; ++v, lane += kVectorLanes)
    lanes[v] = reinterpret_cast<const float*>(panels[lane / kLanes].data()) + lane % kLanes;

  for (std::int64_t first = 0; first < rows.rows; first += kTileRows) {
    const float* row[kTileRows];
    hn::Vec<decltype(kFloats)> sums[kTileRows][kVectors];
    for (int r = 0; r < kTileRows; ++r) {
      row[r] = rows[std::min(first + r, rows.rows - 1)].data();
      for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::Zero(kFloats);
    }
    // The hardware does not foresee six short streams, so ask for the tile after next.
    const float* const ahead = row[0] + 2 * kTileRows * rows.columns;
    for (std::int64_t k = 0; k < rows.columns; ++k) {
      __builtin_prefetch(ahead + k * kTileRows);
      for (int r = 0; r < kTileRows; ++r) {
        const auto value = hn::Set(kFloats, row[r][k]);
        for (int v = 0; v < kVectors; ++v)
          sums[r][v] = hn::MulAdd(value, hn::Load(kFloats, lanes[v] + k * kLanes), sums[r][v]);
      }
    }
#pragma GCC unroll 6
    for (int r = 0; r < kTileRows; ++r) {
      if (first + r == rows.rows) break;
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) take(first + r, v, sums[r][v]);
    }
  }
}

}  // namespace topick::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
