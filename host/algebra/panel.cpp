#include "algebra/panel.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algebra/panel.cpp"
#include <hwy/foreach_target.h>  // Compiles this file once for each instruction set.

#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#include "algebra/products-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace topick::HWY_NAMESPACE {

/// out = sum over i of weight(i) * row(i), in four chains to hide the latency.
template <class Weight, class Row>
HWY_INLINE void weighted_sum(std::size_t count, Weight weight, Row row, Lanes& out) {
  for (std::size_t lane = 0; lane < kLanes; lane += hn::Lanes(kFloats)) {
    auto a = hn::Zero(kFloats), b = a, c = a, d = a;
    std::size_t i = 0;
    for (; i + 4 <= count; i += 4) {
      a = hn::MulAdd(hn::Set(kFloats, weight(i)), hn::Load(kFloats, row(i).of + lane), a);
      b = hn::MulAdd(hn::Set(kFloats, weight(i + 1)), hn::Load(kFloats, row(i + 1).of + lane), b);
      c = hn::MulAdd(hn::Set(kFloats, weight(i + 2)), hn::Load(kFloats, row(i + 2).of + lane), c);
      d = hn::MulAdd(hn::Set(kFloats, weight(i + 3)), hn::Load(kFloats, row(i + 3).of + lane), d);
    }
    for (; i < count; ++i)
      a = hn::MulAdd(hn::Set(kFloats, weight(i)), hn::Load(kFloats, row(i).of + lane), a);
    hn::Store(hn::Add(hn::Add(a, b), hn::Add(c, d)), kFloats, out.of + lane);
  }
}

Panel sparse_product(SparseView matrix, PanelView panel) {
  Panel out(matrix.rows());
  for (std::int32_t row = 0; row < matrix.rows(); ++row) {
    const auto values = matrix.values_of(row);
    const auto indices = matrix.indices_of(row);
    weighted_sum(
        values.size(), [&](std::size_t i) { return values[i]; },
        [&](std::size_t i) -> const Lanes& { return panel[indices[i]]; }, out[row]);
  }
  return out;
}

Panel dense_product(MatrixView matrix, PanelView panel) {
  constexpr int kVectors = std::min(kTileVectors, kLanes / kVectorLanes);
  Panel out(matrix.rows);
  for (int lane = 0; lane < kLanes; lane += kVectors * kVectorLanes) {
    for_each_product<kVectors>(
        matrix, {&panel, 1}, lane, [&](std::int64_t row, int vector, auto products) HWY_ATTR {
          hn::Store(products, kFloats, out[row].of + lane + std::ptrdiff_t{vector} * kVectorLanes);
        });
  }
  return out;
}

/// Calls `visit(row, lane)`, with the lanes as one vector operation.
template <class Visit>
HWY_INLINE void for_each_cell(std::size_t rows, Visit visit) {
  for (std::size_t row = 0; row < rows; ++row) {
#pragma omp simd
    for (int lane = 0; lane < kLanes; ++lane) visit(row, lane);
  }
}

Panel regress(SparseView a, SparseView a_transposed, Panel correlations, float lambda, int steps) {
  constexpr float kTiny = 1e-20F;  // A lane that has converged, or is empty, stays still.
  const std::size_t size = a_transposed.rows();
  std::vector<float> preconditioner(size);
  for (std::int32_t row = 0; row < size; ++row) {
    float diagonal = lambda;
    for (const float value : a_transposed.values_of(row)) diagonal += value * value;
    preconditioner[row] = 1 / diagonal;
  }
  Panel solution(size);
  Panel direction(size);
  Panel residual = std::move(correlations);
  Lanes norm;
  for (int step = 0; step < steps; ++step) {
    Lanes next;
    for_each_cell(size, [&](auto r, int l) {
      next.of[l] += residual[r].of[l] * residual[r].of[l] * preconditioner[r];
    });
    Lanes ratio;
    for_each_cell(
        1, [&](auto, int l) { ratio.of[l] = step == 0 ? 0 : next.of[l] / (norm.of[l] + kTiny); });
    for_each_cell(size, [&](auto r, int l) {
      direction[r].of[l] = residual[r].of[l] * preconditioner[r] + ratio.of[l] * direction[r].of[l];
    });
    norm = next;

    Panel image = sparse_product(a_transposed, sparse_product(a, direction));
    Lanes curvature;
    for_each_cell(size, [&](auto r, int l) {
      image[r].of[l] += lambda * direction[r].of[l];
      curvature.of[l] += image[r].of[l] * direction[r].of[l];
    });
    for_each_cell(1, [&](auto, int l) { ratio.of[l] = norm.of[l] / (curvature.of[l] + kTiny); });
    for_each_cell(size, [&](auto r, int l) {
      solution[r].of[l] += ratio.of[l] * direction[r].of[l];
      residual[r].of[l] -= ratio.of[l] * image[r].of[l];
    });
  }
  return solution;
}

