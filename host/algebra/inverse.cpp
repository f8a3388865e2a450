// The sweep operator (Goodnight 1979), by blocks and in place. Sweeping the columns C, whose
// pivot block is P = L L', takes C P^-1 C' from the matrix and puts C P^-1 in their place, with
// -P^-1 for the pivot. Sweeping them all leaves minus the inverse.
#include "algebra/inverse.hpp"

#include <Eigen/Cholesky>

#include "algebra/panel.hpp"
#include "core/parallel.hpp"
#include "topick/error.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algebra/inverse.cpp"
#include <hwy/foreach_target.h>  // Compiles this file once for each instruction set.

#include "algebra/products-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace topick::HWY_NAMESPACE {

/// Takes the rows' products with the panels' first `columns` lanes from the rows of `out`.
void subtract_rows(MatrixView rows, std::span<const PanelView> panels, std::int64_t columns,
                   float* out, std::int64_t stride) {
  for (int first = 0; first < columns; first += kTileVectors * kVectorLanes) {
    const auto subtract = [&](std::int64_t row, int vector, auto products) HWY_ATTR {
      const std::int64_t column = first + vector * kVectorLanes;
      float* const cells = out + row * stride + std::min(column, columns);
      if (column + kVectorLanes <= columns)
        return hn::StoreU(hn::Sub(hn::LoadU(kFloats, cells), products), kFloats, cells);
      Lanes rest;
      hn::Store(products, kFloats, rest.of);
      for (std::int64_t i = 0; column + i < columns; ++i) cells[i] -= rest.of[i];
    };
    for_each_product<kTileVectors>(rows, panels, first, subtract);
  }
}

}  // namespace topick::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace topick {

HWY_EXPORT(subtract_rows);

namespace {

constexpr std::int64_t kStripColumns = 64;  // the widest tile's
constexpr std::int64_t kPivotColumns = 192;
constexpr std::int64_t kRunRows = 96;

using Square = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Only the lower triangle is kept up to date.
float& cell(Matrix& matrix, std::int64_t i, std::int64_t j) {
  return matrix[std::max(i, j)][std::min(i, j)];
}

Square inverse_of_root(Matrix& matrix, std::int64_t first, std::int64_t width) {
  const Eigen::Map<Square> all(matrix.values.data(), matrix.rows, matrix.columns);
  const Eigen::LLT<Eigen::MatrixXd> pivot(all.block(first, first, width, width).cast<double>());
  if (pivot.info() != Eigen::Success)
    throw Error("a matrix is singular in single precision: raise --lambda");
  return pivot.matrixL().solve(Eigen::MatrixXd::Identity(width, width)).cast<float>();
}

/// Takes a b' from `out`. With `is_lower`, the cells above the diagonal may be left out.
void subtract_product(MatrixView a, MatrixView b, bool is_lower, Matrix& out) {
  std::vector<Panel> panels(round_up(b.rows, kStripColumns) / kLanes, Panel(b.columns));
  parallel_runs(b.rows, kLanes, [&](std::int64_t first, std::int64_t last) {
    panels[first / kLanes] = panel_of(b.slice(first, last - first));
  });
  const std::vector<PanelView> views(panels.begin(), panels.end());
  parallel_runs(a.rows, kRunRows, [&](std::int64_t first, std::int64_t last) {
    HWY_DYNAMIC_DISPATCH(subtract_rows)(a.slice(first, last - first), views,
                                        is_lower ? last : b.rows, out[first].data(), out.columns);
  });
}

Matrix minus_product(MatrixView a, const Square& b_transposed) {
  Matrix result(a.rows, a.columns);
  subtract_product(a, {b_transposed.data(), a.columns, a.columns}, false, result);
  return result;
}

void sweep(Matrix& matrix, std::int64_t first, std::int64_t width) {
  const auto for_each_cell = [&](auto visit) {
    parallel_runs(matrix.rows, kRunRows, [&](std::int64_t top, std::int64_t bottom) {
      for (std::int64_t i = top; i < bottom; ++i) {
        const bool in_pivot = i >= first && i < first + width;
        for (std::int64_t k = 0; k < (in_pivot ? i - first + 1 : width); ++k) visit(i, k, in_pivot);
      }
    });
  };
  // With -I in the pivot's place, the same two products give -P^-1 there.
  Matrix columns(matrix.rows, width);
  for_each_cell([&](std::int64_t i, std::int64_t k, bool in_pivot) {
    columns[i][k] = !in_pivot ? cell(matrix, i, first + k) : i == first + k ? -1.0F : 0.0F;
  });
  const Square root = inverse_of_root(matrix, first, width);
  const Matrix half = minus_product(columns, root);
  subtract_product(half, half, true, matrix);
  columns = minus_product(half, root.transpose());
  for_each_cell([&](std::int64_t i, std::int64_t k, bool /*in_pivot*/) {
    cell(matrix, i, first + k) = columns[i][k];
  });
}

}  // namespace

Matrix inverse_of_definite(Matrix matrix) {
  for (std::int64_t first = 0; first < matrix.rows; first += kPivotColumns)
    sweep(matrix, first, std::min(kPivotColumns, matrix.rows - first));
  parallel_runs(matrix.rows, kRunRows, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t i = first; i < last; ++i) {
      for (std::int64_t j = 0; j <= i; ++j) matrix[j][i] = matrix[i][j] = -matrix[i][j];
    }
  });
  return matrix;
}

}  // namespace topick
#endif
