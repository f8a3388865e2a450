#pragma once

#include <span>

#include "topic/draw.cuh"
#include "topic/tally.cuh"

namespace topick::cuda {

/// The dense words x topics counts, and what the draws need of their totals.
class WordTable {
 public:
  WordTable(Context& context, std::int32_t words, std::int32_t topics);

  WordTopicCounts view() const { return {counts_.data(), words_, topics_}; }
  void set_priors(std::span<const float> alpha, float beta);

  /// Counts the phase's tokens for the first time.
  void add(const Shard& shard, std::int32_t phase) { move(shard, phase, false); }
  /// Moves the phase's tokens to the topics that were drawn for them.
  void commit(const Shard& shard, std::int32_t phase) { move(shard, phase, true); }

  PhaseTerms current_terms(const std::uint32_t* sweep, std::uint64_t seed);
  void tally(TallyView tally);
  void download(SparseRows& counts);

 private:
  void move(const Shard& shard, std::int32_t phase, bool counted);
  void sum_columns(TallyView tally);

  Context& context_;
  std::int32_t words_, topics_;
  Array<std::int32_t> counts_;
  Array<unsigned long long> totals_;
  Array<float> priors_;  ///< alpha, and last beta
  Array<float> scale_;
  Array<OwnTerms> own_;
};

}  // namespace topick::cuda
