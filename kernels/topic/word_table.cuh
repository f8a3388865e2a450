#pragma once

#include <span>

#include "topic/draw.hpp"
#include "topic/tally.cuh"

namespace topick::cuda {

/// The dense words x topics counts, and what the draws need of their totals.
class WordTable {
 public:
  WordTable(Context& context, std::int32_t words, std::int32_t topics);

  WordTopicCounts view() const { return {counts_.data(), words_, topics_}; }
  void set_priors(std::span<const float> alpha, float beta);

  /// Counts the phase's tokens for the first time.
  void add(const Shard& shard, std::int32_t phase);
  /// Moves the phase's tokens to the topics that were drawn for them.
  void commit(const Shard& shard, std::int32_t phase);

  TopicTerms current_terms();
  void tally(TallyView tally);
  SparseRows download();

 private:
  void sum_columns(TallyView tally);

  Context& context_;
  std::int32_t words_, topics_;
  float beta_ = 0;
  Array<std::int32_t> counts_;
  Array<unsigned long long> totals_;
  Array<float> alpha_, scale_, scale_less_one_;
};

}  // namespace topick::cuda
