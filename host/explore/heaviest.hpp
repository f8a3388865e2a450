#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "topick/topics.hpp"

namespace topick {

/// The n heaviest entries, heaviest first; of equals, the lower index.
inline std::vector<Weighted> heaviest(std::vector<Weighted> entries, std::int32_t n) {
  const auto end = entries.begin() + std::clamp<std::int64_t>(n, 0, std::ssize(entries));
  std::ranges::partial_sort(entries, end, {},
                            [](Weighted entry) { return std::pair(-entry.weight, entry.index); });
  return {entries.begin(), end};
}

/// As above, of the positive weights and their positions.
inline std::vector<Weighted> heaviest(std::span<const float> weights, std::int32_t n) {
  std::vector<Weighted> entries;
  for (std::int32_t i = 0; i < std::ssize(weights); ++i) {
    if (weights[i] > 0) entries.push_back({i, weights[i]});
  }
  return heaviest(std::move(entries), n);
}

}  // namespace topick
