#include "topick/matrix.hpp"

#include <algorithm>

namespace topick {

Matrix select_rows(MatrixView matrix, std::span<const std::int32_t> rows) {
  Matrix result(std::ssize(rows), matrix.columns);
  for (std::int64_t i = 0; i < result.rows; ++i)
    std::ranges::copy(matrix[rows[i]], result[i].begin());
  return result;
}

}  // namespace topick
