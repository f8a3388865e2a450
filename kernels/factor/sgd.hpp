#pragma once

#include <memory>

#include "backend/sgd.hpp"
#include "common/memory.hpp"

namespace topick::cuda {

std::unique_ptr<SgdSolver> make_sgd_solver(Context& context, const SparseRows& entries,
                                           const SgdSetup& setup);

}  // namespace topick::cuda
