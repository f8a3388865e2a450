// The sparse design's draws. With the owner's counts m, the other owner's counts n, their priors a
// and b, totals t and scale_k = 1 / (t_k + V beta), the conditional's mass comes in four parts:
//   own topic z   (m_z - 1 + a_z) (n_z - 1 + b_z) / (t_z - 1 + V beta)
//   other's list  n_k (m_k + a_k) scale_k    scanned once for a word's repeats, eight at a time
//   owner's list  b_k m_k scale_k            summed once for each owner
//   smoothing     b_k a_k scale_k            summed once for each phase
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/philox.hpp"
#include "cpu/gibbs/layout.hpp"
#include "cpu/gibbs/topic_counter.hpp"
#include "cpu/gibbs/topic_lists.hpp"

namespace topick::cpu {

/// What stays the same for a topic through a phase.
struct alignas(32) TopicTerms {
  float owner_prior, other_prior;
  float scale, scale_less_one;
  float smoothing, smoothing_before;
  float base_weight;  ///< a_k scale_k
};

/// Calls that share a SparsePhase may run at once, for different owners.
struct SparsePhase {
  Side side;
  GibbsLayout& layout;
  TopicLists& lists;
  std::span<const TopicTerms> terms;
  const TopicLists* other_lists;  ///< null if the pass only recounts
  Random random;
  std::int32_t number;
};

/// One thread's memory.
struct SparseScratch {
  SparseScratch(std::int32_t topics, std::int64_t longest_list);

  TopicCounter counter;
  std::vector<std::int64_t> gained;  ///< tokens, since the totals last took them
  std::vector<float> weights;        ///< (m_k + a_k) scale_k; `base_weight` between owners
  std::vector<float> mass_before;    ///< in the owner's list
  std::vector<float> present_before, running_sums, uniforms;
  std::vector<std::uint32_t> run_of;
  std::vector<TopicLists::Extent> extents;  ///< of each run
  std::vector<TopicLists::Entry> list;
  std::vector<std::pair<Topic, Topic>> moves;
};

/// For owners [first, last): counts their tokens, draws those of the phase, and writes their lists.
void draw_and_recount(const SparsePhase& phase, std::int32_t first, std::int32_t last,
                      SparseScratch& scratch);

}  // namespace topick::cpu
