#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "inputs.hpp"
#include "results.hpp"
#include "splitting.hpp"
#include "topick/compare.hpp"

namespace topick::cli {
namespace {

constexpr double kColdShare = 0.1;

/// The data of a contest, and how to split it.
struct Ground {
  void declare(Flags flags, std::string& metric) {
    flags.value("--metric", metric,
                "What decides, such as recall@100 (ndcg@20, rmse or perplexity)");
    Flags group = flags.group("Split");
    declare_split(group, settings, "--split-seed");
    group.value("--cold-share", cold_share,
                fmt::format("Share of items that a random split also holds out whole ({} with "
                            "--docs, else 0)",
                            kColdShare));
    files.declare(flags);
    files.text.declare(flags);
  }

  Inputs given() const {
    const Inputs inputs = files.given();
    if (inputs == Inputs{} || (inputs.likes && inputs.ratings))
      throw InputError("give --likes or --ratings, with or without --docs, or --docs alone");
    return inputs;
  }

  Timed<Dataset> read(Inputs wanted, const Notes& notes) const {
    if (settings.by != SplitBy::kTime) return {files.read(wanted, notes)};
    DataFiles rest = files;
    rest.likes = {};
    rest.ratings.clear();
    Timed<Dataset> timed{rest.read(wanted, notes)};
    const auto keep = [&](auto& place, auto read) {
      place = std::move(read.data);
      timed.times = std::move(read.times);
    };
    if (wanted.likes)
      keep(timed.data.likes, read_timed_likes(files.feedback_in(files.likes.path), notes));
    if (wanted.ratings)
      keep(timed.data.ratings, read_timed_ratings(files.feedback_in(files.ratings), notes));
    return timed;
  }

  Split divide(const Timed<Dataset>& timed, const Notes& notes) const {
    SplitSettings chosen = settings;
    const bool describes_items = timed.data.documents && (timed.data.likes || timed.data.ratings);
    chosen.cold_share =
        cold_share.value_or(describes_items && settings.by == SplitBy::kRandom ? kColdShare : 0);
    Split result = split(timed.data, chosen, timed.times);
    const Dataset& test = result.test.held_out;
    notes(fmt::format("held out {}{}",
                      test.likes ? fmt::format("{} likes", test.likes->by_user.indices.size())
                      : test.ratings
                          ? fmt::format("{} ratings", test.ratings->by_user.indices.size())
                          : fmt::format("{} documents", test.documents->ids.size()),
                      result.cold_items.empty()
                          ? ""
                          : fmt::format(", with all of {} cold items", result.cold_items.size())));
    return result;
  }

  DataFiles files;
  SplitSettings settings;
  std::optional<double> cold_share;
};

std::string column_of(const Measure& measure) {
  const bool is_apart = measure.scope == Scope::kWarm || measure.scope == Scope::kCold;
  return is_apart ? fmt::format("{}_{}", to_string(measure.scope), measure.name) : measure.name;
}

/// People get "value ± margin" in one column, and programs two.
void print_trials(const std::vector<Trial>& trials, bool by_flags, Style style) {
  std::vector<std::string> columns{by_flags ? "flags" : "model"};
  for (const Measure& measure : trials[0].measures) {
    columns.push_back(column_of(measure));
    if (style != Style::kTable) columns.push_back(columns.back() + "_margin");
  }
  columns.insert(columns.end(), {"seconds", "standing"});
  Results results(style, columns);
  for (const Trial& trial : trials) {
    const std::string name = by_flags ? as_flags(trial.options) : trial.model;
    results.id(name.empty() && style == Style::kTable ? "(defaults)" : name);
    for (const Measure& measure : trial.measures) {
      if (style == Style::kTable) {
        results.id(fmt::format("{:.4f} ± {:.4f}", measure.value, measure.margin));
      } else {
        results.number(measure.value).number(measure.margin);
      }
    }
    if (style == Style::kTable) {
      results.id(fmt::format("{:.2f}", trial.seconds));
    } else {
      results.number(trial.seconds);
    }
    results.id(&trial == trials.data() ? "best" : trial.near_best ? "close" : "below");
  }
  results.finish();
}

/// Names the best model by one of the trials' measures, and those that may be as good.
std::string verdict(const std::vector<Trial>& trials, std::size_t column) {
  const auto best = std::ranges::max_element(trials, {}, [&](const Trial& trial) {
    const Measure& measure = trial.measures[column];
    return measure.lower_is_better ? -measure.value : measure.value;
  });
  std::vector<std::string_view> close;
  for (const Trial& trial : trials) {
    if (&trial != &*best && !is_clearly_worse(trial.measures[column], best->measures[column]))
      close.push_back(trial.model);
  }
  return fmt::format("best by {}: {}{}{}", column_of(best->measures[column]), best->model,
                     close.empty() ? "" : "; not clearly below it: ", fmt::join(close, ", "));
}

struct Compare {
  void declare(Flags flags) {
    flags.value("--models", comparison.models, "Only these; otherwise all that fit the inputs")
        .split_at_commas();
    ground.declare(flags, comparison.metric);
  }

