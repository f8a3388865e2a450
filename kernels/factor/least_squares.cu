// Whitens the factors for the rows' solvers, and takes their solutions back.
#include "factor/least_squares.hpp"

#include <algorithm>
#include <cmath>

#include "factor/cholesky.hpp"
#include "factor/conjugate_gradients.cuh"

namespace topick::cuda {
namespace {

__global__ void narrow_all(const Slice* wide, std::int64_t count, float scale, HalfSlice* out) {
  if (const std::int64_t i = thread_in_grid(); i < count) out[i] = narrow(wide[i], scale);
}

/// The zero padding takes part in the products, which keeps their sizes aligned.
DeviceRows padded(DeviceRows matrix) {
  return {matrix.data, matrix.rows, matrix.stride, matrix.stride};
}

}  // namespace

void LeastSquares::solve(const CardSparse& confidences, DeviceRows fixed, DeviceRows prior,
                         const Ridge& ridge, DeviceRows solved) {
  if (solved.rows == 0) return;
  confidences.replay().run(
      context_,
      [&] { launch_all(confidences, padded(fixed), padded(prior), ridge, padded(solved)); }, fixed,
      prior, ridge, solved);
}

void LeastSquares::launch_all(const CardSparse& confidences, DeviceRows fixed, DeviceRows prior,
                              const Ridge& ridge, DeviceRows solved) {
  const std::int32_t rank = solved.columns;
  const auto multiply = [&](Operand left, Operand right, float scale, DeviceRows out) {
    context_.runtime().multiply(left, right, scale, Precision::kTf32, out);
  };

  const DeviceRows squares = reserve_rows(squares_, std::int64_t{3} * rank, rank);
  const DeviceRows gram = squares.slice(0, rank);
  const DeviceRows root = squares.slice(rank, rank);
  const DeviceRows inverse_root = squares.slice(2 * rank, rank);
  multiply(transpose(fixed), {fixed}, ridge.background, gram);
  factorize(context_, gram, ridge.lambda, root, inverse_root);

  // No |z| exceeds 1 / sqrt(b), so this scale uses fp16's range and cannot overflow it.
  const float scale = 256 * std::sqrt(ridge.background);
  const DeviceRows rotated = reserve_rows(rotated_, std::max(fixed.rows, solved.rows), rank);
  auto* const whitened = reinterpret_cast<HalfSlice*>(whitened_.reserve(fixed.rows * rank));
  const std::int64_t slices = fixed.rows * rank / kSliceFloats;
  multiply({fixed}, transpose(inverse_root), 1, rotated.slice(0, fixed.rows));
  launch(context_, narrow_all, grid_for(slices), reinterpret_cast<const Slice*>(rotated.data),
         slices, scale, whitened);

  const Problem problem{whitened,
                        reserve_rows(priors_, prior.rows, rank),
                        rotated.slice(0, solved.rows),
                        {ridge, 1 / scale},
                        ridge.steps};
  if (prior.rows > 0) multiply({prior}, transpose(inverse_root), ridge.lambda, problem.priors);
  multiply({solved}, {root}, 1, problem.solutions);
  const bool takes_grams = rank <= kMostGramRank;
  if (takes_grams) solve_long_rows(context_, confidences, problem, grams_);
  solve_short_rows(context_, confidences, takes_grams ? std::ssize(confidences.long_rows()) : 0,
                   problem);
  multiply({problem.solutions}, {inverse_root}, 1, solved);
}

}  // namespace topick::cuda
