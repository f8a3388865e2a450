// What the CPU's factor kernels share. Highway includes this once for each instruction set.
#if defined(TOPICK_CPU_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TOPICK_CPU_SIMD_INL
#undef TOPICK_CPU_SIMD_INL
#else
#define TOPICK_CPU_SIMD_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <array>

#include "cpu/rows.hpp"

HWY_BEFORE_NAMESPACE();
namespace topick::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, kRowAlignment> kFloats;
constexpr std::int64_t kWidth = hn::MaxLanes(kFloats);
using Floats = hn::Vec<decltype(kFloats)>;
using Four = std::array<float, 4>;

HWY_INLINE Floats all(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Floats load(const float* from) { return hn::Load(kFloats, from); }
HWY_INLINE void store(Floats value, float* to) { hn::Store(value, kFloats, to); }
HWY_INLINE float total(Floats lanes) { return hn::GetLane(hn::SumOfLanes(kFloats, lanes)); }

#if HWY_TARGET == HWY_SCALAR
HWY_INLINE Four totals(Floats a, Floats b, Floats c, Floats d) {
  return {total(a), total(b), total(c), total(d)};
}
#else
template <class Vector>
HWY_INLINE Four folded(Vector blocks) {
  const hn::DFromV<Vector> tag;
  if constexpr (hn::MaxLanes(tag) > 4) {
    const hn::Half<decltype(tag)> half;
    return folded(hn::Add(hn::LowerHalf(half, blocks), hn::UpperHalf(half, blocks)));
  } else {
    Four sums;
    hn::StoreU(blocks, tag, sums.data());
    return sums;
  }
}

/// Adding while transposing takes little more work than one `total`.
HWY_INLINE Four totals(Floats a, Floats b, Floats c, Floats d) {
  const auto zip = [](Floats x, Floats y) HWY_ATTR {
    return hn::Add(hn::InterleaveLower(kFloats, x, y), hn::InterleaveUpper(kFloats, x, y));
  };
  return folded(zip(zip(a, c), zip(b, d)));
}
#endif

/// Calls `use(k)` for each vector of a row, and meanwhile prefetches the rows `soon`.
template <class Use, class... Rows>
HWY_INLINE void for_each_vector(std::int64_t stride, Use use, Rows... soon) {
  for (std::int64_t line = 0; line < stride; line += kRowAlignment) {
    (hwy::Prefetch(soon + line), ...);
    for (std::int64_t k = 0; k < kRowAlignment; k += kWidth) use(line + k);
  }
}

HWY_INLINE float dot(const float* a, const float* b, std::int64_t size) {
  Floats sum = all(0);
  for (std::int64_t k = 0; k < size; k += kWidth) sum = hn::MulAdd(load(a + k), load(b + k), sum);
  return total(sum);
}

}  // namespace topick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
