#include "cpu/row_kernels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "backend/terms.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/row_kernels.cpp"
#include <hwy/foreach_target.h>  // Compiles this file once for each instruction set.

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace topick::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
constexpr Floats kFloats;

struct alignas(64) Vector : std::array<float, kMaxRank> {};

HWY_INLINE float total(hn::Vec<Floats> lanes) {
  return hn::GetLane(hn::SumOfLanes(kFloats, lanes));
}

HWY_INLINE float dot(const float* a, const float* b, std::size_t size) {
  auto sum = hn::Zero(kFloats);
  for (std::size_t i = 0; i < size; i += hn::Lanes(kFloats)) {
    sum = hn::MulAdd(hn::Load(kFloats, a + i), hn::Load(kFloats, b + i), sum);
  }
  return total(sum);
}

/// out = a + scale * b
HWY_INLINE void add_scaled(const float* a, float scale, const float* b, std::size_t size,
                           float* out) {
  for (std::size_t i = 0; i < size; i += hn::Lanes(kFloats)) {
    hn::Store(
        hn::MulAdd(hn::Set(kFloats, scale), hn::Load(kFloats, b + i), hn::Load(kFloats, a + i)),
        kFloats, out + i);
  }
}

/// sum += weight(value_j, v . y_j) y_j over a row's entries: the one loop behind both the solver
/// and the variational step. Four entries at a time share the loads of `v` and `sum`.
template <class Weight>
HWY_INLINE void add_weighted(SparseView entries, std::int32_t row, DeviceRows y, const float* v,
                             float* sum, Weight weight) {
  const std::size_t size = y.stride;
  const std::int64_t last = entries.offsets[row + 1] - 1;
  const std::int64_t last_of_all = entries.offsets.back() - 1;
  for (std::int64_t j = entries.offsets[row]; j <= last; j += 4) {
    const float* now[4];
    const float* soon[4];
    for (std::int64_t n = 0; n < 4; ++n) {
      now[n] = y[entries.indices[std::min(j + n, last)]];
      soon[n] = y[entries.indices[std::min(j + n + 8, last_of_all)]];
    }
    auto p0 = hn::Zero(kFloats), p1 = p0, p2 = p0, p3 = p0;
    for (std::size_t i = 0; i < size; i += hn::Lanes(kFloats)) {
      const auto x = hn::Load(kFloats, v + i);
      p0 = hn::MulAdd(x, hn::Load(kFloats, now[0] + i), p0);
      p1 = hn::MulAdd(x, hn::Load(kFloats, now[1] + i), p1);
      p2 = hn::MulAdd(x, hn::Load(kFloats, now[2] + i), p2);
      p3 = hn::MulAdd(x, hn::Load(kFloats, now[3] + i), p3);
      hwy::Prefetch(soon[0] + i);
      hwy::Prefetch(soon[1] + i);
    }
    const float products[] = {total(p0), total(p1), total(p2), total(p3)};
    float w[4];
    for (std::int64_t n = 0; n < 4; ++n) {
      w[n] = j + n <= last ? weight(entries.values[j + n], products[n]) : 0;
    }
    for (std::size_t i = 0; i < size; i += hn::Lanes(kFloats)) {
      auto x = hn::Load(kFloats, sum + i);
      for (int n = 0; n < 4; ++n)
        x = hn::MulAdd(hn::Set(kFloats, w[n]), hn::Load(kFloats, now[n] + i), x);
      hn::Store(x, kFloats, sum + i);
      hwy::Prefetch(soon[2] + i);
      hwy::Prefetch(soon[3] + i);
    }
  }
}

