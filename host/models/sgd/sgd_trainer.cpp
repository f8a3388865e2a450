#include "models/sgd/sgd_trainer.hpp"

#include <fmt/format.h>

#include <limits>
#include <utility>

#include "core/counting_sort.hpp"
#include "core/pages.hpp"
#include "core/tensor_names.hpp"
#include "models/common.hpp"
#include "topick/error.hpp"
#include "topick/scorer.hpp"

namespace topick {
namespace {

constexpr auto kRatingScale = "rating_scale";
constexpr std::int64_t kHeldOutOneIn = 10;
constexpr std::int64_t kLeastToValidate = 2000;  // entries; with fewer, a choice would be noise

/// A random position from each of `count` equal stretches of the entries.
std::vector<std::int64_t> draw_positions(std::int64_t entries, std::int64_t count,
                                         std::uint64_t seed) {
  std::vector<std::int64_t> positions(count);
  Random{seed, Stream::kSgdValidation}.for_each(0, count, [&](std::int64_t i, std::uint32_t word) {
    const std::int64_t first = i * entries / count;
    positions[i] = first + below((i + 1) * entries / count - first, word);
  });
  return positions;
}

/// The entries at the ascending `positions`, standardized.
SparseRows only(SparseView entries, std::span<const std::int64_t> positions, RatingScale scale) {
  SparseRows result{entries.columns};
  auto next = positions.begin();
  for (std::int32_t row = 0; row < entries.rows(); ++row) {
    for (; next != positions.end() && *next < entries.offsets[row + 1]; ++next)
      result.add(entries.indices[*next], scale.standardized(entries.values[*next]));
    result.end_row();
  }
  return result;
}

/// All the others, likewise.
SparseRows all_but(SparseView entries, std::span<const std::int64_t> positions, RatingScale scale) {
  const std::size_t count = entries.entries() - positions.size();
  SparseRows result{entries.columns, std::vector<std::int64_t>(entries.offsets.size()),
                    large_vector<std::int32_t>(count), large_vector<float>(count)};
  parallel_runs(entries.rows(), 1024, [&](std::int32_t first, std::int32_t last) {
    auto next = std::ranges::lower_bound(positions, entries.offsets[first]);
    std::int64_t to = entries.offsets[first] - (next - positions.begin());
    for (std::int32_t row = first; row < last; ++row) {
      for (std::int64_t at = entries.offsets[row]; at < entries.offsets[row + 1]; ++at) {
        if (next != positions.end() && *next == at) {
          ++next;
        } else {
          result.indices[to] = entries.indices[at];
          result.values[to++] = scale.standardized(entries.values[at]);
        }
      }
      result.offsets[row + 1] = to;
    }
  });
  return result;
}

struct Degrees {
  explicit Degrees(SparseView entries) : users(entries.rows()), items(entries.columns) {
    for (std::int32_t user = 0; user < entries.rows(); ++user) users[user] = entries.length(user);
    const CountingSort by_item = sort_by_column(entries);
    for (std::int32_t item = 0; item < entries.columns; ++item)
      items[item] = by_item.offsets()[item + 1] - by_item.offsets()[item];
  }

