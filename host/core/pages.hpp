// Large allocations. Faulting in their pages on one thread can take longer than the work on them.
#pragma once

#include <sys/mman.h>

#include <memory>
#include <vector>

#include "core/parallel.hpp"
#include "topick/matrix.hpp"

namespace topick {

/// std::vector<T>(count), with its pages mapped by all threads.
template <class T>
std::vector<T> large_vector(std::size_t count) {
  std::vector<T> values;
  values.reserve(count);
  constexpr std::size_t kPiece = 2 << 20;
  void* begin = values.data();
  if (std::size_t bytes = count * sizeof(T); std::align(kPiece, kPiece, begin, bytes) != nullptr) {
    parallel_for(bytes / kPiece, [&](std::size_t piece) {
      madvise(static_cast<char*>(begin) + piece * kPiece, kPiece, MADV_POPULATE_WRITE);
    });
  }
  values.resize(count);
  return values;
}

inline Matrix large_matrix(std::int64_t rows, std::int64_t columns) {
  Matrix matrix(0, columns);
  matrix.rows = rows;
  matrix.values = large_vector<float>(rows * columns);
  return matrix;
}

}  // namespace topick
