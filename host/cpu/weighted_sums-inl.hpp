// The one loop behind least squares and the variational step.
#if defined(TOPICK_CPU_WEIGHTED_SUMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TOPICK_CPU_WEIGHTED_SUMS_INL
#undef TOPICK_CPU_WEIGHTED_SUMS_INL
#else
#define TOPICK_CPU_WEIGHTED_SUMS_INL
#endif

#include "cpu/row_groups.hpp"
#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace topick::cpu::HWY_NAMESPACE {

/// function(value, v . y) for each entry of the quad, and 0 in the other places.
template <class Function, class... Rows>
HWY_INLINE Four map_products(const Quad& quad, const float* v, std::int64_t stride,
                             Function function, Rows... soon) {
  const auto y = quad.dense;
  Floats a = all(0), b = a, c = a, d = a;
  const auto add = [&](std::int64_t k) HWY_ATTR {
    const Floats x = load(v + k);
    a = hn::MulAdd(x, load(y[0] + k), a);
    b = hn::MulAdd(x, load(y[1] + k), b);
    c = hn::MulAdd(x, load(y[2] + k), c);
    d = hn::MulAdd(x, load(y[3] + k), d);
  };
  for_each_vector(stride, add, soon...);

  static constexpr float kLive[] = {1, 1, 1, 1, 0, 0, 0};
  const float* const live = kLive + 4 - quad.count;
  Four results = totals(a, b, c, d);
#pragma omp simd
  for (int i = 0; i < 4; ++i) results[i] = live[i] * function(quad.values[i], results[i]);
  return results;
}

/// sums_r += weight(value, v_r . y) y for each entry of each row r, which counts from `first`.
template <class Weight>
HWY_INLINE void add_weighted(std::span<const Quad> quads, std::int32_t first, DeviceRows v,
                             DeviceRows sums, Weight weight) {
  if (quads.empty()) return;
  const auto weights_of = [&](const Quad& quad) HWY_ATTR {
    const auto& soon = (&quad)[QuadList::kAhead - 1].dense;
    return map_products(quad, v[quad.row - first], v.stride, weight, soon[0], soon[1]);
  };
  // The weights are a quad ahead of the sums, which therefore need not wait for them.
  Four next = weights_of(quads.front());
  for (const Quad& quad : quads) {
    const Floats a = all(next[0]), b = all(next[1]), c = all(next[2]), d = all(next[3]);
    if (&quad != &quads.back()) next = weights_of((&quad)[1]);
    const auto y = quad.dense;
    float* const sum = sums[quad.row - first];
    const auto add = [&](std::int64_t k) HWY_ATTR {
      Floats x = hn::Mul(a, load(y[0] + k));
      x = hn::MulAdd(b, load(y[1] + k), x);
      x = hn::MulAdd(c, load(y[2] + k), x);
      x = hn::MulAdd(d, load(y[3] + k), x);
      store(hn::Add(x, load(sum + k)), sum + k);
    };
    const auto& soon = (&quad)[QuadList::kAhead].dense;
    for_each_vector(v.stride, add, soon[2], soon[3]);
  }
}

/// sums[r] += term(value, v_r . y), likewise.
template <class Sum, class Term>
HWY_INLINE void add_terms(std::span<const Quad> quads, std::int32_t first, DeviceRows v, Sum* sums,
                          Term term) {
  for (const Quad& quad : quads) {
    const auto& soon = (&quad)[QuadList::kAhead].dense;
    const Four terms =
        map_products(quad, v[quad.row - first], v.stride, term, soon[0], soon[1], soon[2], soon[3]);
    sums[quad.row - first] += (terms[0] + terms[2]) + (terms[1] + terms[3]);
  }
}

}  // namespace topick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
