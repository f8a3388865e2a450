// Each row x solves (G + sum_j (c_j - b) y_j y_j') x = sum_j c_j y_j + lambda prior, and all rows
// share G = b Y'Y + lambda I = L L'. With z = inv(L) y and s = L' x the matrix becomes the identity
// plus a low-rank term: no dense product is left for a row, and the iteration is preconditioned.
#include "cpu/least_squares.hpp"

#include <algorithm>
#include <utility>

#include "cpu/dense.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/least_squares.cpp"
#include <hwy/foreach_target.h>  // Compiles this file once for each instruction set.

#include "cpu/weighted_sums-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace topick::cpu::HWY_NAMESPACE {
namespace {

/// out = a + scale * b
HWY_INLINE void add_scaled(const float* a, float scale, const float* b, std::int64_t size,
                           float* out) {
  for (std::int64_t k = 0; k < size; k += kWidth)
    store(hn::MulAdd(all(scale), load(b + k), load(a + k)), out + k);
}

struct Problem {
  const Whitening& whitening;
  DeviceRows gathered;  ///< z, or y if not `is_whitened`
  bool is_whitened;
  DeviceRows prior, solved;
  Ridge ridge;
};

/// One thread's conjugate gradients. The rows of a batch take their steps together.
class Solver {
 public:
  explicit Solver(const Problem& problem)
      : problem_(problem),
        stride_(problem.solved.stride),
        memory_(uninitialized(kParts * kRows, problem.solved.columns)) {}

  HWY_FLATTEN void solve(const RowGroup& group) {
    list_.start(group, problem_.gathered);
    const DeviceRows solutions = part(kSolutions, group.size());
    const DeviceRows priors = part(kPriors, problem_.prior.rows > 0 ? group.size() : 0);
    copy_rows(problem_.solved, group.rows, solutions);
    multiply(solutions, problem_.whitening.root, solutions);
    copy_rows(problem_.prior, group.rows.first(priors.rows), priors);
    multiply(priors, problem_.whitening.inverse_transposed, priors);
    for (std::int32_t first = 0, last = 0; first < group.size(); first = last) {
      last = end_of_batch(group, first);
      solve_batch(first, solutions.slice(first, last - first), priors);
    }
    multiply(solutions, problem_.whitening.inverse, solutions);
    for (std::int32_t i = 0; i < group.size(); ++i)
      std::copy_n(solutions[i], stride_, problem_.solved[group.rows[i]]);
  }

 private:
  static constexpr std::int64_t kRows = RowGroup::kMostRows;

  enum Part { kSolutions, kPriors, kResiduals, kDirections, kImages, kTurned, kParts };

  DeviceRows part(Part which, std::int64_t rows) const {
    return memory_.slice(which * kRows, rows);
  }

  /// A batch's gathered rows stay in the first cache through all its steps. Without whitening it
  /// fills the second, to share the cost of its dense products.
  std::int32_t end_of_batch(const RowGroup& group, std::int32_t first) const {
    if (group.is_long) return group.size();
    constexpr std::int64_t kFirstCache = 32 << 10, kSecondCache = 512 << 10, kOwnVectors = 4;
    std::int64_t room = (problem_.is_whitened ? kFirstCache : kSecondCache) / (stride_ * 4);
    std::int32_t last = first;
    for (; last < group.size(); ++last) {
      room -= group.end(last) - group.begin(last) + kOwnVectors;
      if (room < 0) break;
    }
    return std::max(last, first + 1);
  }

  /// Rows whose products with the gathered ones are v . z.
  DeviceRows facing(DeviceRows v) const {
    if (problem_.is_whitened) return v;
    multiply(v, problem_.whitening.inverse, part(kTurned, v.rows));
    return part(kTurned, v.rows);
  }

  /// sums = sum_j weight(value_j, v . z_j) z_j
  template <class Weight>
  void sum_weighted(std::int32_t first, DeviceRows v, DeviceRows sums, Weight weight) {
    const DeviceRows turned = facing(v);
    std::fill(sums[0], sums[sums.rows], 0);
    list_.walk(first, first + v.rows, [&](std::span<const Quad> quads) HWY_ATTR {
      add_weighted(quads, first, turned, sums, weight);
    });
    if (!problem_.is_whitened) multiply(sums, problem_.whitening.inverse_transposed, sums);
  }

