// Dense algebra. Eigen is slow to compile, so it stays behind these calls.
#pragma once

#include "cpu/triangles.hpp"
#include "topick/matrix.hpp"

namespace topick::cpu {

/// Uses all threads.
Matrix gram(DeviceRows rows);

/// L and its inverse, where L L' = weight * gram + lambda I.
struct Whitening {
  Whitening(const Matrix& gram, float weight, float lambda);

  Triangle root, inverse, inverse_transposed;
};

}  // namespace topick::cpu
