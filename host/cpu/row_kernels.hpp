// The SIMD loops of the factor and variational steps. Each serves a run of rows on one thread.
#pragma once

#include "backend/backend.hpp"

namespace topick::cpu {

/// Improves each row x of `solutions` towards the solution of
///   (I + sum_j (c_j - background) z_j z_j') x = sum_j c_j z_j + prior,
/// z being the rows of `whitened`. `priors` may have no rows.
void conjugate_gradients(SparseView confidences, DeviceRows whitened, DeviceRows priors,
                         const Ridge& ridge, DeviceRows solutions);

/// See Backend for these three.
void expected_counts(SparseView entries, DeviceRows own, DeviceRows other, DeviceRows counts);
void fit_proportions(DeviceRows counts, DeviceRows target, const SimplexFit& fit,
                     DeviceRows proportions);
double sum_entries(EntryTerm term, SparseView entries, DeviceRows by_row, DeviceRows by_column);

}  // namespace topick::cpu