  std::vector<std::int64_t> users, items;
};

/// What is left of the first rates after so many sweeps. It depends on nothing else, so a short run
/// is the start of a longer one.
float slowing_after(std::int64_t sweeps, const SgdModel::Traits& traits) {
  return 1 / (1 + static_cast<float>(sweeps) / traits.halving_sweeps);
}

SgdSide random_side(const SgdModel& model, std::span<const std::int64_t> degrees,
                    const SgdSetup& setup, std::uint32_t number) {
  SgdSide side{large_matrix(std::ssize(degrees), setup.rank)};
  for (const std::int64_t degree : degrees)
    side.rows.push_back(model.row_for(static_cast<float>(std::max<std::int64_t>(degree, 1))));
  const float bound = model.traits().start_length * std::sqrt(3.0F / setup.rank);
  const float least = setup.non_negative ? 0 : -bound;
  parallel_runs(side.factors.rows * setup.rank, 1 << 16,
                [&](std::int64_t first, std::int64_t last) {
                  Random{setup.seed, Stream::kStartFactors, number}.for_each(
                      first, last, [&](std::int64_t i, std::uint32_t word) {
                        side.factors.values[i] = least + (bound - least) * unit_float(word);
                      });
                });
  return side;
}

/// How many of each user's and item's entries are new to `old`, or differ from its own.
Degrees changes_since(const Scorer& old, const SgdModel& model) {
  const SparseView entries = model.entries();
  const std::vector<std::int32_t> places = find_labels(old.items, model.items());
  SparseRows changed{entries.columns};
  for (std::int32_t user = 0; user < entries.rows(); ++user) {
    const auto known =
        user < old.likes.rows() ? old.likes.indices_of(user) : std::span<const std::int32_t>();
    for (std::int64_t i = entries.offsets[user]; i < entries.offsets[user + 1]; ++i) {
      const auto found = std::ranges::equal_range(known, places[entries.indices[i]]);
      if (found.empty() ||
          old.likes.values_of(user)[found.begin() - known.begin()] != entries.values[i]) {
        changed.add(entries.indices[i], 1);
      }
    }
    changed.end_row();
  }
  return Degrees(changed);
}

/// Gives the users and items that `old` knows their factors and biases from it. Each goes on at a
/// pace that follows its share of new entries: more sweeps over the old ones would undo the early
/// stop. With nothing new, all go on as slowly as they ended.
void take_over(const Model& old, const SgdModel& model, const Degrees& degrees, SgdState& state) {
  const Scorer scorer(old);
  const RatingScale unit = rating_scale_of(old);
  if (old.options().integer("factors") != state.users.factors.columns)
    throw InputError("an update cannot change --factors; train a new model");
  const Degrees changes = changes_since(scorer, model);
  const bool has_changes = std::ranges::max(changes.users) > 0;
  const float settled = slowing_after(old.options().integer("iterations"), model.traits());
  const auto resume = [&](SgdRow& row, float bias, std::int64_t changed, std::int64_t all) {
    row.bias = bias;
    row.pace *= has_changes ? static_cast<float>(changed) / std::max<float>(all, 1) : settled;
  };

  const std::int64_t users = std::min(scorer.user_vectors.rows, state.users.factors.rows);
  for (std::int64_t user = 0; user < users; ++user) {
    const std::span<const float> vector = scorer.user_vectors[user];
    std::ranges::transform(factors_in(vector), state.users.factors[user].begin(),
                           [&](float factor) { return factor / unit.scale; });
    resume(state.users.rows[user], unit.standardized(vector.back()), changes.users[user],
           degrees.users[user]);
  }
  const std::vector<std::int32_t> places = find_labels(scorer.items, model.items());
  for (std::size_t item = 0; item < places.size(); ++item) {
    if (places[item] < 0 || places[item] >= scorer.likes.columns) continue;
    const std::span<const float> vector = scorer.item_vectors[places[item]];
    std::ranges::copy(factors_in(vector), state.items.factors[item].begin());
    resume(state.items.rows[item], bias_in_item(vector), changes.items[item], degrees.items[item]);
  }
}

/// The rest of a row follows from the data.
void name_side(TrainerState& state, const std::string& name, SgdSide& side) {
  std::vector<float> biases(side.rows.size());
  std::ranges::transform(side.rows, biases.begin(), &SgdRow::bias);
  state.take(name + "_factors", side.factors);
  state.keep(name + "_biases", biases);
  for (std::size_t row = 0; row < biases.size(); ++row) side.rows[row].bias = biases[row];
}

/// A model's entries on a device, with probes among them or held out of them.
class Descent {
 public:
  enum class Probing { kTrainedOn, kHeldOut };

  Descent(const SgdModel& model, const TrainingContext& context, const Options& options,
          Probing probing)
      : model_(model), traits_(model.traits()), speed_(options.real("speed")) {
    const bool held_out = probing == Probing::kHeldOut;
    const auto seed = static_cast<std::uint64_t>(options.integer("seed"));
    const SparseView all = model.entries();
    const std::int64_t most = held_out ? all.entries() / kHeldOutOneIn : all.entries();
    std::vector<std::int64_t> positions =
        draw_positions(all.entries(), std::min(most, traits_.most_probed), seed);
    probes_ = model.probes_for(only(all, positions, traits_.scale));
    if (!held_out) positions.clear();
    SparseRows entries = all_but(all, positions, traits_.scale);
    work_ = static_cast<double>(entries.values.size());

    const SgdSetup setup{traits_.loss, static_cast<std::int32_t>(options.integer("factors")),
                         options.flag("non-negative"), seed, probes_.pairs};
    const Degrees degrees(entries);
    start_ = {random_side(model, degrees.users, setup, 0),
              random_side(model, degrees.items, setup, 1)};
    if (context.start != nullptr && !held_out) take_over(*context.start, model, degrees, start_);
    solver_ = context.backend.sgd_solver(std::move(entries), setup);
  }

