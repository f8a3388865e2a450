#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/counting_sort.hpp"

namespace topick::cuda {

/// Rows by falling length, and otherwise in their order. Only the few longest need comparing.
inline std::vector<std::int32_t> longest_first(std::span<const std::int64_t> offsets) {
  constexpr std::int64_t kLong = 4096;
  const auto length = [&](std::int32_t row) { return offsets[row + 1] - offsets[row]; };
  const auto bucket = [&](std::int32_t row) { return kLong - std::min(length(row), kLong); };
  CountingSort sort(offsets, kLong + 1, [&](std::int32_t row, auto take) { take(bucket(row)); });
  std::vector<std::int32_t> order(offsets.size() - 1);
  sort.place([&](std::int32_t row, auto take) { order[take(bucket(row))] = row; });
  std::ranges::stable_sort(std::span(order).first(sort.offsets()[1]), std::greater(), length);
  return order;
}

}  // namespace topick::cuda
