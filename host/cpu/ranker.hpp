#pragma once

#include <memory>

#include "backend/ranking.hpp"

namespace topick::cpu {

std::unique_ptr<Ranker> make_ranker(MatrixView items);

}  // namespace topick::cpu
