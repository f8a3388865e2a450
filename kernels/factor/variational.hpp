// CTR's topic step. See Backend for what each call computes.
#pragma once

#include "backend/backend.hpp"
#include "common/memory.hpp"
#include "factor/sparse_rows.hpp"

namespace topick::cuda {

void expected_counts(const CardSparse& entries, DeviceRows own, DeviceRows other,
                     DeviceRows counts);
void fit_proportions(DeviceRows counts, DeviceRows target, const SimplexFit& fit,
                     DeviceRows proportions);
void normalize_columns(DeviceRows matrix, float smoothing, DeviceRows totals,
                       Workspace<float>& scratch);

}  // namespace topick::cuda
