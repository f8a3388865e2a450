#pragma once

#include <algorithm>
#include <cstdint>

namespace topick {

/// Which of its two samplers the CPU uses; the plan of memory must know too. They are equally fast
/// near 256 topics, and past the second limit the dense table would outweigh the sparse lists.
constexpr bool cpu_samples_densely(std::int64_t words, std::int64_t topics, std::int64_t tokens) {
  return topics <= 256 && words * topics <= std::max<std::int64_t>(1 << 24, 3 * tokens);
}

}  // namespace topick
