#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "backend/ranking.hpp"

namespace topick::cpu {

/// One query's best items so far. It gathers up to 2n, then keeps n and raises the bar.
class Shortlist {
 public:
  Shortlist(std::int32_t n, std::span<const std::int32_t> excluded) : n_(n), excluded_(excluded) {}

  /// Items must come in ascending order.
  void offer(std::span<const float> scores, std::int32_t first_item) {
    constexpr std::size_t kGroup = 16;
    for (std::size_t first = 0; first < scores.size(); first += kGroup) {
      if (first + kGroup <= scores.size()) {
        int passes = 0;
#pragma omp simd reduction(| : passes)
        for (std::size_t i = 0; i < kGroup; ++i) passes |= scores[first + i] <= bar_ ? 0 : -1;
        if (passes == 0) continue;
      }
      for (std::size_t i = first; i < std::min(first + kGroup, scores.size()); ++i) {
        if (!(scores[i] <= bar_)) add(scores[i], first_item + static_cast<std::int32_t>(i));
      }
    }
  }

  void write(RankKey* out) {
    if (keys_.size() > n_) prune();
    std::ranges::copy(keys_, out);
  }

 private:
  void add(float score, std::int32_t item) {
    while (!excluded_.empty() && excluded_.front() < item) excluded_ = excluded_.subspan(1);
    if (!excluded_.empty() && excluded_.front() == item) return;
    keys_.push_back(rank_key(score, item));
    if (keys_.size() == 2 * n_) prune();
  }

  void prune() {
    std::ranges::nth_element(keys_, keys_.begin() + (n_ - 1), std::greater());
    keys_.resize(n_);
    bar_ = score_of(keys_.back());
  }

  std::size_t n_;
  std::span<const std::int32_t> excluded_;
  std::vector<RankKey> keys_;
  float bar_ = std::numeric_limits<float>::quiet_NaN();  // Everything passes a NaN.
};

}  // namespace topick::cpu
