// Passes alternate between the documents and the words. A pass reads only the other side's lists
// and writes only its own, so threads share nothing and their number cannot show in the result.
#include "cpu/gibbs_sampler.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "backend/count_sums.hpp"
#include "backend/count_tally.hpp"
#include "core/parallel.hpp"
#include "cpu/gibbs_draw.hpp"

namespace topick::cpu {
namespace {

constexpr std::int64_t kTaskTokens = 8192;
constexpr std::int64_t kOwnerCostInTokens = 8;

class Sampler final : public GibbsSampler {
 public:
  Sampler(SparseView bags, const GibbsSetup& setup)
      : layout_(bags, setup),
        seed_(setup.seed),
        totals_(setup.topics),
        terms_(setup.topics),
        uncopied_(layout_.phases()),
        sums_{{bags.columns, setup.topics}, {bags.rows(), setup.topics}} {
    for (const Topic topic : setup.start) ++totals_[topic];
    for (const Side side : {kDocuments, kWords}) {
      const auto length = [&](std::int32_t owner) { return layout_.length(side, owner); };
      lists_[side] = TopicLists(layout_.owners(side), setup.topics, length);
      tasks_[side] = cut_by_cost(layout_.owners(side), kTaskTokens, [&](std::int32_t owner) {
        return length(owner) + kOwnerCostInTokens;
      });
    }
  }

  void set_priors(std::span<const float> alpha, float beta) override {
    alpha_.assign(alpha.begin(), alpha.end());
    beta_ = beta;
  }

  std::int32_t phases() const override { return layout_.phases(); }

  void sample(std::uint32_t sweep, std::int32_t phase) override {
    const Side side = drawing_side(phase);
    if (layout_.tokens(side)[phase].topics.empty()) return;
    const TopicLists& other_lists = fresh_lists(opposite(side));
    prepare_terms(side);
    pass(side, {terms_, &other_lists, {seed_, Stream::kGibbs, sweep}, phase});
    for (std::optional<DrawScratch>& scratch : scratch_) {
      for (std::int32_t k = 0; scratch && k < topics(); ++k) {
        totals_[k] += std::exchange(scratch->gained[k], 0);
      }
    }
    uncopied_[phase] = true;
    fresh_[opposite(side)] = false;
  }

  std::vector<Topic> assignments() override {
    fresh_lists(kDocuments);
    return layout_.assignments();
  }

  void add_to_sums() override {
    for (const Side side : {kDocuments, kWords}) {
      const TopicLists& lists = fresh_lists(side);
      (side == kWords ? sums_.words : sums_.documents).add([&](std::int32_t owner, auto& sum) {
        lists.for_each(owner, [&](std::int32_t k, std::int32_t count) { sum.add(k, count); });
      });
    }
  }

  GibbsSums& sums() override { return sums_; }

  GibbsStatistics statistics() override { return summarize(tally(kDocuments), tally(kWords)); }

 private:
  std::int32_t topics() const { return static_cast<std::int32_t>(totals_.size()); }

  void prepare_terms(Side side) {
    const double beta_sum = static_cast<double>(beta_) * layout_.owners(kWords);
    double smoothing_before = 0;
    for (std::int32_t k = 0; k < topics(); ++k) {
      TopicTerms& terms = terms_[k];
      terms.owner_prior = side == kDocuments ? alpha_[k] : beta_;
      terms.other_prior = side == kDocuments ? beta_ : alpha_[k];
      terms.scale = 1 / (totals_[k] + beta_sum);
      terms.scale_less_one = totals_[k] > 0 ? 1 / (totals_[k] - 1 + beta_sum) : 0;
      terms.base_weight = terms.owner_prior * terms.scale;
      terms.smoothing = terms.other_prior * terms.base_weight;
      terms.smoothing_before = smoothing_before;
      smoothing_before += terms.smoothing;
    }
  }

  const TopicLists& fresh_lists(Side side) {
    if (!fresh_[side]) pass(side, {terms_});
    return lists_[side];
  }

  void pass(Side side, Phase phase) {
    phase.tokens = layout_.tokens(side);
    phase.lists = &lists_[side];
    scratch_.resize(omp_get_max_threads());
    const auto take_scratch = [&] {
      std::optional<DrawScratch>& scratch = scratch_[omp_get_thread_num()];
      if (!scratch) scratch.emplace(topics(), std::max(lists_[0].longest(), lists_[1].longest()));
      std::ranges::transform(terms_, scratch->weights.begin(), &TopicTerms::base_weight);
      return &*scratch;
    };
    const std::vector<std::int32_t>& bounds = tasks_[side];
    parallel_for(std::ssize(bounds) - 1, take_scratch,
                 [&](DrawScratch* scratch, std::int64_t task) {
                   copy_draws(side, bounds[task], bounds[task + 1]);
                   draw_and_recount(phase, bounds[task], bounds[task + 1], *scratch);
                 });
    for (std::int32_t p = opposite(side); p < phases(); p += 2) uncopied_[p] = false;
    fresh_[side] = true;
  }

  /// Fetches what the other side has drawn for these owners' tokens.
  void copy_draws(Side side, std::int32_t first, std::int32_t last) {
    for (std::int32_t phase = opposite(side); phase < phases(); phase += 2) {
      if (!uncopied_[phase]) continue;
      const Topic* const drawn = layout_.tokens(opposite(side))[phase].topics.data();
      PhaseTokens& own = layout_.tokens(side)[phase];
      for (std::uint32_t i = own.begin[first]; i < own.begin[last]; ++i) {
        own.topics[i] = drawn[own.links[i]];
      }
    }
  }

  CountTally tally(Side side) {
    const TopicLists& lists = fresh_lists(side);
    const std::int32_t bins = CountTally::bins_for(topics());
    const std::int32_t owners = layout_.owners(side);
    const std::int64_t run =
        std::max<std::int64_t>(1 << 15, ceil_div(owners, omp_get_max_threads()));
    const CountTally empty{bins, std::vector<std::uint32_t>(std::int64_t{topics()} * bins)};
    CountTally total = empty;
    parallel_runs(owners, run, [&](std::int32_t first, std::int32_t last) {
      CountTally part = empty;
      for (std::int32_t owner = first; owner < last; ++owner) {
        lists.for_each(owner, [&](std::int32_t topic, std::int32_t count) {
          if (count < bins) {
            ++part.small[topic * bins + count];
          } else {
            part.large.push_back({topic, count});
          }
        });
      }
#pragma omp critical(topick_tally)
      total.add(part);
    });
    return total;
  }

  GibbsLayout layout_;
  std::uint64_t seed_;
  std::vector<float> alpha_;
  float beta_ = 0;
  std::vector<std::int64_t> totals_;
  std::vector<TopicTerms> terms_;
  std::vector<bool> uncopied_;  ///< for each phase: whether only the drawing side has its topics
  std::array<bool, 2> fresh_{};
  std::array<TopicLists, 2> lists_;
  std::array<std::vector<std::int32_t>, 2> tasks_;
  std::vector<std::optional<DrawScratch>> scratch_;
  GibbsSums sums_;
};

}  // namespace

std::unique_ptr<GibbsSampler> make_gibbs_sampler(SparseView bags, const GibbsSetup& setup) {
  return std::make_unique<Sampler>(bags, setup);
}

}  // namespace topick::cpu
