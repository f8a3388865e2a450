#pragma once

#include "backend/count_tally.hpp"
#include "common/memory.hpp"
#include "common/warp.cuh"

namespace topick::cuda {

/// A CountTally as kernels fill it. Threads race only for places in the list, which the host sorts.
struct TallyView {
  std::int32_t bins = 0;  ///< 0 if no tally is wanted
  std::uint32_t* small;
  CountTally::Large* large;
  std::uint32_t* large_size;

  __device__ void add(std::int32_t topic, std::int32_t count) const {
    if (count < bins) {
      atomicAdd(&small[topic * bins + count], 1U);
    } else {
      large[atomicAdd(large_size, 1U)] = {topic, count};
    }
  }
};

class Tally {
 public:
  Tally(Context& context, std::int32_t topics, std::int64_t tokens)
      : bins_(std::max(CountTally::bins_for(topics), kLeastBins)),
        small_(context, static_cast<std::size_t>(topics) * bins_),
        large_size_(context, 1),
        large_(context, tokens / bins_) {}

  /// Tallies what `fill(view)` launches.
  template <class Fill>
  CountTally of(Fill fill) {
    small_.clear();
    large_size_.clear();
    fill(TallyView{bins_, small_.data(), large_.data(), large_size_.data()});
    return {bins_, small_.download(), large_.download(large_size_.download()[0])};
  }

 private:
  // With fewer, the host's sort of the large counts would take as long as several sweeps.
  static constexpr std::int32_t kLeastBins = 128;

  std::int32_t bins_;
  Array<std::uint32_t> small_, large_size_;
  Array<CountTally::Large> large_;
};

}  // namespace topick::cuda
