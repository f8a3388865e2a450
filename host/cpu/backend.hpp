#pragma once

#include <memory>

#include "backend/backend.hpp"

namespace topick::cpu {

std::unique_ptr<Backend> make_backend();

}  // namespace topick::cpu
