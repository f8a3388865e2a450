// Stochastic gradient descent on a factorization: score = user's bias + item's bias + the product
// of their factors. The formulas of one step are written here once, for host and device.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "backend/terms.hpp"
#include "core/philox.hpp"

namespace topick {

enum class SgdLoss {
  kSquared,  ///< (value - score)^2 / 2, for values of about unit variance
  kRanking,  ///< -ln sigmoid(score - a rival's score), the rival a random item that the user lacks
};

/// What a user or an item has beside its factors. An update descends the loss plus
///   (lambda * penalty * |factors|^2 + bias_penalty * bias^2) / 2.
struct alignas(16) SgdRow {
  float bias = 0;
  float pace = 1;  ///< multiplies the epoch's rates
  float penalty = 1;
  float bias_penalty = 0;
};

struct SgdSide {
  Matrix factors;
  std::vector<SgdRow> rows;
};

struct SgdState {
  SgdSide users, items;
};

struct SgdPair {
  std::int32_t user, item;
};

struct SgdSetup {
  SgdLoss loss;
  std::int32_t rank;
  bool non_negative;  ///< of the factors; biases keep their sign
  std::uint64_t seed;
  std::span<const SgdPair> probes;  ///< what `probe` scores; they must outlive the solver

  constexpr float least_factor() const { return non_negative ? 0 : -INFINITY; }
};

struct SgdEpoch {
  std::uint32_t number;  ///< with the seed, decides the order and the rivals
  float rate, bias_rate, lambda;
};

/// Holds a state on its device. A card's groups of threads update it without locks, so there a
/// result depends on their timing.
class SgdSolver {
 public:
  /// A card samples a more popular item's updates down to about this many in an epoch of kSquared.
  static constexpr float kMostItemUpdates = 8000;

  virtual ~SgdSolver() = default;

  virtual void start_from(const SgdState& state) = 0;
  /// Takes a step for each entry, in an order that is new each time.
  virtual void run(const SgdEpoch& epoch) = 0;
  virtual std::vector<float> probe() = 0;
  virtual SgdState state() = 0;
};

/// Minus the loss's derivative by the score, which for kRanking is the lead over the rival.
template <SgdLoss kLoss>
TOPICK_HOST_DEVICE float sgd_error(float value, float score) {
  if constexpr (kLoss == SgdLoss::kRanking) return 1 / (1 + expf(score));
  // An outlier pulls no harder than this, or one of them could throw its rows out of range.
  constexpr float kMost = 4;
  const float error = value - score;
  const float capped = error > kMost ? kMost : error;
  return capped < -kMost ? -kMost : capped;
}

/// A row's update: its factors become `keep * factors + push * the partner's factors`.
struct SgdMove {
  TOPICK_HOST_DEVICE SgdMove(const SgdEpoch& epoch, const SgdRow& row, float error)
      : keep(1 / (1 + epoch.rate * row.pace * epoch.lambda * row.penalty)),  // stable at any lambda
        push(keep * epoch.rate * row.pace * error),
        bias(row.bias + epoch.bias_rate * row.pace * (error - row.bias_penalty * row.bias)) {}

  float keep, push, bias;
};

}  // namespace topick
