// The reductions behind objectives. See Backend for what each call computes.
#pragma once

#include "backend/backend.hpp"
#include "common/memory.hpp"
#include "factor/sparse_rows.hpp"

namespace topick::cuda {

double sum(EntryTerm term, const CardSparse& entries, DeviceRows by_row, DeviceRows by_column,
           Workspace<float>& scratch);
double sum(ElementTerm term, DeviceRows a, DeviceRows b, Workspace<float>& scratch);

}  // namespace topick::cuda
