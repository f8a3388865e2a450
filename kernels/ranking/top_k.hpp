#pragma once

#include <memory>

#include "backend/ranking.hpp"
#include "common/memory.hpp"

namespace topick::cuda {

/// Holds at most the shapes' `tile_scores` scores at once, or one query's if that is more.
std::unique_ptr<Ranker> make_ranker(Context& context, MatrixView items);

}  // namespace topick::cuda
