#pragma once

#include <memory>

#include "backend/gibbs.hpp"

namespace topick::cpu {

std::unique_ptr<GibbsSampler> make_gibbs_sampler(SparseView bags, const GibbsSetup& setup);

}  // namespace topick::cpu
