// Sixteen users' vectors side by side, one to a SIMD lane. A sparse matrix then multiplies all of
// them for the price of one.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "topick/matrix.hpp"
#include "topick/sparse.hpp"

namespace topick {

inline constexpr int kLanes = 16;

struct alignas(64) Lanes {
  float of[kLanes] = {};
};

/// A row for each item, word or factor.
using Panel = std::vector<Lanes>;
using PanelView = std::span<const Lanes>;

/// Row r of the matrix becomes lane r.
Panel panel_of(SparseView rows);
Panel panel_of(MatrixView rows);
/// The first `count` lanes, as rows.
Matrix rows_of(PanelView panel, std::int64_t count);

Panel product(SparseView matrix, PanelView panel);
Panel product(MatrixView matrix, PanelView panel);

/// Steps of conjugate gradients towards the w that minimises |A w - y|^2 + lambda |w|^2,
/// given A' y.
Panel ridge_regression(SparseView a, SparseView a_transposed, Panel correlations, float lambda,
                       int steps);

/// Turns each lane into asinh of its z-scores, by the mean and deviation of the first `rows` rows.
/// There the cells of `ignored`, which has a row for each lane, count as 0.
void standardize(Panel& panel, std::size_t rows, SparseView ignored);

/// A linear function of its inputs plus one hidden layer: a row of `layers` for each input and one
/// for the biases, a column for each hidden unit and one for the linear part; then a row with the
/// units' weights in the output.
Panel run_network(MatrixView layers, std::span<const Panel> inputs);

}  // namespace topick
