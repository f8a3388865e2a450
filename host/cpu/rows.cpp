#include "cpu/rows.hpp"

#include "core/parallel.hpp"
#include "cpu/aligned_array.hpp"

namespace topick::cpu {
namespace {

struct HostStorage : DeviceMatrix::Storage {
  AlignedArray<float> values;
};

}  // namespace

DeviceMatrix uninitialized(std::int64_t rows, std::int32_t columns) {
  const auto stride = static_cast<std::int32_t>(round_up(columns, kRowAlignment));
  auto storage = std::make_unique<HostStorage>();
  storage->values = aligned_array<float>(rows * stride);
  const DeviceRows view{storage->values.get(), rows, columns, stride};
  return {view, std::move(storage)};
}

DeviceMatrix zeros(std::int64_t rows, std::int32_t columns) {
  DeviceMatrix matrix = uninitialized(rows, columns);
  parallel_runs(rows, 4096, [&](std::int64_t first, std::int64_t last) {
    std::fill(matrix[first], matrix[last], 0);
  });
  return matrix;
}

Matrix release(DeviceMatrix matrix) {
  constexpr std::size_t kPiece = 1 << 18;
  Matrix copy(0, matrix.columns);
  copy.values.reserve(matrix.rows * matrix.columns);
  void* unfreed = matrix.data;
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    copy.append({matrix[row], 1, matrix.columns});
    std::size_t copied = reinterpret_cast<char*>(matrix[row + 1]) - static_cast<char*>(unfreed);
    if (std::align(kPiece, kPiece, unfreed, copied) == nullptr) continue;
    madvise(unfreed, kPiece, MADV_DONTNEED);
    unfreed = static_cast<char*>(unfreed) + kPiece;
  }
  return copy;
}

void copy_rows(DeviceRows matrix, std::span<const std::int32_t> rows, DeviceRows out) {
  for (std::size_t i = 0; i < rows.size(); ++i) std::copy_n(matrix[rows[i]], out.stride, out[i]);
}

}  // namespace topick::cpu
