#include "cpu/triangles.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/triangles.cpp"
#include <hwy/foreach_target.h>  // Compiles this file once for each instruction set.

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace topick::cpu::HWY_NAMESPACE {
namespace {

// A tile of the result stays in registers. It is narrow, so that little of it crosses a diagonal.
constexpr int kTileRows = kWidth == 16 ? 8 : 6;
constexpr std::int64_t kTileColumns = 2 * kWidth;

/// The rows of a tile in the left operand and in the result. Past the end, the last one repeats.
struct TileRows {
  TileRows(const float* left_data, std::int64_t left_stride, DeviceRows result,
           std::int64_t first) {
    for (int i = 0; i < kTileRows; ++i) {
      const std::int64_t row = std::min(first + i, result.rows - 1);
      left[i] = left_data + row * left_stride;
      out[i] = result[row];
    }
  }

  const float* left[kTileRows];
  float* out[kTileRows];
};

/// out[i][column...] (+)= sum over k in [first, last) of left[i][k * step] * right[k][column...]
template <bool kAdds, int kVectors = 2>
HWY_INLINE void multiply_tile(const TileRows& tile, std::int64_t step, DeviceRows right,
                              std::int64_t first, std::int64_t last, std::int64_t column,
                              std::int64_t columns) {
  if constexpr (kVectors > 1) {
    if (column + kVectors * kWidth > columns)
      return multiply_tile<kAdds, kVectors - 1>(tile, step, right, first, last, column, columns);
  }
  Floats sums[kVectors][kTileRows];
  const auto for_each_sum = [&](auto use) HWY_ATTR {
#pragma GCC unroll 8
    for (int i = 0; i < kTileRows; ++i) {
#pragma GCC unroll 2
      for (int j = 0; j < kVectors; ++j) use(sums[j][i], i, column + j * kWidth);
    }
  };
  for_each_sum([&](Floats& sum, int i, std::int64_t at)
                   HWY_ATTR { sum = kAdds ? load(tile.out[i] + at) : all(0); });
  for (std::int64_t k = first; k < last; ++k) {
    for_each_sum([&](Floats& sum, int i, std::int64_t at) HWY_ATTR {
      sum = hn::MulAdd(all(tile.left[i][k * step]), load(right[k] + at), sum);
    });
  }
  for_each_sum([&](Floats& sum, int i, std::int64_t at) HWY_ATTR { store(sum, tile.out[i] + at); });
}

/// Asks for columns of the rows that come next, so that their fetching is spread over the tiles.
HWY_INLINE void prefetch(DeviceRows rows, std::int64_t first, std::int64_t count,
                         std::int64_t column) {
  for (std::int64_t row = first; row < std::min(first + count, rows.rows); ++row) {
    for (std::int64_t k = 0; k < kTileColumns; k += kRowAlignment)
      hwy::Prefetch(rows[row] + column + k);
  }
}

HWY_FLATTEN void multiply_rows(DeviceRows rows, const Triangle& triangle, DeviceRows out) {
  const std::int64_t size = rows.columns, tiles = ceil_div(rows.stride, kTileColumns);
  const bool lower = triangle.side == Triangle::kLower;
  for (std::int64_t row = 0; row < rows.rows; row += kTileRows) {
    const TileRows tile(rows.data, rows.stride, out, row);
    for (std::int64_t i = 0; i < tiles; ++i) {
      // In this order, no tile reads what an earlier one wrote.
      const std::int64_t column = kTileColumns * (lower ? i : tiles - 1 - i);
      prefetch(rows, row + kTileRows, kTileRows, column);
      multiply_tile<false>(tile, 1, triangle.values, lower ? column : 0,
                           lower ? size : std::min(size, column + kTileColumns), column,
                           rows.stride);
    }
  }
}

HWY_FLATTEN void add_gram_of(DeviceRows rows, DeviceRows sums) {
  constexpr std::int64_t kDepth = 64;
  for (std::int64_t first = 0; first < rows.rows; first += kDepth) {
    const std::int64_t last = std::min(first + kDepth, rows.rows);
    for (std::int64_t row = 0; row < sums.rows; row += kTileRows) {
      const TileRows tile(rows.data, 1, sums, row);
      for (std::int64_t column = 0; column < std::min(row + kTileRows, sums.rows);
           column += kTileColumns) {
        multiply_tile<true>(tile, rows.stride, rows, first, last, column,
                            round_up(std::min(row + kTileRows, sums.rows), kWidth));
      }
    }
  }
}

}  // namespace
}  // namespace topick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace topick::cpu {

HWY_EXPORT(multiply_rows);
HWY_EXPORT(add_gram_of);

void multiply(DeviceRows rows, const Triangle& triangle, DeviceRows out) {
  HWY_DYNAMIC_DISPATCH(multiply_rows)(rows, triangle, out);
}

void add_gram(DeviceRows rows, DeviceRows sums) { HWY_DYNAMIC_DISPATCH(add_gram_of)(rows, sums); }

}  // namespace topick::cpu
#endif
