#pragma once

#include "backend/device_matrix.hpp"

namespace topick::cuda {

/// Replaces `gram` by the lower triangular L with L L' = gram + lambda I, and writes the identity
/// into `identity`.
void factorize(DeviceRows gram, float lambda, DeviceRows identity);

}  // namespace topick::cuda
