#pragma once

#include <memory>

#include "backend/gibbs.hpp"

namespace topick::cpu {

/// Chooses the faster design for the corpus and the number of topics.
std::unique_ptr<GibbsSampler> make_gibbs_sampler(SparseView bags, const GibbsSetup& setup);

}  // namespace topick::cpu
