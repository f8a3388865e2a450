// The families of measures. Each adds its own to an Evaluation.
#pragma once

#include <span>
#include <string>

#include "topick/evaluate.hpp"

namespace topick {

/// What is done to a mean. An error is better when lower.
enum class Finish { kNothing, kError, kRootOfError, kExpOfError };

/// The sum of `totals` over that of `weights`, which have an element for each user, document or
/// topic. Those are taken for independent draws, and the interval comes from the delta method.
Measure ratio_of(Scope scope, std::string name, std::span<const double> totals,
                 std::span<const double> weights, Finish finish = Finish::kNothing);

void measure_likes(const Model& model, const TestData& test, const EvaluationSettings& settings,
                   const Device& device, const Notes& notes, Evaluation& result);
void measure_ratings(const Model& model, const TestData& test, const Device& device,
                     const Notes& notes, Evaluation& result);
void measure_perplexity(const Model& model, SparseView bags, const Device& device,
                        Evaluation& result);
void measure_coherence(const Model& model, SparseView reference, Evaluation& result);

}  // namespace topick
