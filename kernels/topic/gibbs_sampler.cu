// A phase is: sum the totals, draw, and only then move the counts and rebuild the documents' rows.
// A token costs 12 bytes beside the count tables: two topics, its row, and its place by document.
#include "topic/gibbs_sampler.hpp"

#include <future>

#include "backend/count_sums.hpp"
#include "topic/document_rows.cuh"
#include "topic/word_table.cuh"

namespace topick::cuda {
namespace {

__global__ void store(std::uint32_t* to, std::uint32_t value) { *to = value; }

class Sampler final : public GibbsSampler {
 public:
  Sampler(Context& context, SparseView bags, const GibbsSetup& setup)
      : context_(context),
        topics_(setup.topics),
        seed_(setup.seed),
        first_token_(token_offsets(bags)),
        shards_(make_shards(context, bags, first_token_, setup)),
        words_(context, bags.columns, setup.topics),
        tally_(context, setup.topics, first_token_.back()),
        sweep_(context, 1),
        spill_(context),
        phases_(setup.rounds),
        sums_{{bags.columns, setup.topics}, {bags.rows(), setup.topics}} {
    for (const Shard& shard : shards_) {
      for (std::int32_t phase = 0; phase < setup.rounds; ++phase) words_.add(shard, phase);
      build_rows(context, shard, topics_);
    }
  }

  void set_priors(std::span<const float> alpha, float beta) override {
    words_.set_priors(alpha, beta);
  }

  std::int32_t phases() const override { return static_cast<std::int32_t>(phases_.size()); }

  void sample(std::uint32_t sweep, std::int32_t phase) override {
    launch(context_, store, {1, 1}, sweep_.data(), sweep);
    phases_[phase].run(context_, [&] {
      const PhaseTerms terms = words_.current_terms(sweep_.data(), seed_);
      for (const Shard& shard : shards_)
        draw_topics(context_, shard, phase, words_.view(), terms, spill_);
      for (const Shard& shard : shards_) {
        words_.commit(shard, phase);
        build_rows(context_, shard, topics_);
      }
    });
  }

  std::vector<Topic> assignments() override {
    std::vector<Topic> topics;
    download_assignments(topics);
    return topics;
  }

  GibbsStatistics statistics() override {
    const CountTally documents = tally_.of([&](TallyView tally) {
      for (const Shard& shard : shards_) build_rows(context_, shard, topics_, tally);
    });
    return summarize(documents, tally_.of([&](TallyView tally) { words_.tally(tally); }));
  }

  // The sums can outweigh the sampler, so the host keeps them. It adds while the card sweeps on.
  void add_to_sums() override {
    finish_adding();
    words_.download(sample_.words);
    download_assignments(sample_.topics);
    adding_ = std::async(std::launch::async, [this, threads = omp_get_max_threads()] {
      omp_set_num_threads(threads);
      sums_.words.add(sample_.words);
      sums_.documents.add([&](std::int32_t d, RowAccumulator& sum) {
        for (std::int64_t i = first_token_[d]; i < first_token_[d + 1]; ++i)
          sum.add(sample_.topics[i], 1);
      });
    });
  }

  GibbsSums& sums() override {
    finish_adding();
    sample_ = {};
    return sums_;
  }

 private:
  struct Sample {
    SparseRows words;
    std::vector<Topic> topics;
  };

  void download_assignments(std::vector<Topic>& topics) {
    topics.resize(first_token_.back());
    for (const Shard& shard : shards_) download_topics(context_, shard, first_token_, topics);
  }

  void finish_adding() {
    if (adding_.valid()) adding_.get();
  }

  Context& context_;
  std::int32_t topics_;
  std::uint64_t seed_;
  std::vector<std::int64_t> first_token_;
  std::vector<Shard> shards_;
  WordTable words_;
  Tally tally_;
  Array<std::uint32_t> sweep_;
  Workspace<float> spill_;
  std::vector<Replay> phases_;
  GibbsSums sums_;
  Sample sample_;
  std::future<void> adding_;  // Last, so that it ends before what it uses.
};

}  // namespace

std::unique_ptr<GibbsSampler> make_gibbs_sampler(Context& context, SparseView bags,
                                                 const GibbsSetup& setup) {
  return std::make_unique<Sampler>(context, bags, setup);
}

}  // namespace topick::cuda
