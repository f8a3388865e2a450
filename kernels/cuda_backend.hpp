#pragma once

#include <memory>

#include "backend/backend.hpp"
#include "common/runtime.hpp"

namespace topick::cuda {

/// The sizes at which work is cut. Tests shrink them, to reach the seams with little data.
struct Cuts {
  std::int64_t shard_tokens = std::int64_t{1} << 29;
  std::int64_t tile_scores = std::int64_t{1} << 26;
};

std::unique_ptr<Backend> make_backend(std::unique_ptr<Runtime> runtime, Cuts cuts = {});

}  // namespace topick::cuda
