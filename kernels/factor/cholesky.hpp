#pragma once

#include "backend/device_matrix.hpp"
#include "common/context.hpp"

namespace topick::cuda {

/// Writes the lower triangular L with L L' = gram + lambda I, and its inverse. Spoils `gram`.
/// None of the three has padding.
void factorize(Context& context, DeviceRows gram, float lambda, DeviceRows root,
               DeviceRows inverse_root);

}  // namespace topick::cuda