  void run(const Common& common) const {
    comparison.check(ground.given());
    [[maybe_unused]] const auto card = start_card(common.device, ground.files.bytes());
    const Observer observer = observer_for(common);
    const Split parts = ground.divide(ground.read(ground.given(), observer.notes), observer.notes);
    Job job;
    for (const std::string& model :
         comparison.models.empty() ? models_for(ground.given()) : comparison.models)
      job = job + training_job(model, parts.train);
    const std::vector<Trial> trials =
        compare(parts, comparison, open_device(common, job), observer);
    print_trials(trials, false, output_style(common.json));
    const std::vector<Measure>& measures = trials[0].measures;
    for (std::size_t i = 0; i < measures.size() && measures[i].name == measures[0].name; ++i)
      observer.notes(verdict(trials, i));
  }

  Ground ground;
  Comparison comparison;
};

struct Tune {
  void declare(Flags flags) {
    flags.path("-o,--output", output, "Train on all the data with the best options, and save");
    flags.value("--trials", plain.trials,
                fmt::format("Most models to train ({}, or a whole grid)", Tuning::kSearchTrials));
    declare_options(flags.group("Options: one value fixes, and a,b,c is a grid"), *info, lists);
    ground.declare(flags, plain.metric);
  }

  Tuning tuning() const {
    Tuning result = plain;
    result.model = info->name;
    for (const auto& [name, list] : lists.values()) {
      std::vector<OptionValue>& values = result.grid[name];
      for (const std::string text = to_string(list);
           const auto piece : std::views::split(text, ','))
        values.emplace_back(std::string(piece.begin(), piece.end()));
    }
    return result;
  }

  void run(const Common& common) const {
    const Inputs used = info->inputs_from(ground.given());
    const Tuning search = tuning();
    search.check(used);
    std::optional<Run> saving;
    if (!output.empty()) {
      ground.files.refuse_to_overwrite(output);
      saving.emplace(RunSettings{.output = output, .saves_checkpoints = false}, notes_for(common));
    }
    [[maybe_unused]] const auto card = start_card(common.device, ground.files.bytes());
    const Observer observer = observer_for(common);
    const Timed<Dataset> all = ground.read(used, observer.notes);
    const Device device = open_device(
        common, training_job(info->name, all.data) * search.trials.value_or(Tuning::kSearchTrials));
    const std::vector<Trial> trials =
        tune(ground.divide(all, observer.notes), search, device, observer);
    print_trials(trials, true, output_style(common.json));
    const std::string flags = as_flags(trials[0].options);
    observer.notes(
        fmt::format("best: {} {}", info->name, flags.empty() ? "with its defaults" : flags));
    if (saving) saving->train(info->name, all.data, trials[0].options, device, observer);
  }

  const ModelInfo* info;
  std::filesystem::path output;
  Ground ground;
  Tuning plain;
  Options lists;
};

}  // namespace

void add_contests(Flags program) {
  program.command<Compare>("compare", "Find which model suits the data");
  Flags family = program.family("tune", "Search a model's options");
  for (const ModelInfo* info : models()) family.command(info->name, info->summary, Tune{info});
}

}  // namespace topick::cli
