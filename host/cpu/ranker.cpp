// Queries lie side by side in SIMD lanes, so items are read where they are, unpacked. Each score
// meets its query's bar in a register, and only the few that pass reach memory.
#include "cpu/ranker.hpp"

#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"
#include "cpu/shortlist.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/ranker.cpp"
#include <hwy/foreach_target.h>  // Compiles this file once for each instruction set.

#include "algebra/products-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace topick::HWY_NAMESPACE {
namespace {

// These items stay in cache for all of a task's queries. Bars rise between runs.
constexpr std::int64_t kRunItems = 16 * kTileRows;

/// Offers a run of items to the queries of `kVectors` vectors, from `first_query` on.
template <int kVectors>
HWY_NOINLINE void sift(MatrixView items, std::int32_t first_item, std::span<const PanelView> panels,
                       int first_query, std::span<cpu::Shortlist> lists) {
  constexpr int kWidth = kVectors * kVectorLanes;
  const hn::RebindToSigned<decltype(kFloats)> ints;
  lists = lists.subspan(first_query);
  HWY_ALIGN float bars[kWidth];
  for (int q = 0; q < kWidth; ++q) bars[q] = q < lists.size() ? lists[q].bar() : INFINITY;

  float scores[kRunItems * kWidth];
  std::int32_t cells[kRunItems * kWidth];
  std::size_t passed = 0;
  for_each_product<kVectors>(
      items, panels, first_query, [&](std::int64_t item, int vector, auto products) HWY_ATTR {
        const int lane = vector * kVectorLanes;
        const auto passes = hn::Not(hn::Le(products, hn::Load(kFloats, bars + lane)));
        const auto cell = hn::Add(hn::Iota(ints, lane), hn::Set(ints, item * kWidth));
        hn::StoreU(hn::Compress(products, passes), kFloats, scores + passed);
        hn::StoreU(hn::Compress(cell, hn::RebindMask(ints, passes)), ints, cells + passed);
        passed += hn::CountTrue(kFloats, passes);
      });
  for (std::size_t i = 0; i < passed; ++i) {
    const std::uint32_t cell = cells[i];
    if (cell % kWidth < lists.size())
      lists[cell % kWidth].add(scores[i], first_item + cell / kWidth);
  }
}

void offer_items(MatrixView items, std::int32_t first_item, MatrixView queries,
                 std::span<cpu::Shortlist> lists) {
  constexpr int kWide = kTileVectors * kVectorLanes;
  std::vector<Panel> packed;
  for (std::int64_t first = 0; first < queries.rows; first += kLanes)
    packed.push_back(panel_of(queries.slice(first, std::min<int>(kLanes, queries.rows - first))));
  const std::vector<PanelView> panels(packed.begin(), packed.end());

  for (std::int64_t item = 0; item < items.rows; item += kRunItems) {
    const MatrixView run = items.slice(item, std::min(kRunItems, items.rows - item));
    int query = 0;
    for (; query + kWide <= queries.rows; query += kWide)
      sift<kTileVectors>(run, first_item + item, panels, query, lists);
    for (; query < queries.rows; query += kVectorLanes)
      sift<1>(run, first_item + item, panels, query, lists);
  }
}

}  // namespace
}  // namespace topick::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace topick {
namespace {

HWY_EXPORT(offer_items);

constexpr std::int64_t kTaskQueries = 128;
constexpr std::int64_t kLeastItemsOfAPart = 1 << 14;

class SiftingRanker final : public Ranker {
 public:
  explicit SiftingRanker(MatrixView items) : items_(items) {}

  std::vector<RankKey> best(MatrixView queries, SparseView excluded, std::int32_t n) override {
    // Too few queries for the threads share out the items as well. No cut shows in the result.
    const std::int64_t groups = ceil_div(queries.rows, kTaskQueries);
    const std::int64_t parts = std::max<std::int64_t>(
        1, std::min(omp_get_max_threads() / std::max<std::int64_t>(groups, 1),
                    items_.rows / std::max(kLeastItemsOfAPart, std::int64_t{8} * n)));
    std::vector<RankKey> keys(queries.rows * parts * n, kNoItem);
    parallel_for(groups * parts, [&](std::int64_t task) {
      const std::int64_t first = task / parts * kTaskQueries, part = task % parts;
      const std::int64_t count = std::min(kTaskQueries, queries.rows - first);
      const std::int64_t begin = items_.rows * part / parts, end = items_.rows * (part + 1) / parts;
      std::vector<cpu::Shortlist> lists;
      lists.reserve(count);
      for (std::int64_t q = 0; q < count; ++q)
        lists.emplace_back(n, excluded.indices_of(first + q));
      HWY_DYNAMIC_DISPATCH(offer_items)
      (items_.slice(begin, end - begin), begin, queries.slice(first, count), lists);
      for (std::int64_t q = 0; q < count; ++q)
        std::ranges::copy(lists[q].best(), &keys[((first + q) * parts + part) * n]);
    });
    for (std::int64_t q = 0; q < queries.rows && parts > 1; ++q) {
      const std::span<RankKey> found = std::span(keys).subspan(q * parts * n, parts * n);
      cpu::sort_best_first(found);
      if (q > 0) std::ranges::copy(found.first(n), &keys[q * n]);
    }
    keys.resize(queries.rows * n);
    return keys;
  }

 private:
  MatrixView items_;
};

}  // namespace

std::unique_ptr<Ranker> cpu::make_ranker(MatrixView items) {
  return std::make_unique<SiftingRanker>(items);
}

}  // namespace topick
#endif