  void restart(double lambda) {
    lambda_ = static_cast<float>(lambda);
    solver_->start_from(start_);
  }
  void release_start() { start_ = {}; }

  void sweep(std::int64_t number) {
    const float slowing = static_cast<float>(speed_) * slowing_after(number, traits_);
    solver_->run({static_cast<std::uint32_t>(number), slowing * traits_.rate,
                  slowing * traits_.bias_rate, lambda_});
  }

  double quality() {
    const double quality = model_.quality(probes_, solver_->probe());
    if (!std::isfinite(quality))
      throw Error(fmt::format("training diverged at --speed {}; lower it", speed_));
    return quality;
  }

  Stage stage(std::string name, std::int64_t sweeps) const {
    return {std::move(name), sweeps, work_, traits_.unit, traits_.quality_name};
  }
  /// The last call.
  SgdState release_state() { return std::exchange(solver_, nullptr)->state(); }

  void name_state(TrainerState& state) {
    SgdState now = solver_->state();
    name_side(state, "user", now.users);
    name_side(state, "item", now.items);
    if (state.restores()) solver_->start_from(now);
  }

 private:
  const SgdModel& model_;
  SgdModel::Traits traits_;
  double speed_, work_ = 0;
  float lambda_ = 0;
  Probes probes_;
  SgdState start_;
  std::unique_ptr<SgdSolver> solver_;
};

struct Outcome {
  double quality = std::numeric_limits<double>::lowest();
  std::int64_t sweeps = 0;
};

/// Trains with one lambda, and finds the sweep after which the held-out quality is best.
class Trial final : public Trainer {
 public:
  Trial(Descent& descent, double lambda, std::int64_t first_check, std::int64_t most_sweeps)
      : descent_(descent),
        stage_(descent.stage(fmt::format("trying lambda {:.3g}", lambda), most_sweeps)),
        next_check_(first_check) {
    descent.restart(lambda);
  }

  Stage stage() const override { return stage_; }

  /// Checks grow apart, as the changes between sweeps shrink.
  void step(std::int64_t number) override {
    constexpr double kLeastGain = 3e-4;  // relative, and so on any scale
    constexpr int kPatience = 2;
    constexpr int kLeastSweeps = 16;  // Quality can stall while the factors grow from near zero.
    descent_.sweep(number);
    const std::int64_t done = number + 1;
    if (done < next_check_) return;
    next_check_ = std::min(done + done / 4 + 1, stage_.steps);
    const double quality = descent_.quality();
    idle_checks_ = quality > best_.quality + kLeastGain * std::abs(quality) ? 0 : idle_checks_ + 1;
    if (quality > best_.quality) best_ = {quality, done};
    settled_ = idle_checks_ >= kPatience && done >= kLeastSweeps;
  }

  bool has_settled() const override { return settled_; }
  double objective() override { return descent_.quality(); }

  void name_state(TrainerState& state) override {
    descent_.name_state(state);
    state.keep("next_check", next_check_);
    state.keep("idle_checks", idle_checks_);
    state.keep("settled", settled_);
    state.keep("best_quality", best_.quality);
    state.keep("best_sweeps", best_.sweeps);
  }

  void snapshot(ModelParts& parts) override {
    parts.options = {{"quality", best_.quality}, {"sweeps", best_.sweeps}};
  }

