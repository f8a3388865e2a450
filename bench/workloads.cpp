#include "workloads.hpp"

#include <memory>
#include <random>

#include "models/gibbs_trainer.hpp"

namespace topick::bench {
namespace {

Matrix random_matrix(std::int64_t rows, std::int64_t columns, float low, float high) {
  Matrix matrix(rows, columns);
  std::minstd_rand engine(rows);
  std::uniform_real_distribution<float> uniform(low, high);
  for (float& value : matrix.values) value = uniform(engine);
  return matrix;
}

Prepared steps_of(const std::shared_ptr<Trainer>& trainer, std::int32_t rank) {
  return {rank, trainer->stage().work_per_step,
          [trainer](std::int64_t step) { trainer->step(step); }};
}

Prepared gibbs_sweeps(const Dataset& data, const LdaSettings& settings, Backend& backend) {
  return steps_of(std::make_shared<GibbsTrainer>(data.documents->bags, settings, backend),
                  settings.topics);
}

/// As `train lda --alpha-sum 50` runs that many sweeps: it learns priors, and averages the last.
Prepared lda(const Dataset& data, const Sizes& sizes, Backend& backend) {
  return gibbs_sweeps(
      data, {.topics = sizes.topics, .sweeps = sizes.sweeps + 1, .seed = 1, .alpha_sum = 50},
      backend);
}

/// Whole sweeps as published samplers are timed: with fixed priors, and no average.
Prepared gibbs(const Dataset& data, const Sizes& sizes, Backend& backend) {
  const LdaSettings settings{.topics = sizes.topics,
                             .sweeps = INT32_MAX,
                             .seed = 1,
                             .alpha_sum = 50,
                             .learns_priors = false};
  return gibbs_sweeps(data, settings, backend);
}

/// CTR's variational step and topic update, without its least squares.
Prepared topic_step(const Dataset& data, const Sizes& sizes, Backend& backend) {
  struct State {
    std::unique_ptr<DeviceSparse> by_document, by_word;
    DeviceMatrix theta, phi, target, counts, totals;
  };
  const SparseRows& bags = data.documents->bags;
  const std::int32_t rank = sizes.factors;
  const auto s =
      std::make_shared<State>(State{backend.upload(bags), backend.upload(transposed(bags)),
                                    backend.upload(Matrix(bags.rows(), rank, 1.0F / rank)),
                                    backend.upload(random_matrix(bags.columns, rank, 0.1F, 1)),
                                    backend.upload(random_matrix(bags.rows(), rank, -0.1F, 0.1F)),
                                    backend.zeros(bags.rows(), rank), backend.zeros(1, rank)});
  return {rank, static_cast<double>(token_offsets(bags).back()), [s, &backend](std::int64_t) {
            backend.expected_counts(*s->by_document, s->theta, s->phi, s->counts);
            backend.expected_counts(*s->by_word, s->phi, s->theta, s->phi);
            backend.normalize_columns(s->phi, 0.01F, s->totals);
            backend.fit_proportions(s->counts, s->target, {1, 10}, s->theta);
          }};
}

Prepared sweeps_of(std::string_view model, const Dataset& data, const Sizes& sizes,
                   Backend& backend, Options given = {}) {
  const ModelSpec& spec = model_spec(model);
  given.set("factors", sizes.factors);
  Options options = check_options(spec.options, given);
  const auto fit_briefly = [](Trainer& start) {
    for (int sweep = 0; sweep < 10; ++sweep) start.step(sweep);
  };
  return steps_of(spec.make_trainer({data, backend, ignore_notes, fit_briefly}, options),
                  sizes.factors);
}

Prepared als(const Dataset& data, const Sizes& sizes, Backend& backend) {
  return sweeps_of("als", data, sizes, backend);
}
Prepared ctr(const Dataset& data, const Sizes& sizes, Backend& backend) {
  return sweeps_of("ctr", data, sizes, backend);
}

/// With the options given, so that there is no search.
Prepared mf(const Dataset& data, const Sizes& sizes, Backend& backend) {
  return sweeps_of("mf", data, sizes, backend, {{"lambda", 0.7}, {"iterations", 20}});
}

/// The best 100 unseen items for a batch of users, copies to and from the device included.
Prepared top_k(const Dataset& data, const Sizes& sizes, Backend& backend) {
  struct State {
    Matrix users, items;
    SparseRows seen;
    std::unique_ptr<Ranker> ranker;
  };
  const SparseView likes = data.likes->by_user;
  const std::int32_t users = std::min(likes.rows(), 16'384);
  const auto s = std::make_shared<State>(State{random_matrix(users, sizes.factors, -1, 1),
                                               random_matrix(likes.columns, sizes.factors, -1, 1),
                                               copy_of(likes.slice(0, users))});
  s->ranker = backend.ranker(s->items);
  return {sizes.factors, static_cast<double>(users) * likes.columns, [s](std::int64_t) {
            s->ranker->best(s->users, s->seen, std::min(100, s->seen.columns));
          }};
}

}  // namespace

const std::vector<Workload>& workloads() {
  static const std::vector<Workload> all{{"lda", "tokens", true, false, lda},
                                         {"gibbs", "tokens", true, false, gibbs},
                                         {"topic-step", "tokens", true, false, topic_step},
                                         {"als", "ratings", false, true, als},
                                         {"mf", "ratings", false, true, mf, true},
                                         {"top-k", "scores", false, true, top_k},
                                         {"ctr", "ratings", true, true, ctr}};
  return all;
}

}  // namespace topick::bench
