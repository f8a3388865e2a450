#include "common/memory.hpp"

namespace topick::cuda {
namespace {

std::int32_t stride_for(std::int32_t columns) {
  return static_cast<std::int32_t>(round_up(columns, kSliceFloats));
}

/// Calls `copy(padded, dense, count)` for each run of the floats [first, last) that is no padding.
/// `padded` counts from `first`.
template <class Copy>
void for_each_run(DeviceRows matrix, std::int64_t first, std::int64_t last, Copy copy) {
  for (std::int64_t row = first / matrix.stride; row * matrix.stride < last; ++row) {
    const std::int64_t start = row * matrix.stride;
    const std::int64_t from = std::max(first, start);
    const std::int64_t to = std::min(last, start + matrix.columns);
    if (from < to) copy(from - first, row * matrix.columns + from - start, to - from);
  }
}

}  // namespace

DeviceRows reserve_rows(Workspace<float>& workspace, std::int64_t rows, std::int32_t columns) {
  return {workspace.reserve(rows * stride_for(columns)), rows, columns, stride_for(columns)};
}

DeviceMatrix zeros(Context& context, std::int64_t rows, std::int32_t columns) {
  struct Storage : DeviceMatrix::Storage {
    Array<float> values;
  };
  auto storage = std::make_unique<Storage>();
  storage->values = Array<float>::zeros(context, rows * stride_for(columns));
  const DeviceRows view{storage->values.data(), rows, columns, stride_for(columns)};
  return {view, std::move(storage)};
}

// The host pads the rows: a pitched copy of many short ones is slow.
void upload(Context& context, MatrixView from, DeviceRows to) {
  const auto pad = [&](float* out, std::int64_t first, std::int64_t last) {
    if (to.columns != to.stride) std::fill_n(out, last - first, 0);
    for_each_run(to, first, last, [&](std::int64_t padded, std::int64_t dense, std::int64_t count) {
      std::copy_n(from.data + dense, count, out + padded);
    });
  };
  upload_with(context, to.data, from.rows * to.stride, pad);
}

Matrix download(Context& context, DeviceRows from) {
  Matrix to(from.rows, from.columns);
  const auto unpad = [&](const float* in, std::int64_t first, std::int64_t last) {
    for_each_run(from, first, last,
                 [&](std::int64_t padded, std::int64_t dense, std::int64_t count) {
                   std::copy_n(in + padded, count, &to.values[dense]);
                 });
  };
  download_with(context, from.data, from.rows * from.stride, unpad);
  return to;
}

}  // namespace topick::cuda
