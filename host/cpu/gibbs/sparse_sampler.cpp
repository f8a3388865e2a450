// For many topics. Passes alternate between the documents and the words. A pass reads only the
// other side's lists and writes only its own, so threads share nothing and their number cannot show
// in the result.
#include <algorithm>
#include <array>
#include <optional>

#include "core/parallel.hpp"
#include "cpu/gibbs/sampler_base.hpp"
#include "cpu/gibbs/sparse_draw.hpp"

namespace topick::cpu {
namespace {

struct Task {
  std::int32_t first, last;
  std::int64_t tokens;  ///< of its last owner, the only one that can be great
};

/// The greatest come first, or one frequent word could keep all other threads waiting.
template <class Length>
std::vector<Task> tasks_for(std::int32_t owners, Length length) {
  constexpr std::int64_t kGreatTokens = 1 << 14;
  const std::vector<std::int32_t> bounds = cut_into_tasks(owners, length);
  std::vector<Task> tasks;
  for (std::size_t i = 1; i < bounds.size(); ++i)
    tasks.push_back({bounds[i - 1], bounds[i], length(bounds[i] - 1)});
  // The rest keep their order, which is kind to the cache.
  std::ranges::stable_sort(tasks, std::greater(),
                           [](const Task& task) { return task.tokens / kGreatTokens; });
  return tasks;
}

class SparseSampler final : public SamplerBase {
 public:
  SparseSampler(SparseView bags, const GibbsSetup& setup)
      : SamplerBase(bags, setup), layout_(bags, setup), terms_(setup.topics) {
    for (const Side side : {kDocuments, kWords}) {
      const auto length = [&](std::int32_t owner) { return layout_.length(side, owner); };
      lists_[side] = TopicLists(owners(side), setup.topics, length);
      tasks_[side] = tasks_for(owners(side), length);
    }
  }

  std::int32_t phases() const override { return layout_.phases(); }

  void sample(std::uint32_t sweep, std::int32_t phase) override {
    const Side side = drawing_side(phase);
    if (layout_.tokens(side)[phase].topics.empty()) return;
    prepare_to_count(opposite(side));
    prepare_terms(side);
    pass({side,
          layout_,
          lists_[side],
          terms_,
          &lists_[opposite(side)],
          {seed_, Stream::kGibbs, sweep},
          phase});
    for (std::optional<SparseScratch>& scratch : scratch_) {
      if (scratch) add_to_totals(scratch->gained);
    }
    fresh_[opposite(side)] = false;
  }

  std::vector<Topic> assignments() override { return layout_.assignments(); }

 private:
  void prepare_terms(Side side) {
    double smoothing_before = 0;
    for (std::int32_t k = 0; k < topics(); ++k) {
      TopicTerms& terms = terms_[k];
      terms.owner_prior = side == kDocuments ? alpha_[k] : beta_;
      terms.other_prior = side == kDocuments ? beta_ : alpha_[k];
      terms.scale = scale(k);
      terms.scale_less_one = scale(k, 1);
      terms.base_weight = terms.owner_prior * terms.scale;
      terms.smoothing = terms.other_prior * terms.base_weight;
      terms.smoothing_before = smoothing_before;
      smoothing_before += terms.smoothing;
    }
  }

  void prepare_to_count(Side side) override {
    if (!fresh_[side]) pass({side, layout_, lists_[side], terms_});
  }

  void count(Side side, std::int32_t owner, TopicCounter& counter) const override {
    const std::span<const TopicLists::Entry> list = lists_[side].of(owner);
    counter.add(list.size(), [list](std::size_t i) { return list[i]; });
  }

  void pass(const SparsePhase& phase) {
    scratch_.resize(omp_get_max_threads());
    const auto take_scratch = [&] {
      std::optional<SparseScratch>& scratch = scratch_[omp_get_thread_num()];
      if (!scratch) scratch.emplace(topics(), std::max(lists_[0].longest(), lists_[1].longest()));
      std::ranges::transform(terms_, scratch->weights.begin(), &TopicTerms::base_weight);
      return &*scratch;
    };
    const std::vector<Task>& tasks = tasks_[phase.side];
    parallel_for(std::ssize(tasks), take_scratch, [&](SparseScratch* scratch, std::int64_t task) {
      draw_and_recount(phase, tasks[task].first, tasks[task].last, *scratch);
    });
    fresh_[phase.side] = true;
  }

  GibbsLayout layout_;
  std::vector<TopicTerms> terms_;
  std::array<bool, 2> fresh_{};
  std::array<TopicLists, 2> lists_;
  std::array<std::vector<Task>, 2> tasks_;
  std::vector<std::optional<SparseScratch>> scratch_;
};

}  // namespace

std::unique_ptr<GibbsSampler> make_sparse_sampler(SparseView bags, const GibbsSetup& setup) {
  return std::make_unique<SparseSampler>(bags, setup);
}

}  // namespace topick::cpu
