#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "topick/matrix.hpp"
#include "topick/sparse.hpp"

namespace topick {

/// A score and an item in one integer. The greater key has the higher score or else the lower item.
using RankKey = std::uint64_t;
inline constexpr RankKey kNoItem = 0;

constexpr RankKey rank_key(float score, std::int32_t item) {
  // No arithmetic on the score: that would change a NaN's bits. -0 counts as 0.
  const auto bits = std::bit_cast<std::uint32_t>(score);
  const std::uint32_t ordered = bits > 0x80000000U ? ~bits : bits | 0x80000000U;
  return RankKey{ordered} << 32 | ~static_cast<std::uint32_t>(item);
}
constexpr std::int32_t item_of(RankKey key) { return static_cast<std::int32_t>(~key); }
constexpr float score_of(RankKey key) {
  const auto ordered = static_cast<std::uint32_t>(key >> 32);
  return std::bit_cast<float>(ordered >> 31 != 0 ? ordered & 0x7FFFFFFFU : ~ordered);
}

/// Finds the items with the greatest inner products, a tile of scores at a time.
class Ranker {
 public:
  virtual ~Ranker() = default;

  /// For each query, n keys in any order: its best items outside its row of `excluded`, and
  /// kNoItem where those run out. n is from 1 to the number of items.
  virtual std::vector<RankKey> best(MatrixView queries, SparseView excluded, std::int32_t n) = 0;
};

}  // namespace topick
