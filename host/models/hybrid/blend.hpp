// A small network from signals to the log-odds of a like, in the form that run_network takes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/trainer_state.hpp"

namespace topick::hybrid {

/// Held-out likes, and a sample of the other pairs.
struct Examples {
  Matrix signals;
  std::vector<float> liked;  ///< 1 or 0
  std::vector<float>
      offsets;  ///< minus ln of the chance that such a pair, if not liked, was sampled

  void append(const Examples& more);
};

/// A plain weighted sum: where fitting starts, and what serves when there is too little to fit.
Matrix starting_blend(int signals, std::uint64_t seed);

/// Logistic regression by Adam. The offsets undo the sampling, so that outputs are comparable
/// between old and new items.
class BlendFit {
 public:
  static constexpr std::int64_t kEpochs = 8;

  BlendFit(Examples examples, MatrixView start, std::uint64_t seed);

  std::int64_t examples() const { return examples_.signals.rows; }
  void run_epoch(std::int64_t epoch);
  /// Of one example, and its gradient added to `gradient` if that has rows.
  double loss(std::int64_t example, Matrix& gradient) const;
  double mean_log_likelihood() const;
  void name_state(TrainerState& state);

  /// For signals as they come.
  Matrix blend() const;
  /// For standardised signals.
  Matrix& layers() { return layers_; }

 private:
  Examples examples_;
  std::uint64_t seed_;
  std::vector<float> means_, deviations_;
  Matrix layers_, momentum_, variance_;
  std::int64_t steps_ = 0;
};

}  // namespace topick::hybrid
