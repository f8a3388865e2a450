#pragma once

#include <memory>

#include "backend/gibbs.hpp"
#include "common/memory.hpp"

namespace topick::cuda {

std::unique_ptr<GibbsSampler> make_gibbs_sampler(Context& context, SparseView bags,
                                                 const GibbsSetup& setup,
                                                 std::int64_t shard_tokens);

}  // namespace topick::cuda
