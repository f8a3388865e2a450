// Each row x solves (G + sum_j (c_j - b) y_j y_j') x = sum_j c_j y_j + lambda prior, and all rows
// share G = b Y'Y + lambda I = L L'. With z = inv(L) y and s = L' x the matrix becomes
// I + sum_j (c_j - b) z_j z_j': no dense product is left for a row, conjugate gradients are
// preconditioned, and z is well scaled for fp16.
#pragma once

#include "factor/card_sparse.hpp"
#include "factor/lane_vector.cuh"

namespace topick::cuda {

/// An entry's weights in the right-hand side and in the matrix, for z in fp16's units.
struct EntryWeights {
  EntryWeights(const Ridge& ridge, float unit)
      : pull(ridge.pull_of(1) * unit),
        slope((ridge.confidence_of(1) - ridge.confidence_of(0)) * unit * unit),
        base((ridge.confidence_of(0) - ridge.background) * unit * unit) {}

  __device__ float2 of(float value) const { return {pull * value, base + slope * value}; }

  float pull, slope, base;
};

struct Problem {
  constexpr int slices() const { return solutions.stride / kSliceFloats; }

  const HalfSlice* whitened;  ///< z / unit
  DeviceRows priors;          ///< inv(L) lambda prior, or no rows
  DeviceRows solutions;       ///< s
  EntryWeights weights;
  int steps;
};

/// A block solves one row. `system.descent(v, target)` gives target * sum_j c_j z_j - A v for the
/// row's matrix A, and is first called with target 1. The groups all take the same steps on their
/// own copies of the residual, so they also stop together. The first group keeps the solution.
template <class Vector, class System>
__device__ void conjugate_gradients(const Problem& problem, const System& system) {
  // In registers these would make the inner loop spill.
  __shared__ Slice solution[Vector::kSlices];
  __shared__ float converged;
  const int slices = problem.slices();
  const bool keeps_solution = Vector::Lanes::in_block() == 0;
  const Vector start = Vector::load(slices_of(problem.solutions, system.row()), slices);
  if (keeps_solution) start.store(solution, slices);
  Vector residual = system.descent(start, 1);
  if (problem.priors.rows > 0)
    residual.add(1, Vector::load(slices_of(problem.priors, system.row()), slices));
  Vector direction = residual;
  float norm = dot(residual, residual);
  if (threadIdx.x == 0) converged = converged_residual(norm);
  __syncthreads();
  for (int step = 0; step < problem.steps && !(norm <= converged); ++step) {
    const Vector change = system.descent(direction, 0);
    const float length = -__fdividef(norm, dot(direction, change));
    if (keeps_solution) {
      Vector x = Vector::load(solution, slices);
      x.add(length, direction);
      x.store(solution, slices);
    }
    residual.add(length, change);
    const float next_norm = dot(residual, residual);
    const float keep = __fdividef(next_norm, norm);
    direction.for_each([=](int, float& d, float r) { d = r + keep * d; }, residual);
    norm = next_norm;
  }
  if (keeps_solution)
    Vector::load(solution, slices).store(slices_of(problem.solutions, system.row()), slices);
}

/// Solves rows from `first` on straight from their entries.
void solve_short_rows(Context& context, const CardSparse& confidences, std::int64_t first,
                      const Problem& problem);

/// Beyond this, a Gram matrix costs more than the gathers that it saves.
inline constexpr std::int32_t kMostGramRank = 256;

/// Solves the long rows from their Gram matrices.
void solve_long_rows(Context& context, const CardSparse& confidences, const Problem& problem,
                     Workspace<float>& workspace);

}  // namespace topick::cuda
