// The reductions behind objectives. See Backend for what each call computes.
#pragma once

#include "backend/backend.hpp"
#include "common/memory.hpp"
#include "factor/card_sparse.hpp"

namespace topick::cuda {

double sum(Context& context, EntryTerm term, const CardSparse& entries, DeviceRows by_row,
           DeviceRows by_column, Workspace<float>& scratch);
double sum(Context& context, ElementTerm term, DeviceRows a, DeviceRows b,
           Workspace<float>& scratch);

}  // namespace topick::cuda
