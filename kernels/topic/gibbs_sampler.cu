// A phase is: sum the totals, rebuild the documents' rows, draw, and only then move the counts.
// A token costs 12 bytes beside the count tables: two topics, its row, and its place by document.
#include "topic/gibbs_sampler.hpp"

#include <algorithm>

#include "backend/count_sums.hpp"
#include "topic/document_rows.cuh"
#include "topic/draw.hpp"
#include "topic/word_table.cuh"

namespace topick::cuda {
namespace {

class Sampler final : public GibbsSampler {
 public:
  Sampler(Context& context, SparseView bags, const GibbsSetup& setup, std::int64_t shard_tokens)
      : context_(context),
        topics_(setup.topics),
        phases_(setup.rounds),
        seed_(setup.seed),
        first_token_(token_offsets(bags)),
        shards_(make_shards(context, bags, first_token_, setup, shard_tokens)),
        words_(context, bags.columns, setup.topics),
        tally_(context, setup.topics, first_token_.back()),
        spill_(context),
        sums_{{bags.columns, setup.topics}, {bags.rows(), setup.topics}} {
    for (const Shard& shard : shards_) {
      for (std::int32_t phase = 0; phase < phases_; ++phase) words_.add(shard, phase);
    }
  }

  void set_priors(std::span<const float> alpha, float beta) override {
    words_.set_priors(alpha, beta);
  }

  std::int32_t phases() const override { return phases_; }

  void sample(std::uint32_t sweep, std::int32_t phase) override {
    const TopicTerms terms = words_.current_terms();
    for (const Shard& shard : shards_) {
      if (!rows_fresh_) build_rows(shard, topics_);
      draw_topics(context_, shard, phase, words_.view(), terms, {seed_, Stream::kGibbs, sweep},
                  spill_);
    }
    for (const Shard& shard : shards_) words_.commit(shard, phase);
    rows_fresh_ = false;
  }

  std::vector<Topic> assignments() override {
    std::vector<Topic> result(first_token_.back());
    for (const Shard& shard : shards_) {
      const std::vector<Topic> topics = topics_by_document(shard);
      const Topic* next = topics.data();
      for (const std::int32_t document : shard.documents) {
        const std::int64_t length = first_token_[document + 1] - first_token_[document];
        std::copy_n(next, length, &result[first_token_[document]]);
        next += length;
      }
    }
    return result;
  }

  void add_to_sums() override {
    sums_.words.add(words_.download());
    const std::vector<Topic> topics = assignments();
    sums_.documents.add([&](std::int32_t d, RowAccumulator& sum) {
      for (std::int64_t i = first_token_[d]; i < first_token_[d + 1]; ++i) sum.add(topics[i], 1);
    });
  }

  GibbsSums& sums() override { return sums_; }

  GibbsStatistics statistics() override {
    const CountTally documents = tally_.of([&](TallyView tally) {
      for (const Shard& shard : shards_) build_rows(shard, topics_, tally);
    });
    rows_fresh_ = true;
    return summarize(documents, tally_.of([&](TallyView tally) { words_.tally(tally); }));
  }

 private:
  Context& context_;
  std::int32_t topics_, phases_;
  std::uint64_t seed_;
  std::vector<std::int64_t> first_token_;
  std::vector<Shard> shards_;
  WordTable words_;
  Tally tally_;
  Workspace<float> spill_;
  GibbsSums sums_;
  bool rows_fresh_ = false;
};

}  // namespace

std::unique_ptr<GibbsSampler> make_gibbs_sampler(Context& context, SparseView bags,
                                                 const GibbsSetup& setup,
                                                 std::int64_t shard_tokens) {
  return std::make_unique<Sampler>(context, bags, setup, shard_tokens);
}

}  // namespace topick::cuda
