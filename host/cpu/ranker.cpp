#include "cpu/ranker.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "cpu/dense.hpp"
#include "cpu/shortlist.hpp"

namespace topick::cpu {
namespace {

// A tile of scores stays in the second-level cache between the product and the selection.
constexpr std::int64_t kTileQueries = 128;
constexpr std::int64_t kTileItems = 1024;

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