 private:
  Descent& descent_;
  Stage stage_;
  std::int64_t next_check_;
  int idle_checks_ = 0;
  bool settled_ = false;
  Outcome best_;
};

/// Walks from the usual lambda, up or down by a fixed ratio, while the quality improves.
void choose_by_trials(const SgdModel& model, const TrainingContext& context, Options& options) {
  constexpr int kFurthest = 12, kFirstCheck = 4;
  constexpr double kLeastGain = 1e-4;
  const SgdModel::Traits traits = model.traits();
  const bool fixed_lambda = options.has("lambda"), fixed_sweeps = options.has("iterations");
  const std::int64_t most = fixed_sweeps ? options.integer("iterations") : traits.most_sweeps;
  const auto lambda_at = [&](int place) {
    if (fixed_lambda) return options.real("lambda");
    return std::stod(
        fmt::format("{:.2g}", traits.usual_lambda * std::pow(traits.lambda_ratio, place)));
  };

  Descent descent(model, context, options, Descent::Probing::kHeldOut);
  const auto attempt = [&](int place) {
    const ModelParts found = context.once(fmt::format("lambda {}", lambda_at(place)), [&] {
      Trial trial(descent, lambda_at(place), fixed_sweeps ? most : kFirstCheck, most);
      context.fit(trial);
      ModelParts parts;
      trial.snapshot(parts);
      return parts;
    });
    return Outcome{found.options.real("quality"), found.options.integer("sweeps")};
  };
  int place = 0;
  Outcome best = attempt(place);
  for (const int direction : {1, -1}) {
    if (fixed_lambda || place != 0) break;
    while (std::abs(place) < kFurthest) {
      const Outcome next = attempt(place + direction);
      if (next.quality <= best.quality + kLeastGain * std::abs(best.quality)) break;
      best = next;
      place += direction;
    }
  }
  options.set_if_absent("lambda", lambda_at(place));
  options.set_if_absent("iterations", std::max<std::int64_t>(best.sweeps, 1));
  context.notes(fmt::format("chose --lambda {} --iterations {}: {} is {:.4g} on held-out {}",
                            options.real("lambda"), options.integer("iterations"),
                            traits.quality_name, best.quality, traits.unit));
}

class SgdTrainer final : public Trainer {
 public:
  SgdTrainer(std::unique_ptr<const SgdModel> model, const TrainingContext& context,
             const Options& options)
      : model_(std::move(model)),
        data_(context.data),
        sweeps_(options.integer("iterations")),
        descent_(*model_, context, options, Descent::Probing::kTrainedOn) {
    descent_.restart(options.real("lambda"));
    descent_.release_start();
  }

  Stage stage() const override { return descent_.stage(model_->traits().name, sweeps_); }
  void step(std::int64_t number) override { descent_.sweep(number); }
  double objective() override { return descent_.quality(); }
  void name_state(TrainerState& state) override { descent_.name_state(state); }

  void snapshot(ModelParts& parts) override {
    descent_.quality();  // Factors can be finite and yet have diverged.
    const SgdState state = descent_.release_state();
    const RatingScale unit = model_->traits().scale;
    parts.put(kRatingScale, std::vector{unit.mean, unit.scale});
    put_scorer(parts, data_, Labels(model_->items()), user_vectors_of(state.users, unit),
               item_vectors_of(state.items));
  }

 private:
  std::unique_ptr<const SgdModel> model_;
  const Dataset& data_;
  std::int64_t sweeps_;
  Descent descent_;
};

}  // namespace

std::vector<OptionSpec> sgd_options() {
  return {rank_option("factors", 128, kMaxRank),
          real_option("lambda", "Penalty on the factors", std::nullopt, 0, 1e6),
          integer_option("iterations", "Sweeps over the data", std::nullopt, 1, 1e9),
          real_option("speed", "Multiplies the step size", 1, 1e-6, 1e6),
          flag_option("non-negative", "Keep every factor at 0 or above"),
          seed_option()};
}

std::unique_ptr<Trainer> make_sgd_trainer(std::unique_ptr<const SgdModel> model,
                                          const TrainingContext& context, Options& options) {
  if (!options.has("lambda") || !options.has("iterations")) {
    if (model->entries().entries() >= kLeastToValidate) choose_by_trials(*model, context, options);
    options.set_if_absent("lambda", model->traits().usual_lambda);
    options.set_if_absent("iterations", model->traits().usual_sweeps);
  }
  return std::make_unique<SgdTrainer>(std::move(model), context, options);
}

RatingScale rating_scale_of(const Model& model) {
  const std::span<const float> stored = model.vector(kRatingScale);
  tensor::require(stored.size() == 2 && stored[1] > 0, kRatingScale);
  const std::int64_t rank = model.matrix(tensor::kItemVectors).columns - kBiasColumns;
  tensor::require(rank > 0 && rank == model.options().integer("factors"), tensor::kItemVectors);
  return {stored[0], stored[1]};
}

}  // namespace topick
