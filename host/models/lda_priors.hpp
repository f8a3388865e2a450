#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backend/gibbs.hpp"

namespace topick {

/// LDA's Dirichlet priors, and the collapsed likelihood that they are fitted to.
class LdaPriors {
 public:
  LdaPriors(std::span<const std::int64_t> token_offsets, std::int32_t words,
            std::vector<float> alpha, float beta);

  const std::vector<float>& alpha() const { return alpha_; }
  float beta() const { return beta_; }

  /// Minka's (2000) fixed-point steps, for an alpha by topic and one beta. None lowers the
  /// likelihood.
  void learn(const GibbsStatistics& counts);

  /// ln p(words, topics).
  double log_likelihood(const GibbsStatistics& counts) const;

 private:
  std::vector<CountFrequency> lengths_;  ///< of the documents
  std::int32_t words_;
  std::vector<float> alpha_;
  float beta_;
};

}  // namespace topick
