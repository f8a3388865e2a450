#include "cpu/variational.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/terms.hpp"
#include "core/parallel_sum.hpp"
#include "topick/matrix.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/variational.cpp"
#include <hwy/foreach_target.h>  // Compiles this file once for each instruction set.

#include "cpu/weighted_sums-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace topick::cpu::HWY_NAMESPACE {
namespace {

/// `scratch` has two rows for each of the group's.
HWY_FLATTEN void count_group(QuadList& list, DeviceRows own, DeviceRows scratch,
                             DeviceRows counts) {
  const RowGroup& group = list.group();
  const DeviceRows v = scratch.slice(0, group.size()), sums = scratch.slice(v.rows, v.rows);
  copy_rows(own, group.rows, v);
  std::fill(sums[0], sums[sums.rows], 0);
  list.walk(0, group.size(), [&](std::span<const Quad> quads) HWY_ATTR {
    add_weighted(quads, 0, v, sums, [](float count, float product) { return count / product; });
  });
  for (std::int32_t i = 0; i < group.size(); ++i) {
    for (std::int64_t k = 0; k < v.stride; k += kWidth)
      store(hn::Mul(load(v[i] + k), load(sums[i] + k)), counts[group.rows[i]] + k);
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
    alignas(64) float shares[kMaxRank];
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

HWY_FLATTEN void sum_group(EntryTerm term, QuadList& list, DeviceRows by_row, DeviceRows scratch,
                           double* totals) {
  const RowGroup& group = list.group();
  copy_rows(by_row, group.rows, scratch);
  double sums[RowGroup::kMostRows] = {};
  list.walk(0, group.size(), [&](std::span<const Quad> quads) HWY_ATTR {
    add_terms(quads, 0, scratch, sums,
              [=](float value, float product) { return evaluate(term, value, product); });
  });
  for (std::int32_t i = 0; i < group.size(); ++i) totals[group.rows[i]] = sums[i];
}

void add_rows(DeviceRows rows, float* sums) {
  for (std::int64_t row = 0; row < rows.rows; ++row)
    std::transform(sums, sums + rows.columns, rows[row], sums, std::plus());
}

void scale_columns(DeviceRows rows, float smoothing, const float* scales) {
  for (std::int64_t row = 0; row < rows.rows; ++row) {
    std::transform(scales, scales + rows.columns, rows[row], rows[row],
                   [=](float scale, float value) { return (value + smoothing) * scale; });
  }
}

}  // namespace
}  // namespace topick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace topick::cpu {

HWY_EXPORT(count_group);
HWY_EXPORT(fit_run);
HWY_EXPORT(sum_group);
HWY_EXPORT(add_rows);
HWY_EXPORT(scale_columns);

namespace {

constexpr std::int64_t kRunRows = 256;

/// Calls `work(list, scratch)` for each group, with two rows of scratch for each of its own.
template <class Work>
void for_each_list(const RowGroups& entries, DeviceRows dense, Work work) {
  entries.for_each(
      [&] { return std::pair(QuadList(), uninitialized(2 * RowGroup::kMostRows, dense.columns)); },
      [&](auto& scratch, const RowGroup& group) {
        scratch.first.start(group, dense);
        work(scratch.first, scratch.second);
      });
}

}  // namespace

void expected_counts(const RowGroups& entries, DeviceRows own, DeviceRows other,
                     DeviceRows counts) {
  for_each_list(entries, other, [&](QuadList& list, DeviceRows scratch) {
    HWY_DYNAMIC_DISPATCH(count_group)(list, own, scratch, counts);
  });
}

void fit_proportions(DeviceRows counts, DeviceRows target, const SimplexFit& fit,
                     DeviceRows proportions) {
  parallel_runs(counts.rows, kRunRows, [&](std::int64_t first, std::int64_t last) {
    HWY_DYNAMIC_DISPATCH(fit_run)(counts.slice(first, last - first),
                                  target.slice(first, last - first), fit,
                                  proportions.slice(first, last - first));
  });
}

void normalize_columns(DeviceRows matrix, float smoothing, DeviceRows totals) {
  Matrix parts(ceil_div(matrix.rows, kRunRows), matrix.columns);
  parallel_runs(matrix.rows, kRunRows, [&](std::int64_t first, std::int64_t last) {
    HWY_DYNAMIC_DISPATCH(add_rows)(matrix.slice(first, last - first),
                                   parts[first / kRunRows].data());
  });
  std::vector<float> scales(matrix.columns);
  for (std::int32_t k = 0; k < matrix.columns; ++k) {
    double total = 0;
    for (std::int64_t run = 0; run < parts.rows; ++run) total += parts[run][k];
    totals[0][k] = total;
    scales[k] = 1 / (total + static_cast<double>(smoothing) * matrix.rows);
  }
  parallel_runs(matrix.rows, kRunRows, [&](std::int64_t first, std::int64_t last) {
    HWY_DYNAMIC_DISPATCH(scale_columns)(matrix.slice(first, last - first), smoothing,
                                        scales.data());
  });
}

double sum(EntryTerm term, const RowGroups& entries, DeviceRows by_row, DeviceRows by_column) {
  std::vector<double> totals(entries.matrix().rows());
  for_each_list(entries, by_column, [&](QuadList& list, DeviceRows scratch) {
    HWY_DYNAMIC_DISPATCH(sum_group)(term, list, by_row, scratch, totals.data());
  });
  return std::accumulate(totals.begin(), totals.end(), 0.0);
}

double sum(ElementTerm term, DeviceRows a, DeviceRows b) {
  return parallel_sum(a.rows, kRunRows, [&](std::int64_t first, std::int64_t last) {
    double part = 0;
    for (std::int64_t row = first; row < last; ++row) {
      for (std::int32_t k = 0; k < a.columns; ++k) part += evaluate(term, a[row][k], b[row][k]);
    }
    return part;
  });
}

}  // namespace topick::cpu
#endif
