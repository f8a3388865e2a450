// Checks on what callers build in memory. Kernels trust their input, so it all passes here first.
#pragma once

#include "topick/dataset.hpp"

namespace topick {

/// Whether offsets and indices are as SparseView says.
bool is_well_formed(SparseView matrix);

/// These throw InputError.
void check_bags(SparseView bags, std::int32_t words);
void check_dataset(const Dataset& data);

}  // namespace topick
