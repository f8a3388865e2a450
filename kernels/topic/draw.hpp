#pragma once

#include <cstdint>

#include "common/memory.hpp"
#include "core/philox.hpp"
#include "topic/shard.hpp"

namespace topick::cuda {

/// What stays the same for a topic through a phase, with t its total of tokens.
struct TopicTerms {
  const float* alpha;
  const float* scale;           ///< 1 / (t + V beta)
  const float* scale_less_one;  ///< 1 / (t - 1 + V beta)
  float beta;
};

struct WordTopicCounts {
  std::int32_t* counts;
  std::int32_t words, topics;

  constexpr std::int32_t* operator[](std::int64_t word) const { return counts + word * topics; }
};

/// Draws a topic for each of the phase's tokens into `drawn`, and changes no count.
void draw_topics(Context& context, const Shard& shard, std::int32_t phase, WordTopicCounts table,
                 TopicTerms terms, Random random, Workspace<float>& spill);

}  // namespace topick::cuda
