// Each row x solves (G + sum_j (c_j - b) y_j y_j') x = sum_j c_j y_j + lambda prior, and all rows
// share G = b Y'Y + lambda I = L L'. With z = inv(L) y and s = L' x the matrix becomes the identity
// plus a low-rank term: no dense product is left for a row, and the iteration is preconditioned.
#include "cpu/least_squares.hpp"

#include "core/parallel.hpp"
#include "cpu/dense.hpp"
#include "cpu/row_kernels.hpp"

namespace topick::cpu {
namespace {

// A run is rotated, solved and rotated back while it is in the cache.
constexpr std::int64_t kRunRows = 256;
constexpr std::int64_t kRunEntries = 1 << 15;

}  // namespace

void solve_rows(SparseView confidences, DeviceRows fixed, DeviceRows prior, const Ridge& ridge,
                DeviceRows solved) {
  const Whitening whitening(gram(fixed), ridge.background, ridge.lambda);
  const DeviceMatrix whitened = zeros(fixed.rows, fixed.columns);
  parallel_runs(fixed.rows, kRunRows, [&](std::int64_t first, std::int64_t last) {
    times_lower(fixed.slice(first, last - first), whitening.inverse_root, true, 1,
                whitened.slice(first, last - first));
  });

  const std::vector<std::int32_t> bounds = cut_by_cost(
      confidences.rows(), kRunEntries,
      [&](std::int32_t row) { return std::max(confidences.length(row), kRunEntries / kRunRows); });
  const auto make_scratch = [&] { return zeros(2 * kRunRows, fixed.columns); };
  parallel_for(std::ssize(bounds) - 1, make_scratch, [&](DeviceRows scratch, std::int64_t run) {
    const std::int32_t first = bounds[run];
    const std::int32_t count = bounds[run + 1] - first;
    const DeviceRows solutions = scratch.slice(0, count);
    const DeviceRows priors = scratch.slice(kRunRows, prior.rows > 0 ? count : 0);
    if (priors.rows > 0) {
      times_lower(prior.slice(first, count), whitening.inverse_root, true, ridge.lambda, priors);
    }
    times_lower(solved.slice(first, count), whitening.root, false, 1, solutions);
    conjugate_gradients(confidences.slice(first, count), whitened, priors, ridge, solutions);
    times_lower(solutions, whitening.inverse_root, false, 1, solved.slice(first, count));
  });
}

}  // namespace topick::cpu
