#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <tuple>

#include "data/fields.hpp"
#include "eval/chance.hpp"
#include "eval/contest.hpp"
#include "topick/error.hpp"

namespace topick {
namespace {

constexpr std::int64_t kMostCombinations = 1'000'000'000;
constexpr double kLeastStep = 0.1;  // as a power of the first

/// The one option under its own name and with its own type.
std::pair<std::string, OptionValue> checked(const ModelInfo& model, const std::string& name,
                                            const OptionValue& value) {
  const Options all = check_options(model.options, {{name, value}});
  const auto spec = std::ranges::find_if(model.options, [&](const OptionSpec& candidate) {
    return name == candidate.name || name == candidate.alias;
  });
  return *all.values().find(spec->name);
}

std::int64_t combinations_in(const Tuning& tuning) {
  std::int64_t count = 1;
  for (const auto& [name, values] : tuning.grid) {
    count *= std::ssize(values);
    if (count == 0 || count > kMostCombinations)
      throw InputError(fmt::format("--{} has {} values", name, count == 0 ? "no" : "too many"));
  }
  return count;
}

Options combination(const Tuning& tuning, std::int64_t number) {
  Options options;
  for (const auto& [name, values] : tuning.grid) {
    auto [own_name, value] =
        checked(model_info(tuning.model), name, values[number % values.size()]);
    options.set(std::move(own_name), std::move(value));
    number /= std::ssize(values);
  }
  return options;
}

/// `wanted` different numbers below `count`, by Floyd's method.
std::set<std::int64_t> sample(std::int64_t count, std::int64_t wanted) {
  const Random random{0, Stream::kEvaluation};
  std::set<std::int64_t> numbers;
  for (std::int64_t last = count - std::min(wanted, count); last < count; ++last) {
    if (!numbers.insert(draw_below(last + 1, random(last))).second) numbers.insert(last);
  }
  return numbers;
}

/// Seeds are luck, and more sweeps only buy convergence with time.
bool shapes_the_model(const OptionSpec& spec) {
  return std::ranges::none_of(std::array{"seed", "iterations", "epochs", "steps", "rounds"},
                              [&](const char* ending) { return spec.name.ends_with(ending); });
}

/// The value one step up or down, or the same if there is none. A whole step doubles a count and
/// triples a real number; from 0 it goes up to a third.
OptionValue moved(const OptionSpec& spec, const OptionValue& value, double step) {
  if (spec.type == OptionType::kFlag) return step > 0;
  if (spec.type == OptionType::kChoice) {
    const auto place = std::ranges::find(spec.choices, to_string(value)) - spec.choices.begin();
    return spec.choices[std::clamp<std::int64_t>(place + (step > 0 ? 1 : -1), 0,
                                                 std::ssize(spec.choices) - 1)];
  }
  const bool is_count = spec.type == OptionType::kInteger;
  const double now = *to_number<double>(to_string(value));
  const double next =
      now == 0 && step > 0 && !is_count ? step / 3 : now * std::pow(is_count ? 2 : 3, step);
  const double tidy =
      std::clamp(*to_number<double>(fmt::format("{:.2g}", next)), spec.least, spec.most);
  return is_count ? OptionValue(static_cast<std::int64_t>(std::round(tidy))) : OptionValue(tidy);
}

/// A compass search (Hooke and Jeeves 1961) on a log scale, from the model's own choices.
class Search {
 public:
  Search(Contest& contest, const ModelInfo& model, const Options& fixed, std::int32_t budget)
      : contest_(contest), model_(model), budget_(budget) {
    for (const OptionSpec& spec : model.options) {
      if (shapes_the_model(spec) && !fixed.has(spec.name)) free_.push_back(spec);
    }
    // The rank, which alone has an alias, matters most; then what has no default for all data.
    std::ranges::sort(free_, {}, [](const OptionSpec& spec) {
      return std::tuple(spec.alias.empty(), spec.fallback.has_value(), std::string_view(spec.name));
    });
    enter(fixed);
    base_ = contest.best();
  }

  /// Returns where it ended, which is not always the trial with the best figure.
  Options run() {
    for (double step = 1; step > kLeastStep; step /= 2) {
      for (const OptionSpec& spec : free_) {
        if (!climb(spec, step)) climb(spec, -step);
      }
    }
    return base_.options;
  }

 private:
  const Trial* enter(const Options& options) {
    if (budget_ == 0 || std::ranges::count(tried_, options) > 0) return nullptr;
    tried_.push_back(options);
    const Trial* const trial = contest_.enter(model_.name, options);
    if (trial != nullptr) --budget_;  // Options that the model refuses cost nothing.
    return trial;
  }

  /// Goes on in one direction while that gains, and returns whether it ever did.
  bool climb(const OptionSpec& spec, double step) {
    for (bool gained = false;; gained = true) {
      if (!base_.chosen.has(spec.name)) return gained;
      const OptionValue& now = base_.chosen.values().at(spec.name);
      const OptionValue next = moved(spec, now, step);
      Options options = base_.options;
      options.set(spec.name, next);
      const Trial* trial = next == now ? nullptr : enter(options);
      if (trial == nullptr || !is_better(*trial, base_)) return gained;
      // A larger count slows every later trial, so its gain must be more than noise.
      const bool costs_more = spec.type == OptionType::kInteger && step > 0;
      if (costs_more && !is_clearly_worse(base_.measures[0], trial->measures[0])) return gained;
      base_ = *trial;
    }
  }

  Contest& contest_;
  const ModelInfo& model_;
  std::int32_t budget_;
  std::vector<OptionSpec> free_;
  std::vector<Options> tried_;
  Trial base_;  ///< where the next step starts
};

}  // namespace

void Tuning::check(Inputs inputs) const {
  Comparison{{model}, metric}.check(inputs);
  if (trials && *trials < 1) throw InputError("--trials must be at least 1");
  combinations_in(*this);
  for (const auto& [name, values] : grid) {
    for (const OptionValue& value : values) checked(model_info(model), name, value);
  }
}

std::vector<Trial> tune(const Split& split, const Tuning& tuning, const Device& device,
                        const Observer& observer) {
  tuning.check(split.train.inputs());
  Contest contest(split, tuning.metric, device, observer);
  if (const std::int64_t count = combinations_in(tuning); count > 1) {
    for (const std::int64_t number : sample(count, tuning.trials.value_or(count)))
      contest.enter(tuning.model, combination(tuning, number));
    return std::move(contest).standings();
  }
  const Options found = Search(contest, model_info(tuning.model), combination(tuning, 0),
                               tuning.trials.value_or(Tuning::kSearchTrials))
                            .run();
  std::vector<Trial> trials = std::move(contest).standings();
  const auto chosen = std::ranges::find(trials, found, &Trial::options);
  std::rotate(trials.begin(), chosen, chosen + 1);
  return trials;
}

}  // namespace topick
