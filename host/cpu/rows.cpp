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

void copy_rows(DeviceRows matrix, std::span<const std::int32_t> rows, DeviceRows out) {
  for (std::size_t i = 0; i < rows.size(); ++i) std::copy_n(matrix[rows[i]], out.stride, out[i]);
}

}  // namespace topick::cpu
