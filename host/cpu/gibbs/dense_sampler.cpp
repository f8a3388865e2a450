// For few topics. Tokens stay in corpus order and cost two bytes; the words' counts are one dense
// table. A phase is one round of one batch of documents: all draw, and then the table takes their
// moves.
#include <algorithm>
#include <optional>

#include "core/parallel.hpp"
#include "cpu/gibbs/dense_draw.hpp"
#include "cpu/gibbs/sampler_base.hpp"

namespace topick::cpu {
namespace {

// Enough to keep many threads busy, and few enough that the list of moves stays small.
constexpr std::int32_t kBatchTasks = 256;

class DenseSampler final : public SamplerBase {
 public:
  DenseSampler(SparseView bags, const GibbsSetup& setup)
      : SamplerBase(bags, setup),
        rounds_(setup.rounds),
        stride_(round_up(setup.topics, kDenseLanes)),
        first_token_(token_offsets(bags)),
        assigned_(setup.start.begin(), setup.start.end()),
        tasks_(cut_into_tasks(bags.rows(),
                              [&](std::int32_t document) {
                                return first_token_[document + 1] - first_token_[document];
                              })),
        word_counts_(aligned_array<std::int32_t>(std::int64_t{bags.columns} * stride_)) {
    parallel_runs(bags.columns, 4096, [&](std::int64_t first, std::int64_t last) {
      std::fill(counts_of(first), counts_of(last), 0);
    });
    for (std::int32_t batch = 0; batch < batches(); ++batch) count_words(batch);
  }

  std::int32_t phases() const override { return batches() * rounds_; }

  void sample(std::uint32_t sweep, std::int32_t phase) override {
    std::vector<float> alpha(stride_);
    std::vector<float> scales(stride_);
    std::vector<float> scales_less_one(stride_);
    for (std::int32_t k = 0; k < topics(); ++k) {
      alpha[k] = alpha_[k];
      scales[k] = scale(k);
      scales_less_one[k] = scale(k, 1);
    }
    const DensePhase shared{.bags = bags_,
                            .first_token = first_token_.data(),
                            .assigned = assigned_.data(),
                            .word_counts = word_counts_.get(),
                            .topics = topics(),
                            .stride = stride_,
                            .alpha = alpha.data(),
                            .scale = scales.data(),
                            .scale_less_one = scales_less_one.data(),
                            .beta = beta_,
                            .random = {seed_, Stream::kGibbs, sweep},
                            .round = phase % rounds_,
                            .rounds = rounds_};
    for_each_task(phase / rounds_,
                  [&](std::int32_t first, std::int32_t last, DenseScratch& scratch) {
                    draw_dense(shared, first, last, scratch);
                  });
    parallel_for(DenseScratch::kBins, [&](std::int64_t bin) {
      std::vector<std::int64_t> gained(topics());
      drain_moves(bin, [&](std::int32_t* counts, Topic from, Topic to) {
        --counts[from];
        ++counts[to];
        --gained[from];
        ++gained[to];
      });
      add_to_totals(gained);
    });
  }

  std::vector<Topic> assignments() override { return assigned_; }

 private:
  std::int32_t tasks() const { return static_cast<std::int32_t>(tasks_.size()) - 1; }
  std::int32_t batches() const { return ceil_div(tasks(), kBatchTasks); }
  std::int32_t* counts_of(std::int64_t word) const { return word_counts_.get() + word * stride_; }

  /// Calls `work(first document, last document, scratch)`.
  template <class Work>
  void for_each_task(std::int32_t batch, Work work) {
    const std::int32_t first = batch * kBatchTasks;
    scratch_.resize(omp_get_max_threads());
    parallel_for(std::min(kBatchTasks, tasks() - first), [&](std::int64_t task) {
      std::optional<DenseScratch>& scratch = scratch_[omp_get_thread_num()];
      if (!scratch) scratch.emplace(stride_);
      work(tasks_[first + task], tasks_[first + task + 1], *scratch);
    });
  }

  template <class Apply>
  void drain_moves(std::int64_t bin, Apply apply) {
    for (std::optional<DenseScratch>& scratch : scratch_) {
      if (!scratch) continue;
      for (const auto [word, from, to] : scratch->moves[bin]) apply(counts_of(word), from, to);
      scratch->moves[bin].clear();
    }
  }

  /// The tokens arrive as moves from nowhere.
  void count_words(std::int32_t batch) {
    for_each_task(batch, [&](std::int32_t first, std::int32_t last, DenseScratch& scratch) {
      const Topic* topic = assigned_.data() + first_token_[first];
      for (std::int32_t document = first; document < last; ++document) {
        for_each_token(bags_, document,
                       [&](std::int32_t word) { scratch.add({word, 0, *topic++}); });
      }
    });
    parallel_for(DenseScratch::kBins, [&](std::int64_t bin) {
      drain_moves(bin, [](std::int32_t* counts, Topic /*from*/, Topic to) { ++counts[to]; });
    });
  }

  void count(Side side, std::int32_t owner, TopicCounter& counter) const override {
    if (side == kWords) {
      counter.add(topics(),
                  [counts = counts_of(owner)](std::size_t k) { return std::pair(k, counts[k]); });
    } else {
      counter.add(
          {assigned_.data() + first_token_[owner], assigned_.data() + first_token_[owner + 1]});
    }
  }

  std::int32_t rounds_, stride_;
  std::vector<std::int64_t> first_token_;
  std::vector<Topic> assigned_;
  std::vector<std::int32_t> tasks_;
  AlignedArray<std::int32_t> word_counts_;
  std::vector<std::optional<DenseScratch>> scratch_;
};

}  // namespace

std::unique_ptr<GibbsSampler> make_dense_sampler(SparseView bags, const GibbsSetup& setup) {
  return std::make_unique<DenseSampler>(bags, setup);
}

}  // namespace topick::cpu
