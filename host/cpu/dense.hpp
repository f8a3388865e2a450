// Dense algebra, by Eigen on OpenBLAS. Eigen is slow to compile, so it stays behind these calls.
// Each product runs on the calling thread alone: a threaded BLAS would round differently for each
// thread count.
#pragma once

#include "backend/device_matrix.hpp"
#include "topick/matrix.hpp"

namespace topick::cpu {

/// Rows are aligned, and padded to a whole number of the widest vectors.
inline constexpr std::int32_t kRowAlignment = 16;

DeviceMatrix zeros(std::int64_t rows, std::int32_t columns);

/// Keeps OpenBLAS from starting threads of its own.
void use_serial_blas();

/// out = scale * rows * lower, or with the transpose of `lower`, a lower triangular matrix.

void times_lower(DeviceRows rows, const Matrix& lower, bool transpose, float scale, DeviceRows out);

/// scores = queries * transpose(items), row-major and without padding.
void inner_products(MatrixView queries, MatrixView items, float* scores);

/// Unlike the products above, this one uses all threads.
Matrix gram(DeviceRows rows);

/// L and its inverse, where L L' = weight * gram + lambda I.
struct Whitening {
  Whitening(const Matrix& gram, float weight, float lambda);

  Matrix root, inverse_root;
};

}  // namespace topick::cpu
