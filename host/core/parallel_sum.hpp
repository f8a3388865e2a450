#pragma once

#include <numeric>
#include <vector>

#include "core/parallel.hpp"

namespace topick {

/// Adds up `part(first, last)` for each run of `run` elements, in their order.
template <class Part>
double parallel_sum(std::int64_t count, std::int64_t run, Part part) {
  std::vector<double> parts(ceil_div(count, run));
  parallel_runs(count, run, [&](std::int64_t first, std::int64_t last) {
    parts[first / run] = part(first, last);
  });
  return std::accumulate(parts.begin(), parts.end(), 0.0);
}

}  // namespace topick
