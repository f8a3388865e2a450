#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "models/model_spec.hpp"

namespace topick::bench {

struct Sizes {
  std::int32_t topics = 1024;
  std::int32_t factors = 128;
  int sweeps = 20;  ///< that are timed, after a first one
};

/// Work that is set up on a device and can be repeated.
struct Prepared {
  std::int32_t rank;
  double work;  ///< in one step
  std::function<void(std::int64_t)> step;
};

struct Workload {
  std::string name, unit;
  bool needs_documents, needs_likes;
  Prepared (*prepare)(const Dataset& data, const Sizes& sizes, Backend& backend);
  bool takes_ratings = false;  ///< made up for the likes, and in their place
};

const std::vector<Workload>& workloads();

}  // namespace topick::bench
