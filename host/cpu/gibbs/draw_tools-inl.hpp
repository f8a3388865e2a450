// What both designs draw with. Compiled once for each instruction set.
#if defined(TOPICK_DRAW_TOOLS) == defined(HWY_TARGET_TOGGLE)
#ifdef TOPICK_DRAW_TOOLS
#undef TOPICK_DRAW_TOOLS
#else
#define TOPICK_DRAW_TOOLS
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "core/parallel.hpp"
#include "core/philox.hpp"

HWY_BEFORE_NAMESPACE();
namespace topick::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Scratch memory only grows, so that it is seldom cleared.
template <class T>
T* at_least(std::vector<T>& buffer, std::size_t size) {
  if (buffer.size() < size) buffer.resize(size);
  return buffer.data();
}

/// The uniform numbers of elements [first, last), four to a counter. They stay in `buffer`.
HWY_INLINE const float* uniforms(Random random, std::uint64_t first, std::uint64_t last,
                                 std::vector<float>& buffer) {
  // A whole number of vectors of counters leaves no scalar tail.
  const std::size_t counters = round_up((last + 3) / 4 - first / 4, 16);
  float* HWY_RESTRICT out = at_least(buffer, 4 * counters);
  for (std::size_t i = 0; i < counters; ++i) {
    const RandomWords words = random(first / 4 + i);
    for (std::size_t j = 0; j < 4; ++j) out[4 * i + j] = unit_float(words.word[j]);
  }
  return out + first % 4;
}

/// The last index below `size` whose `start` is at most `u`, or 0. `start(0)` is never asked for.
template <class Start>
HWY_INLINE std::size_t search(std::size_t size, float u, Start start) {
  // Starts are not negative, so their bits compare alike, and with far less latency.
  const auto bits = [](float value) { return std::bit_cast<std::int32_t>(value); };
  std::size_t index = 0;
  for (; size > 1; size -= size / 2)
    index += bits(start(index + size / 2)) <= bits(u) ? size / 2 : 0;
  return index;
}

/// Masses to draw from, in rows of `kColumns`. Sums run down the columns, so only the last row is
/// added across lanes; a draw picks a column and then a row.
template <std::size_t kColumns>
class ColumnSums {
 public:
  using Floats = hn::CappedTag<float, kColumns>;

  static constexpr std::size_t room_for(std::size_t rows) { return (rows + 1) * kColumns; }

  /// `add_mass(place, sums)` adds the masses from `place` on to a vector of sums.
  template <class AddMass>
  HWY_INLINE void scan(std::uint32_t rows, float* HWY_RESTRICT room, AddMass add_mass) {
    const Floats floats;
    rows_ = rows;
    above_ = room;
    for (std::size_t column = 0; column < kColumns; column += hn::Lanes(floats)) {
      auto sums = hn::Zero(floats);
      std::size_t place = column;
      do {
        hn::StoreU(sums, floats, room + place);
        sums = add_mass(place, sums);
      } while ((place += kColumns) < rows * kColumns);
      hn::StoreU(sums, floats, room + place);
    }
  }

  /// Follows `scan`. A loop of its own over a batch overlaps these long chains.
  HWY_INLINE void finish() {
    const Floats floats;
    left_[kColumns - 1] = 0;
    for (std::size_t column = 0; column < kColumns; column += hn::Lanes(floats)) {
      auto sums = across_lanes(hn::LoadU(floats, above_ + rows_ * kColumns + column));
      if (column > 0) sums = hn::Add(sums, hn::Set(floats, left_of(column)));
      hn::Store(sums, floats, left_ + kColumns + column);
    }
  }

  HWY_INLINE float total() const { return left_of(kColumns); }
  HWY_INLINE float mass_at(std::size_t place) const {
    return above_[place + kColumns] - above_[place];
  }

  /// The place where `u` falls once the mass at `skipped` is taken out. Rounding can give a place
  /// that has no mass.
  HWY_INLINE std::size_t find(float u, std::size_t skipped) const {
    const Floats floats;
    const auto past =
        hn::Le(hn::Set(floats, left_of(skipped % kColumns) + above_[skipped]), hn::Set(floats, u));
    const auto target =
        hn::Add(hn::Set(floats, u), hn::IfThenElseZero(past, hn::Set(floats, mass_at(skipped))));
    std::size_t column = 0;
    for (std::size_t i = 0; i < kColumns; i += hn::Lanes(floats)) {
      column += hn::CountTrue(floats, hn::Le(hn::Load(floats, left_ + kColumns + i), target));
    }
    column = std::min(column, kColumns - 1);
    const float* const above = above_ + column;
    return column + kColumns * search(rows_, hn::GetLane(target) - left_of(column),
                                      [above](std::size_t row) { return above[row * kColumns]; });
  }

 private:
  HWY_INLINE float left_of(std::size_t column) const { return left_[kColumns - 1 + column]; }

  /// Each lane plus all before it.
  HWY_INLINE static hn::Vec<Floats> across_lanes(hn::Vec<Floats> sums) {
    const Floats floats;
    const hn::RebindToSigned<Floats> ints;
    for (int step = 1; step < hn::Lanes(floats); step *= 2) {
      const auto from = hn::IndicesFromVec(floats, hn::Max(hn::Iota(ints, -step), hn::Zero(ints)));
      const auto keep = hn::IfThenZeroElse(hn::FirstN(floats, step), hn::Set(floats, 1));
      sums = hn::MulAdd(hn::TableLookupLanes(sums, from), keep, sums);
    }
    return sums;
  }

  alignas(kColumns * sizeof(float)) float left_[2 * kColumns];
  const float* above_;
  std::uint32_t rows_;
};

/// A word's repeats in a document lie side by side and share a scan, which counts the token's own
/// topic in full. The draw takes that mass out again. Where it is nearly all, what is left would be
/// rounding error, so the token needs a scan of its own.
HWY_INLINE bool is_lost_in_rounding(float mass_left, float mass_taken_out) {
  return mass_left < 1e-4F * mass_taken_out;
}

}  // namespace topick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
