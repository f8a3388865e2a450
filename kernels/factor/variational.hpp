// CTR's topic step. See Backend for what each call computes.
#pragma once

#include "backend/backend.hpp"
#include "common/memory.hpp"
#include "factor/card_sparse.hpp"

namespace topick::cuda {

void expected_counts(Context& context, const CardSparse& entries, DeviceRows own, DeviceRows other,
                     DeviceRows counts, Workspace<float>& scratch);
void fit_proportions(Context& context, DeviceRows counts, DeviceRows target, const SimplexFit& fit,
                     DeviceRows proportions);
void normalize_columns(Context& context, DeviceRows matrix, float smoothing, DeviceRows totals,
                       Workspace<float>& scratch);

}  // namespace topick::cuda
