#include "cpu/ranker.hpp"

#include <algorithm>
#include <functional>
#include <limits>

#include "core/parallel.hpp"
#include "cpu/dense.hpp"

namespace topick::cpu {
namespace {

// A tile of scores stays in the second-level cache between the product and the selection.
constexpr std::int64_t kTileQueries = 128;
constexpr std::int64_t kTileItems = 1024;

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

class TiledRanker final : public Ranker {
 public:
  explicit TiledRanker(MatrixView items) : items_(items) {}

  std::vector<RankKey> best(MatrixView queries, SparseView excluded, std::int32_t n) override {
    std::vector<RankKey> keys(queries.rows * n, kNoItem);
    parallel_runs(queries.rows, kTileQueries, [&](std::int32_t first, std::int32_t last) {
      const std::int32_t count = last - first;
      std::vector<Shortlist> lists;
      for (std::int32_t q = first; q < last; ++q) lists.emplace_back(n, excluded.indices_of(q));
      std::vector<float> scores(count * kTileItems);
      for (std::int64_t item = 0; item < items_.rows; item += kTileItems) {
        const std::int64_t width = std::min(kTileItems, items_.rows - item);
        inner_products(queries.slice(first, count), items_.slice(item, width), scores.data());
        for (std::int32_t q = 0; q < count; ++q) {
          lists[q].offer(std::span(scores).subspan(q * width, width), item);
        }
      }
      for (std::int32_t q = 0; q < count; ++q) lists[q].write(&keys[std::int64_t{first + q} * n]);
    });
    return keys;
  }

 private:
  MatrixView items_;
};

}  // namespace

std::unique_ptr<Ranker> make_ranker(MatrixView items) {
  return std::make_unique<TiledRanker>(items);
}

}  // namespace topick::cpu
