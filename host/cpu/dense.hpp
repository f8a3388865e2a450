// Dense algebra, by Eigen on OpenBLAS. Eigen is slow to compile, so it stays behind these calls.
// Each product runs on the calling thread alone: a threaded BLAS would round differently for each
// thread count.
#pragma once

#include "cpu/triangles.hpp"
#include "topick/matrix.hpp"

namespace topick::cpu {

/// Keeps OpenBLAS from starting threads of its own.
void use_serial_blas();

/// Uses all threads.
Matrix gram(DeviceRows rows);

/// L and its inverse, where L L' = weight * gram + lambda I.
struct Whitening {
  Whitening(const Matrix& gram, float weight, float lambda);

  Triangle root, inverse, inverse_transposed;
};

}  // namespace topick::cpu