void solve_run(SparseView confidences, DeviceRows whitened, DeviceRows priors, const Ridge& ridge,
               DeviceRows solutions) {
  const std::size_t size = whitened.stride;
  const float background = ridge.background;
  const Vector zero{};
  Vector residual, direction, image;
  for (std::int32_t row = 0; row < confidences.rows(); ++row) {
    float* const x = solutions[row];
    add_scaled(priors.rows > 0 ? priors[row] : zero.data(), -1, x, size, residual.data());
    add_weighted(confidences, row, whitened, x, residual.data(), [=](float value, float product) {
      return ridge.pull_of(value) - (ridge.confidence_of(value) - background) * product;
    });
    std::copy_n(residual.data(), size, direction.data());
    float norm = dot(residual.data(), residual.data(), size);
    const float converged = converged_residual(norm);
    for (int step = 0; step < ridge.steps && !(norm <= converged); ++step) {
      std::copy_n(direction.data(), size, image.data());
      add_weighted(confidences, row, whitened, direction.data(), image.data(),
                   [=](float value, float product) {
                     return (ridge.confidence_of(value) - background) * product;
                   });
      const float length = norm / dot(direction.data(), image.data(), size);
      add_scaled(x, length, direction.data(), size, x);
      add_scaled(residual.data(), -length, image.data(), size, residual.data());
      const float previous = std::exchange(norm, dot(residual.data(), residual.data(), size));
      add_scaled(residual.data(), norm / previous, direction.data(), size, direction.data());
    }
  }
}

void count_run(SparseView entries, DeviceRows own, DeviceRows other, DeviceRows counts) {
  Vector sum;
  for (std::int32_t row = 0; row < entries.rows(); ++row) {
    std::fill_n(sum.data(), own.stride, 0);
    add_weighted(entries, row, other, own[row], sum.data(),
                 [](float count, float product) { return count / product; });
    for (std::int32_t k = 0; k < own.stride; ++k) counts[row][k] = own[row][k] * sum[k];
  }
}

void fit_run(DeviceRows counts, DeviceRows target, const SimplexFit& fit, DeviceRows proportions) {
  const std::int32_t topics = counts.columns;
  for (std::int64_t row = 0; row < counts.rows; ++row) {
    const float* const count = counts[row];
    const float* const wanted = target[row];
    float* const theta = proportions[row];
    float multiplier = 0;
#pragma omp simd reduction(+ : multiplier)
    for (std::int32_t k = 0; k < topics; ++k) {
      multiplier += multiplier_guess(fit, count[k], wanted[k], theta[k]);
    }
    Vector shares;
    float sum = 0;
    for (int step = 0; step < SimplexFit::kMostNewtonSteps; ++step) {
      float slope = sum = 0;
#pragma omp simd reduction(+ : sum, slope)
      for (std::int32_t k = 0; k < topics; ++k) {
        const Proportion proportion = proportion_at(fit, count[k], wanted[k], multiplier);
        shares[k] = proportion.value;
        sum += proportion.value;
        slope += proportion.slope;
      }
      if (std::abs(sum - 1) < SimplexFit::kTolerance) break;
      multiplier = next_multiplier(multiplier, sum, slope);
    }
    for (std::int32_t k = 0; k < topics; ++k) theta[k] = shares[k] * (1 / sum);
  }
}

double sum_run(EntryTerm term, SparseView entries, DeviceRows by_row, DeviceRows by_column) {
  double sum = 0;
  for (std::int32_t row = 0; row < entries.rows(); ++row) {
    for (std::int64_t j = entries.offsets[row]; j < entries.offsets[row + 1]; ++j) {
      sum += evaluate(term, entries.values[j],
                      dot(by_row[row], by_column[entries.indices[j]], by_row.stride));
    }
  }
  return sum;
}

}  // namespace topick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace topick::cpu {

HWY_EXPORT(solve_run);
HWY_EXPORT(count_run);
HWY_EXPORT(fit_run);
HWY_EXPORT(sum_run);

void conjugate_gradients(SparseView confidences, DeviceRows whitened, DeviceRows priors,
                         const Ridge& ridge, DeviceRows solutions) {
  HWY_DYNAMIC_DISPATCH(solve_run)(confidences, whitened, priors, ridge, solutions);
}

void expected_counts(SparseView entries, DeviceRows own, DeviceRows other, DeviceRows counts) {
  HWY_DYNAMIC_DISPATCH(count_run)(entries, own, other, counts);
}

void fit_proportions(DeviceRows counts, DeviceRows target, const SimplexFit& fit,
                     DeviceRows proportions) {
  HWY_DYNAMIC_DISPATCH(fit_run)(counts, target, fit, proportions);
}

double sum_entries(EntryTerm term, SparseView entries, DeviceRows by_row, DeviceRows by_column) {
  return HWY_DYNAMIC_DISPATCH(sum_run)(term, entries, by_row, by_column);
}

}  // namespace topick::cpu
#endif
