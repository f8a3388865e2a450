#pragma once

#include <memory>

#include "backend/sgd.hpp"

namespace topick::cpu {

std::unique_ptr<SgdSolver> make_sgd_solver(SparseRows entries, const SgdSetup& setup);

}  // namespace topick::cpu
