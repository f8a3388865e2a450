// Where scores stand among others.
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "backend/ranking.hpp"

namespace topick::cpu {

void sort_best_first(std::span<RankKey> keys);

/// Two points for each of the rivals that a score beats, and one for each tie.
std::int64_t half_wins(float score, std::span<const float> rivals);

/// One query's best items so far. It gathers some more than n, then keeps n and raises the bar.
/// Items must come in ascending order.
class Shortlist {
 public:
  Shortlist(std::int32_t n, std::span<const std::int32_t> excluded);

  /// A score of this or less cannot enter. Until there are n, it is a NaN, which everything passes.
  float bar() const { return bar_; }

  void add(float score, std::int32_t item) {
    while (!excluded_.empty() && excluded_.front() < item) excluded_ = excluded_.subspan(1);
    if (!excluded_.empty() && excluded_.front() == item) return;
    keys_.push_back(rank_key(score, item));
    if (keys_.size() == keys_.capacity()) prune(n_ / 8);
  }

  /// Adds those of items 0, 1, ... that pass the bar.
  void offer(std::span<const float> scores);

  /// At most n, in any order.
  std::span<RankKey> best() {
    if (keys_.size() > n_) prune(0);
    return keys_;
  }

 private:
  /// Keeps the best n, and up to `slack` more.
  void prune(std::size_t slack);

  std::size_t n_;
  std::span<const std::int32_t> excluded_;
  std::vector<RankKey> keys_;
  float bar_ = std::numeric_limits<float>::quiet_NaN();
};

}  // namespace topick::cpu
