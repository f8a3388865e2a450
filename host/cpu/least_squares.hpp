#pragma once

#include "backend/backend.hpp"

namespace topick::cpu {

/// See Backend::solve_rows.
void solve_rows(SparseView confidences, DeviceRows fixed, DeviceRows prior, const Ridge& ridge,
                DeviceRows solved);

}  // namespace topick::cpu
