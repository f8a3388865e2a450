// The draws of one phase. With the owner's counts m, the other owner's counts n, their priors a
// and b, totals t and scale_k = 1 / (t_k + V beta), the conditional's mass comes in four parts:
//   own topic z   (m_z - 1 + a_z) (n_z - 1 + b_z) / (t_z - 1 + V beta)
//   other's list  n_k (m_k + a_k) scale_k    scanned for each token, eight entries at a time
//   owner's list  b_k m_k scale_k            summed once for each owner
//   smoothing     b_k a_k scale_k            summed once for each phase
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/philox.hpp"
#include "cpu/gibbs_layout.hpp"
#include "cpu/topic_lists.hpp"

namespace topick::cpu {

/// What stays the same for a topic through a phase.
struct alignas(32) TopicTerms {
  float owner_prior, other_prior;
  float scale, scale_less_one;
  float smoothing, smoothing_before;
  float base_weight;  ///< a_k scale_k
};

/// Calls that share a Phase may run at once, for different owners.
struct Phase {
  std::span<const TopicTerms> terms;
  const TopicLists* other_lists;  ///< null if the pass only recounts
  Random random;
  std::int32_t number;
  std::span<PhaseTokens> tokens;  ///< the owners' tokens, in all phases
  TopicLists* lists;
};

/// One thread's tables, by topic.
struct DrawScratch {
  DrawScratch(std::int32_t topics, std::int64_t longest_list);

  std::vector<std::int32_t> counts;  ///< zero between owners
  std::vector<std::int64_t> gained;  ///< tokens, since the totals last took them
  std::vector<float> weights;        ///< (m_k + a_k) scale_k; `base_weight` between owners
  std::vector<float> mass_before;    ///< in the owner's list
  std::vector<Topic> present;
  std::vector<float> present_before, running_sums;
  std::vector<std::uint32_t> list, random;
  std::vector<std::pair<Topic, Topic>> moves;
};

/// For owners [first, last): counts their tokens, draws those of the phase, and writes their lists.
void draw_and_recount(const Phase& phase, std::int32_t first, std::int32_t last,
                      DrawScratch& scratch);

}  // namespace topick::cpu
