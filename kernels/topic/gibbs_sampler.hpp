#pragma once

#include <memory>

#include "backend/gibbs.hpp"
#include "common/memory.hpp"

namespace topick::cuda {

std::unique_ptr<GibbsSampler> make_gibbs_sampler(Context& context, SparseView bags,
                                                 const GibbsSetup& setup);

}  // namespace topick::cuda
