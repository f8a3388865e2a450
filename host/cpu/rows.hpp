// The memory of the CPU's dense matrices.
#pragma once

#include <span>

#include "backend/device_matrix.hpp"
#include "topick/matrix.hpp"

namespace topick::cpu {

/// Rows are aligned, and padded to a whole number of the widest vectors.
inline constexpr std::int32_t kRowAlignment = 16;

DeviceMatrix zeros(std::int64_t rows, std::int32_t columns);
/// Copies the rows out and frees their pages as it goes, so that they are never held twice.
Matrix release(DeviceMatrix matrix);
/// The caller must write every row that it reads, the padding included.
DeviceMatrix uninitialized(std::int64_t rows, std::int32_t columns);

/// Row i of `out` becomes row `rows[i]` of the matrix.
void copy_rows(DeviceRows matrix, std::span<const std::int32_t> rows, DeviceRows out);

}  // namespace topick::cpu