void standardize_lanes(Panel& panel, std::size_t rows, SparseView ignored) {
  double sums[kLanes] = {};
  double squares[kLanes] = {};
  for_each_cell(rows, [&](auto r, int l) {
    const double value = panel[r].of[l];
    sums[l] += value;
    squares[l] += value * value;
  });
  for (std::int32_t l = 0; l < ignored.rows(); ++l) {
    for (const std::int32_t r : ignored.indices_of(l)) {
      const double value = r < rows ? panel[r].of[l] : 0;
      sums[l] -= value;
      squares[l] -= value * value;
    }
  }
  Lanes mean;
  Lanes scale;
  for (int l = 0; l < kLanes; ++l) {
    mean.of[l] = sums[l] / rows;
    scale.of[l] =
        1 / (std::sqrt(std::max(0.0, (squares[l] - sums[l] * sums[l] / rows) / rows)) + 1e-6);
  }
  for (Lanes& row : panel) {
    for (std::size_t l = 0; l < kLanes; l += hn::Lanes(kFloats)) {
      const auto centred = hn::Sub(hn::Load(kFloats, row.of + l), hn::Load(kFloats, mean.of + l));
      hn::Store(hn::Asinh(kFloats, hn::Mul(centred, hn::Load(kFloats, scale.of + l))), kFloats,
                row.of + l);
    }
  }
}

Panel network(MatrixView layers, std::span<const Panel> inputs) {
  const std::size_t count = inputs.size();
  const std::size_t linear = layers.columns - 1;
  Panel out(inputs[0].size());
  Panel gathered(count + 1);
  Panel units(layers.columns);
  std::ranges::fill(gathered[count].of, 1);
  for (std::size_t row = 0; row < out.size(); ++row) {
    for (std::size_t i = 0; i < count; ++i) gathered[i] = inputs[i][row];
    for (std::size_t unit = 0; unit <= linear; ++unit) {
      weighted_sum(
          count + 1, [&](std::size_t i) { return layers[i][unit]; },
          [&](std::size_t i) -> const Lanes& { return gathered[i]; }, units[unit]);
    }
    Lanes sum = units[linear];
    for_each_cell(linear, [&](auto unit, int l) {
      sum.of[l] += layers[count + 1][unit] * (units[unit].of[l] > 0 ? units[unit].of[l] : 0);
    });
    out[row] = sum;
  }
  return out;
}

}  // namespace topick::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace topick {

HWY_EXPORT(sparse_product);
HWY_EXPORT(dense_product);
HWY_EXPORT(regress);
HWY_EXPORT(standardize_lanes);
HWY_EXPORT(network);

Panel product(SparseView matrix, PanelView panel) {
  return HWY_DYNAMIC_DISPATCH(sparse_product)(matrix, panel);
}
Panel product(MatrixView matrix, PanelView panel) {
  return HWY_DYNAMIC_DISPATCH(dense_product)(matrix, panel);
}
void standardize(Panel& panel, std::size_t rows, SparseView ignored) {
  HWY_DYNAMIC_DISPATCH(standardize_lanes)(panel, rows, ignored);
}
Panel run_network(MatrixView layers, std::span<const Panel> inputs) {
  return HWY_DYNAMIC_DISPATCH(network)(layers, inputs);
}

Panel ridge_regression(SparseView a, SparseView a_transposed, Panel correlations, float lambda,
                       int steps) {
  return HWY_DYNAMIC_DISPATCH(regress)(a, a_transposed, std::move(correlations), lambda, steps);
}

Panel panel_of(SparseView rows) {
  Panel panel(rows.columns);
  for (std::int32_t lane = 0; lane < rows.rows(); ++lane) {
    for (std::int64_t i = rows.offsets[lane]; i < rows.offsets[lane + 1]; ++i)
      panel[rows.indices[i]].of[lane] = rows.values[i];
  }
  return panel;
}

Panel panel_of(MatrixView rows) {
  Panel panel(rows.columns);
  for (std::int64_t column = 0; column < rows.columns; ++column) {
    for (std::int64_t lane = 0; lane < rows.rows; ++lane)
      panel[column].of[lane] = rows[lane][column];
  }
  return panel;
}

Matrix rows_of(PanelView panel, std::int64_t count) {
  Matrix rows(count, std::ssize(panel));
  for (std::int64_t column = 0; column < rows.columns; ++column) {
    for (std::int64_t lane = 0; lane < count; ++lane) rows[lane][column] = panel[column].of[lane];
  }
  return rows;
}

}  // namespace topick
#endif
