#include "eval/contest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "data/fields.hpp"
#include "text/wording.hpp"
#include "topick/error.hpp"

namespace topick {
namespace {

constexpr std::int32_t kCutoff = 20;

/// What is shown unless the user says otherwise; the first decides.
std::vector<std::string> usual_metrics(Inputs inputs) {
  if (inputs.likes) return {fmt::format("ndcg@{}", kCutoff), fmt::format("recall@{}", kCutoff)};
  if (inputs.ratings) return {"rmse", "mae"};
  return {"perplexity", "npmi"};
}

/// The least that yields `metric`. Throws InputError if nothing does.
EvaluationSettings settings_for(const std::string& metric, Inputs inputs) {
  const std::size_t at = metric.find('@');
  const std::int32_t cutoff =
      at == metric.npos ? kCutoff : to_number<std::int32_t>(metric.substr(at + 1)).value_or(0);
  const std::string known = inputs.likes     ? "recall@N precision@N ndcg@N map@N auc"
                            : inputs.ratings ? "rmse mae"
                                             : "perplexity npmi umass";
  const std::string pattern = at == metric.npos ? metric : metric.substr(0, at) + "@N";
  if (cutoff < 1 || fmt::format(" {} ", known).find(fmt::format(" {} ", pattern)) == known.npos)
    throw InputError(fmt::format("--metric '{}' does not suit this data; use: {}", metric, known));
  return {{kCutoff, cutoff}, metric == "auc"};
}

bool takes(const ModelInfo& model, Inputs inputs) {
  return std::ranges::count(model.inputs, inputs) > 0;
}

}  // namespace

bool is_better(const Trial& trial, const Trial& other) {
  const Measure& measure = trial.measures[0];
  const double rival = other.measures[0].value;
  return measure.lower_is_better ? measure.value < rival : measure.value > rival;
}

std::string as_flags(const Options& options) {
  std::string flags;
  for (const auto& [name, value] : options.values()) {
    if (value == OptionValue(false)) continue;
    flags.append(flags.empty() ? "--" : " --").append(name);
    if (value != OptionValue(true)) flags.append(" ").append(to_string(value));
  }
  return flags;
}

std::vector<std::string> models_for(Inputs inputs) {
  std::vector<std::string> names;
  for (const ModelInfo* model : models()) {
    if (takes(*model, inputs) || takes(*model, {.likes = inputs.likes, .ratings = inputs.ratings}))
      names.push_back(model->name);
  }
  return names;
}

Contest::Contest(const Split& split, std::string metric, Device device, Observer observer)
    : split_(split),
      metric_(metric.empty() ? usual_metrics(split.train.inputs())[0] : std::move(metric)),
      settings_(settings_for(metric_, split.train.inputs())),
      device_(std::move(device)),
      observer_(std::move(observer)) {
  if (split.train.documents)
    without_documents_ = {.likes = split.train.likes, .ratings = split.train.ratings};
}

std::vector<Measure> Contest::telling_measures(const Evaluation& evaluation) const {
  using enum Scope;
  // How many items a split makes cold is arbitrary, so their mix with the rest must not decide.
  const std::vector<Scope> scopes = split_.cold_items.empty()
                                        ? std::vector{kAll, kDocuments, kTopics}
                                        : std::vector{kWarm, kCold};
  std::vector<std::string> names = usual_metrics(split_.train.inputs());
  std::erase(names, metric_);
  names.insert(names.begin(), metric_);
  names.resize(2);
  std::vector<Measure> measures;
  for (const std::string& name : names) {
    for (const Scope scope : scopes) {
      if (const Measure* measure = evaluation.find(scope, name)) measures.push_back(*measure);
    }
    if (measures.empty() || measures.back().name != name)
      throw InputError("its " + name + " cannot be measured on this data");
  }
  return measures;
}

Trial Contest::run(const std::string& model, const Options& options) const {
  const bool takes_all = !split_.train.documents || takes(model_info(model), split_.train.inputs());
  const auto start = std::chrono::steady_clock::now();
  const Model trained = train(model, takes_all ? split_.train : without_documents_, options,
                              device_, {ignore_notes, observer_.progress, observer_.interval});
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  const Evaluation evaluation = evaluate(trained, split_.test, settings_, device_);
  for (const auto& [scope, name, count] : evaluation.counts) {
    if (name == "unknown_users" && count > 0 && trials_.empty())
      observer_.notes(
          fmt::format("no model has anything to go by for {}", count_of(count, "test user")));
  }
  return {model, options, trained.options(), took.count(), telling_measures(evaluation)};
}

const Trial* Contest::enter(const std::string& model, const Options& options) {
  const std::string flags = as_flags(options);
  const std::string name = flags.empty() ? model : model + " " + flags;
  try {
    Trial trial = run(model, options);
    observer_.notes(fmt::format("{}: {} {:.4f}, trained in {:.1f} s", name, metric_,
                                trial.measures[0].value, trial.seconds));
    const auto place = std::ranges::upper_bound(trials_, trial, is_better);
    return &*trials_.insert(place, std::move(trial));
  } catch (const Error& failure) {
    observer_.notes(fmt::format("skipped {}: {}", name, failure.what()));
    if (!first_failure_) first_failure_ = std::current_exception();
    return nullptr;
  }
}

const Trial& Contest::best() const {
  if (!trials_.empty()) return trials_.front();
  if (first_failure_) std::rethrow_exception(first_failure_);
  throw InputError("no model can learn from these inputs");
}

std::vector<Trial> Contest::standings() && {
  const Measure& top = best().measures[0];
  for (Trial& trial : trials_) trial.near_best = !is_clearly_worse(trial.measures[0], top);
  return std::move(trials_);
}

std::vector<Trial> compare(const Split& split, const Comparison& comparison, const Device& device,
                           const Observer& observer) {
  const Inputs inputs = split.train.inputs();
  comparison.check(inputs);
  Contest contest(split, comparison.metric, device, observer);
  for (const std::string& model :
       comparison.models.empty() ? models_for(inputs) : comparison.models)
    contest.enter(model, {});
  return std::move(contest).standings();
}

void Comparison::check(Inputs inputs) const {
  const std::vector<std::string> fitting = models_for(inputs);
  for (const std::string& model : models) {
    if (std::ranges::count(fitting, model) == 0)
      throw InputError(fmt::format("{} needs {}", model, model_info(model).needs()));
  }
  if (!metric.empty()) settings_for(metric, inputs);
}

}  // namespace topick
