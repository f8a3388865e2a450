// The variational step, and sums over a sparse matrix's entries. See Backend.
#pragma once

#include "backend/backend.hpp"
#include "cpu/row_groups.hpp"

namespace topick::cpu {

void expected_counts(const RowGroups& entries, DeviceRows own, DeviceRows other, DeviceRows counts);
void fit_proportions(DeviceRows counts, DeviceRows target, const SimplexFit& fit,
                     DeviceRows proportions);
void normalize_columns(DeviceRows matrix, float smoothing, DeviceRows totals);

double sum(EntryTerm term, const RowGroups& entries, DeviceRows by_row, DeviceRows by_column);
double sum(ElementTerm term, DeviceRows a, DeviceRows b);

}  // namespace topick::cpu
