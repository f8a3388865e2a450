#include "cpu/gibbs/sampler.hpp"

#include <algorithm>
#include <functional>

#include "backend/gibbs_designs.hpp"
#include "core/parallel.hpp"
#include "cpu/gibbs/sampler_base.hpp"

namespace topick::cpu {

SamplerBase::SamplerBase(SparseView bags, const GibbsSetup& setup)
    : bags_(bags),
      seed_(setup.seed),
      totals_(setup.topics),
      sums_{{bags.columns, setup.topics}, {bags.rows(), setup.topics}} {
  parallel_runs(std::ssize(setup.start), 1 << 20, [&](std::int64_t first, std::int64_t last) {
    std::vector<std::int64_t> gained(setup.topics);
    for (std::int64_t token = first; token < last; ++token) ++gained[setup.start[token]];
    add_to_totals(gained);
  });
}

void SamplerBase::set_priors(std::span<const float> alpha, float beta) {
  alpha_.assign(alpha.begin(), alpha.end());
  beta_ = beta;
}

float SamplerBase::scale(std::int32_t topic, int removed) const {
  const std::int64_t tokens = std::max<std::int64_t>(totals_[topic] - removed, 0);
  return 1 / (tokens + static_cast<double>(beta_) * bags_.columns);
}

void SamplerBase::add_to_totals(std::span<std::int64_t> gained) {
#pragma omp critical(topick_totals)
  std::ranges::transform(totals_, gained, totals_.begin(), std::plus());
  std::ranges::fill(gained, 0);
}

void SamplerBase::add_to_sums() {
  std::vector<TopicCounter> counters(omp_get_max_threads(), TopicCounter(topics()));
  for (const Side side : {kDocuments, kWords}) {
    prepare_to_count(side);
    (side == kWords ? sums_.words : sums_.documents).add([&](std::int32_t owner, auto& sum) {
      TopicCounter& counter = counters[omp_get_thread_num()];
      count(side, owner, counter);
      counter.drain([&](std::int32_t topic, std::int32_t tokens) { sum.add(topic, tokens); });
    });
  }
}

CountTally SamplerBase::tally(Side side) {
  constexpr std::int32_t kRun = 256;
  // Words are tallied all together, and a small table for each thread is quick to clear and add.
  const std::int32_t rows = side == kDocuments ? topics() : 1;
  const std::int32_t bins = std::clamp((1 << 14) / rows, 8, 1024);
  const CountTally empty{bins, std::vector<std::uint32_t>(std::int64_t{rows} * bins)};
  std::vector<CountTally> parts(omp_get_max_threads());

  prepare_to_count(side);
  parallel_for(
      ceil_div(owners(side), kRun),
      [&] { return std::pair(TopicCounter(topics()), &(parts[omp_get_thread_num()] = empty)); },
      [&](auto& scratch, std::int32_t run) {
        auto& [counter, part] = scratch;
        for (std::int32_t i = 0; i < std::min(kRun, owners(side) - run * kRun); ++i) {
          count(side, run * kRun + i, counter);
          counter.drain([&, &tally = *part](std::int32_t topic, std::int32_t tokens) {
            tally.add_cell(side == kDocuments ? topic : 0, tokens);
          });
        }
      });

  CountTally total = empty;
  for (const CountTally& part : parts) {
    if (!part.small.empty()) total.add(part);
  }
  return total;
}

std::unique_ptr<GibbsSampler> make_gibbs_sampler(SparseView bags, const GibbsSetup& setup) {
  return cpu_samples_densely(bags.columns, setup.topics, std::ssize(setup.start))
             ? make_dense_sampler(bags, setup)
             : make_sparse_sampler(bags, setup);
}

}  // namespace topick::cpu
