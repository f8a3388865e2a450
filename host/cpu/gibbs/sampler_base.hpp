#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "backend/count_sums.hpp"
#include "backend/count_tally.hpp"
#include "backend/gibbs.hpp"
#include "core/parallel.hpp"
#include "cpu/gibbs/topic_counter.hpp"

namespace topick::cpu {

/// Whose counts: the documents' or the words'. One of them is called an owner.
enum Side { kDocuments, kWords };

/// Cuts owners into runs for the threads. Returns their bounds.
template <class Length>
std::vector<std::int32_t> cut_into_tasks(std::int32_t owners, Length length) {
  constexpr std::int64_t kTaskTokens = 4096;
  constexpr std::int64_t kOwnerCostInTokens = 8;
  return cut_by_cost(owners, kTaskTokens,
                     [&](std::int32_t owner) { return length(owner) + kOwnerCostInTokens; });
}

/// What the two designs share: the priors, the topics' totals, and all that only reads counts.
class SamplerBase : public GibbsSampler {
 public:
  void set_priors(std::span<const float> alpha, float beta) final;
  GibbsStatistics statistics() final { return summarize(tally(kDocuments), tally(kWords)); }
  void add_to_sums() final;
  GibbsSums& sums() final { return sums_; }

 protected:
  SamplerBase(SparseView bags, const GibbsSetup& setup);

  std::int32_t topics() const { return static_cast<std::int32_t>(totals_.size()); }
  std::int32_t owners(Side side) const { return side == kDocuments ? bags_.rows() : bags_.columns; }
  /// 1 / (n_k + V beta), with `removed` tokens taken out of n_k.
  float scale(std::int32_t topic, int removed = 0) const;
  /// Moves one thread's gains and losses into the totals.
  void add_to_totals(std::span<std::int64_t> gained);

  /// Comes before the calls to `count`, which may run at once.
  virtual void prepare_to_count(Side /*side*/) {}
  virtual void count(Side side, std::int32_t owner, TopicCounter& counter) const = 0;

  SparseView bags_;
  std::uint64_t seed_;
  std::vector<float> alpha_;
  float beta_ = 0;

 private:
  CountTally tally(Side side);

  std::vector<std::int64_t> totals_;
  GibbsSums sums_;
};

std::unique_ptr<GibbsSampler> make_dense_sampler(SparseView bags, const GibbsSetup& setup);
std::unique_ptr<GibbsSampler> make_sparse_sampler(SparseView bags, const GibbsSetup& setup);

}  // namespace topick::cpu
