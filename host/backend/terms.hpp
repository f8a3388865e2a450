// The scalar formulas of the backend's operations, written once for host and device.
#pragma once

#include <cmath>

#include "backend/backend.hpp"

#ifdef __CUDACC__
#define TOPICK_HOST_DEVICE __host__ __device__
#else
#define TOPICK_HOST_DEVICE
#endif

namespace topick {

TOPICK_HOST_DEVICE inline float evaluate(EntryTerm term, float value, float product) {
  if (term == EntryTerm::kLogLikelihood) return value * logf(product);
  return term == EntryTerm::kMisfit ? value * (1 - product) * (1 - product) : product * product;
}

TOPICK_HOST_DEVICE inline float evaluate(ElementTerm term, float a, float b) {
  return term == ElementTerm::kLog ? logf(a) : (a - b) * (a - b);
}

// The simplex fit. With g = count + smoothing and a multiplier mu for the sum, the optimum has
//   g_k / theta_k - pull (theta_k - target_k) = mu,
// a quadratic in each theta_k. Their sum is convex and falls with mu, so Newton's method finds mu.

struct Proportion {
  float value;
  float slope;  ///< minus the derivative by the multiplier
};

/// Summed over topics, this is mu if `theta` is already the optimum.
TOPICK_HOST_DEVICE inline float multiplier_guess(const SimplexFit& fit, float count, float target,
                                                 float theta) {
  return count + fit.smoothing - fit.pull * theta * (theta - target);
}

TOPICK_HOST_DEVICE inline Proportion proportion_at(const SimplexFit& fit, float count, float target,
                                                   float multiplier) {
  const float g = count + fit.smoothing;
  const float h = fit.pull * target - multiplier;
  const float root = sqrtf(h * h + 4 * fit.pull * g);
  // Two forms of the same root, each where it does not cancel.
  const float value = (h < 0 ? 2 * g : root + h) / (h < 0 ? root - h : 2 * fit.pull);
  return {value, value / root};
}

TOPICK_HOST_DEVICE inline float next_multiplier(float multiplier, float sum, float slope) {
  return multiplier + (sum - 1) / slope;
}

}  // namespace topick
