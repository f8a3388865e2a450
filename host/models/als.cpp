// Alternating least squares on likes alone.
#include <cmath>

#include "core/pages.hpp"
#include "core/philox.hpp"
#include "models/common.hpp"
#include "models/implicit_factors.hpp"
#include "models/warm_start.hpp"

namespace topick {
namespace {

Matrix random_factors(std::int64_t rows, std::int64_t rank, std::uint64_t seed) {
  Matrix factors = large_matrix(rows, rank);
  const float bound = 0.5F / std::sqrt(static_cast<float>(rank));
  parallel_runs(rows * rank, 1 << 16, [&](std::int64_t first, std::int64_t last) {
    Random{seed, Stream::kStartFactors}.for_each(
        first, last, [&](std::int64_t i, std::uint32_t word) {
          factors.values[i] = bound * (2 * unit_float(word) - 1);
        });
  });
  return factors;
}

DeviceMatrix first_items(const TrainingContext& context, const Options& options) {
  const Labels& ids = context.data.likes->items;
  Matrix items = random_factors(ids.size(), options.integer("factors"), options.integer("seed"));
  if (context.start) resume_items(*context.start, ids, items);
  return context.backend.upload(items);
}

class AlsTrainer final : public Trainer {
 public:
  AlsTrainer(const TrainingContext& context, Options& options)
      : data_(context.data),
        backend_(context.backend),
        sweeps_(options.integer("iterations")),
        factors_(data_.likes->by_user, Feedback::kLikes, first_items(context, options), options,
                 backend_) {}

  Stage stage() const override { return {"als", sweeps_, likes(), "likes", "objective/like"}; }

  void step(std::int64_t /*number*/) override {
    factors_.solve_items();
    factors_.solve_users();
  }

  double objective() override { return factors_.objective() / likes(); }
  void name_state(TrainerState& state) override { factors_.name_state(state); }

  void snapshot(ModelParts& parts) override {
    auto [users, items] = factors_.release_users_and_items();
    put_scorer(parts, data_, data_.likes->items, std::move(users), std::move(items));
  }

 private:
  double likes() const { return static_cast<double>(data_.likes->by_user.values.size()); }

  const Dataset& data_;
  Backend& backend_;
  std::int64_t sweeps_;
  ImplicitFactors factors_;
};

std::unique_ptr<Trainer> make_trainer(const TrainingContext& context, Options& options) {
  // Only the product matters here, so one that is given alone stands for both.
  if (options.has("lambda-user")) options.set_if_absent("lambda-item", options.real("lambda-user"));
  if (options.has("lambda-item")) options.set_if_absent("lambda-user", options.real("lambda-item"));
  return std::make_unique<AlsTrainer>(context, options);
}

}  // namespace

ModelSpec als_spec() {
  std::vector<OptionSpec> options = ImplicitFactors::options();
  options.insert(options.begin(),
                 {rank_option("factors", 200, kMaxRank), iterations_option(15), seed_option()});
  return {{"als",
           "Recommends from likes alone, by weighted matrix factorization",
           {{.likes = true}},
           options},
          make_trainer,
          nullptr,
          solve_new_users};
}

}  // namespace topick