  void solve_batch(std::int32_t first, DeviceRows x, DeviceRows priors) {
    const Ridge& ridge = problem_.ridge;
    const float pull = ridge.pull_of(1), slope = ridge.confidence_of(1) - ridge.confidence_of(0);
    const float base = ridge.confidence_of(0) - ridge.background;
    const auto excess = [=](float value) { return base + slope * value; };
    const DeviceRows residuals = part(kResiduals, x.rows), directions = part(kDirections, x.rows),
                     images = part(kImages, x.rows);
    float norms[kRows], converged[kRows], curvatures[kRows];

    sum_weighted(first, x, residuals, [=](float value, float product) {
      return pull * value - excess(value) * product;
    });
    for (std::int64_t i = 0; i < x.rows; ++i) {
      if (priors.rows > 0)
        add_scaled(residuals[i], ridge.lambda, priors[first + i], stride_, residuals[i]);
      Floats norm = all(0);
      for (std::int64_t k = 0; k < stride_; k += kWidth) {
        const Floats residual = hn::Sub(load(residuals[i] + k), load(x[i] + k));
        norm = hn::MulAdd(residual, residual, norm);
        store(residual, residuals[i] + k);
        store(residual, directions[i] + k);
      }
      norms[i] = total(norm);
      converged[i] = converged_residual(norms[i]);
    }
    const auto goes_on = [&](std::int64_t i) { return !(norms[i] <= converged[i]); };

    for (int step = 1; step < ridge.steps; ++step) {
      sum_weighted(first, directions, images,
                   [=](float value, float product) { return excess(value) * product; });
      bool any = false;
      for (std::int64_t i = 0; i < x.rows; ++i) {
        if (!goes_on(i)) continue;
        any = true;
        float *const residual = residuals[i], *const direction = directions[i],
                     *const image = images[i];
        add_scaled(image, 1, direction, stride_, image);
        const float length = norms[i] / dot(direction, image, stride_);
        add_scaled(x[i], length, direction, stride_, x[i]);
        add_scaled(residual, -length, image, stride_, residual);
        const float previous = std::exchange(norms[i], dot(residual, residual, stride_));
        add_scaled(residual, norms[i] / previous, direction, stride_, direction);
      }
      if (!any) return;
    }

    // The last step leaves no residual, and so needs only the curvature along its direction.
    for (std::int64_t i = 0; i < x.rows; ++i)
      curvatures[i] = dot(directions[i], directions[i], stride_);
    const DeviceRows turned = facing(directions);
    list_.walk(first, first + x.rows, [&](std::span<const Quad> quads) HWY_ATTR {
      add_terms(quads, first, turned, curvatures,
                [=](float value, float product) { return excess(value) * product * product; });
    });
    for (std::int64_t i = 0; i < x.rows; ++i) {
      if (goes_on(i)) add_scaled(x[i], norms[i] / curvatures[i], directions[i], stride_, x[i]);
    }
  }

  const Problem& problem_;
  std::int64_t stride_;
  DeviceMatrix memory_;
  QuadList list_;
};

/// Whitening takes one dense product for each fixed row, and a copy of them all. Turning the
/// directions instead takes about eight for each solved row, and no memory.
bool should_whiten(DeviceRows fixed, DeviceRows solved) {
  constexpr std::int64_t kLargeCopy = 16 << 20;  // floats
  return fixed.rows < (fixed.rows * fixed.stride < kLargeCopy ? 8 : 2) * solved.rows;
}

void solve_all(const RowGroups& confidences, DeviceRows fixed, DeviceRows prior, const Ridge& ridge,
               DeviceRows solved) {
  const Whitening whitening(gram(fixed), ridge.background, ridge.lambda);
  const bool whitens = should_whiten(fixed, solved);
  const DeviceMatrix whitened = uninitialized(whitens ? fixed.rows : 0, fixed.columns);
  parallel_runs(whitened.rows, RowGroup::kMostRows, [&](std::int64_t first, std::int64_t last) {
    multiply(fixed.slice(first, last - first), whitening.inverse_transposed,
             whitened.slice(first, last - first));
  });
  const Problem problem{whitening, whitens ? DeviceRows(whitened) : fixed, whitens, prior, solved,
                        ridge};
  confidences.for_each([&] { return Solver(problem); },
                       [](Solver& solver, const RowGroup& group) { solver.solve(group); });
}

}  // namespace
}  // namespace topick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace topick::cpu {

HWY_EXPORT(solve_all);

void solve_rows(const RowGroups& confidences, DeviceRows fixed, DeviceRows prior,
                const Ridge& ridge, DeviceRows solved) {
  HWY_DYNAMIC_DISPATCH(solve_all)(confidences, fixed, prior, ridge, solved);
}

}  // namespace topick::cpu
#endif
