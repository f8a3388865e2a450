#include "cpu/shortlist.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/shortlist.cpp"
#include <hwy/foreach_target.h>  // Compiles this file once for each instruction set.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace topick::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void offer_scores(std::span<const float> scores, Shortlist& list) {
  const hn::ScalableTag<float> floats;
  const std::size_t lanes = hn::Lanes(floats);
  std::size_t item = 0;
  for (; item + lanes <= scores.size(); item += lanes) {
    const auto passes =
        hn::Not(hn::Le(hn::LoadU(floats, &scores[item]), hn::Set(floats, list.bar())));
    std::uint64_t bits = 0;
    hn::StoreMaskBits(floats, passes, reinterpret_cast<std::uint8_t*>(&bits));
    for (; bits != 0; bits &= bits - 1) {
      const std::size_t passed = item + std::countr_zero(bits);
      list.add(scores[passed], passed);
    }
  }
  for (; item < scores.size(); ++item) list.add(scores[item], item);
}

/// Returns the least key kept. Bisection counts in vectors, where a partition would mispredict.
RankKey keep_best(std::vector<RankKey>& keys, std::size_t n, std::size_t slack) {
  RankKey low = ~kNoItem, high = kNoItem;
  for (const RankKey key : keys) {
    low = std::min(low, key);
    high = std::max(high, key);
  }
  for (std::size_t reached = keys.size(); reached > n + slack && low < high;) {
    const RankKey middle = high - (high - low) / 2;
    std::size_t count = 0;
    for (const RankKey key : keys) count += key >= middle ? 1 : 0;
    low = count >= n ? middle : low;
    high = count >= n ? high : middle - 1;
    reached = count >= n ? count : reached;
  }
  std::size_t kept = 0;
  for (const RankKey key : keys) {
    keys[kept] = key;
    kept += key >= low ? 1 : 0;
  }
  keys.resize(kept);
  return std::reduce(keys.begin(), keys.end(), ~kNoItem, std::ranges::min);
}

std::int64_t count_half_wins(float score, std::span<const float> rivals) {
  std::uint32_t count = 0;  // Twice the most items fit.
  for (const float rival : rivals) count += (rival < score ? 1 : 0) + (rival <= score ? 1 : 0);
  return count;
}

}  // namespace topick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace topick::cpu {

HWY_EXPORT(offer_scores);
HWY_EXPORT(keep_best);
HWY_EXPORT(count_half_wins);

void sort_best_first(std::span<RankKey> keys) {
  thread_local const hwy::Sorter sort;
  sort(keys.data(), keys.size(), hwy::SortDescending());
}

std::int64_t half_wins(float score, std::span<const float> rivals) {
  return HWY_DYNAMIC_DISPATCH(count_half_wins)(score, rivals);
}

Shortlist::Shortlist(std::int32_t n, std::span<const std::int32_t> excluded)
    : n_(n), excluded_(excluded) {
  keys_.reserve(std::max<std::size_t>(2 * n_, 32));
}

void Shortlist::offer(std::span<const float> scores) {
  HWY_DYNAMIC_DISPATCH(offer_scores)(scores, *this);
}

void Shortlist::prune(std::size_t slack) {
  bar_ = score_of(HWY_DYNAMIC_DISPATCH(keep_best)(keys_, n_, slack));
}

}  // namespace topick::cpu
#endif
