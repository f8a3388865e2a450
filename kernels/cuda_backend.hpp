#pragma once

#include <memory>

#include "backend/backend.hpp"
#include "common/runtime.hpp"
#include "common/shapes.hpp"

namespace topick::cuda {

std::unique_ptr<Backend> make_backend(std::unique_ptr<Runtime> runtime, const Shapes& shapes);

}  // namespace topick::cuda
