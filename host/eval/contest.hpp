#pragma once

#include <exception>
#include <string>
#include <vector>

#include "topick/compare.hpp"

namespace topick {

bool is_better(const Trial& trial, const Trial& other);

/// Trains and tests one model after another on a split, and ranks them.
class Contest {
 public:
  /// Throws InputError for a metric that the split cannot give.
  Contest(const Split& split, std::string metric, Device device, Observer observer);

  /// Null for a failure, which is noted. The result lasts until the next entry.
  const Trial* enter(const std::string& model, const Options& options);
  /// Throws the first failure if nothing else has come of the entries.
  const Trial& best() const;
  std::vector<Trial> standings() &&;

 private:
  Trial run(const std::string& model, const Options& options) const;
  std::vector<Measure> telling_measures(const Evaluation& evaluation) const;

  const Split& split_;
  Dataset without_documents_;
  std::string metric_;
  EvaluationSettings settings_;
  Device device_;
  Observer observer_;
  std::vector<Trial> trials_;  ///< best first
  std::exception_ptr first_failure_;
};

}  // namespace topick
