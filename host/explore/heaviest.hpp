#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "topick/topics.hpp"

namespace topick {

/// The n greatest of the positive weights with their positions, greatest first.
inline std::vector<Weighted> heaviest(std::span<const float> weights, std::int32_t n) {
  std::vector<Weighted> entries;
  for (std::int32_t i = 0; i < std::ssize(weights); ++i) {
    if (weights[i] > 0) entries.push_back({i, weights[i]});
  }
  const auto end = entries.begin() + std::clamp<std::int64_t>(n, 0, std::ssize(entries));
  std::ranges::partial_sort(entries, end, [](Weighted a, Weighted b) {
    return a.weight != b.weight ? a.weight > b.weight : a.index < b.index;
  });
  return {entries.begin(), end};
}

}  // namespace topick
