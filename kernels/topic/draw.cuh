#pragma once

#include <cstdint>

#include "common/memory.hpp"
#include "topic/shard.cuh"

namespace topick::cuda {

/// What a token needs of its own topic, in one load.
struct alignas(8) OwnTerms {
  float alpha;
  float other_tokens;  ///< t - 1 + V beta
};

/// What stays the same through a phase, with t a topic's total of tokens. All of it is on the card,
/// so that a recorded phase holds no value that can change.
struct PhaseTerms {
  const float* alpha;
  const float* beta;
  const float* scale;  ///< 1 / (t + V beta)
  const OwnTerms* own;
  const std::uint32_t* sweep;
  std::uint64_t seed;
};

struct WordTopicCounts {
  std::int32_t* counts;
  std::int32_t words, topics;

  constexpr std::int32_t* operator[](std::int64_t word) const { return counts + word * topics; }
};

/// Draws a topic for each of the phase's tokens into `drawn`, and changes no count.
void draw_topics(Context& context, const Shard& shard, std::int32_t phase, WordTopicCounts table,
                 const PhaseTerms& terms, Workspace<float>& spill);

}  // namespace topick::cuda
