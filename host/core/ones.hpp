#pragma once

#include <algorithm>

#include "core/parallel_sum.hpp"
#include "topick/sparse.hpp"

namespace topick {

/// True of likes that have no weights.
inline bool is_all_ones(SparseView matrix) {
  const auto values = matrix.values.subspan(matrix.offsets.front(), matrix.entries());
  return parallel_sum(std::ssize(values), 1 << 16, [&](std::int64_t first, std::int64_t last) {
           return std::ranges::count(values.subspan(first, last - first), 1.0F);
         }) == static_cast<double>(values.size());
}

}  // namespace topick
