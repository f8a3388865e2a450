#pragma once

#include "backend/backend.hpp"
#include "cpu/row_groups.hpp"

namespace topick::cpu {

/// See Backend::solve_rows.
void solve_rows(const RowGroups& confidences, DeviceRows fixed, DeviceRows prior,
                const Ridge& ridge, DeviceRows solved);

}  // namespace topick::cpu
