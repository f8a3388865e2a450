#include "topick/evaluate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/checks.hpp"
#include "core/tensor_names.hpp"
#include "eval/quality.hpp"
#include "topick/error.hpp"
#include "topick/topics.hpp"

namespace topick {
namespace {

constexpr double kStandardErrorsIn95 = 1.96;

/// From the sum of squared pulls of `count` independent draws.
double margin_of(double squares, std::int64_t count) {
  return count < 2 ? 0 : kStandardErrorsIn95 * std::sqrt(squares * count / (count - 1));
}

}  // namespace

std::string_view to_string(Scope scope) {
  constexpr std::array kNames{"all", "warm", "cold", "documents", "topics"};
  return kNames.at(static_cast<std::size_t>(scope));
}

const Measure* Evaluation::find(Scope scope, std::string_view name) const {
  const auto found = std::ranges::find_if(measures, [&](const Measure& measure) {
    return measure.scope == scope && measure.name == name;
  });
  return found == measures.end() ? nullptr : &*found;
}

Measure ratio_of(Scope scope, std::string name, std::span<const double> totals,
                 std::span<const double> weights, Finish finish) {
  const double weight = std::accumulate(weights.begin(), weights.end(), 0.0);
  const double mean = std::accumulate(totals.begin(), totals.end(), 0.0) / weight;
  Measure measure{scope, std::move(name), mean, 0, finish != Finish::kNothing};
  double slope = 1;
  if (finish == Finish::kRootOfError) {
    measure.value = std::sqrt(mean);
    slope = mean > 0 ? 0.5 / measure.value : 0;
  } else if (finish == Finish::kExpOfError) {
    slope = measure.value = std::exp(mean);
  }
  double squares = 0;
  for (std::size_t i = 0; i < totals.size(); ++i) {
    if (weights[i] == 0) continue;
    const double pull = slope * (totals[i] - mean * weights[i]) / weight;
    measure.pulls.push_back(static_cast<float>(pull));
    squares += pull * pull;
  }
  measure.margin = margin_of(squares, std::ssize(measure.pulls));
  return measure;
}

bool is_clearly_worse(const Measure& measure, const Measure& other) {
  const double shortfall = (other.value - measure.value) * (measure.lower_is_better ? -1 : 1);
  // Two models' topics are not the same topics.
  if (measure.scope == Scope::kTopics || measure.pulls.size() != other.pulls.size())
    return shortfall > std::hypot(measure.margin, other.margin);
  double squares = 0;
  for (std::size_t i = 0; i < measure.pulls.size(); ++i)
    squares += std::pow(double{measure.pulls[i]} - other.pulls[i], 2);
  return measure.pulls.size() > 1 && shortfall > margin_of(squares, std::ssize(measure.pulls));
}

Evaluation evaluate(const Model& model, const TestData& test, const EvaluationSettings& settings,
                    const Device& device, const Notes& notes) {
  const Dataset& held_out = test.held_out;
  if (held_out.likes && held_out.ratings)
    throw InputError("test on --likes or on --ratings, one at a time");
  Evaluation result;
  if (held_out.likes) measure_likes(model, test, settings, device, notes, result);
  if (held_out.ratings) measure_ratings(model, test, device, notes, result);
  if (held_out.documents) {
    check_bags(held_out.documents->bags, Topics(model).words().size());
    measure_perplexity(model, held_out.documents->bags, device, result);
    notes("coherence: each topic's top ten words, in whole test documents");
    measure_coherence(model, held_out.documents->bags, result);
  }
  if (held_out.inputs() != Inputs{}) return result;

  if (!Topics::offered_by(model) || !model.has(tensor::kBags))
    throw InputError("give --likes or --ratings to test this model on");
  const SparseView bags = model.sparse(tensor::kBags);
  tensor::require(bags.columns == Topics(model).words().size(), tensor::kBags);
  notes("coherence: each topic's top ten words, in whole training documents");
  measure_coherence(model, bags, result);
  return result;
}

}  // namespace topick
