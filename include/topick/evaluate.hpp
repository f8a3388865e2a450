#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "topick/recommend.hpp"

namespace topick {

/// What a model is tested on.
struct TestData {
  /// Any of likes, ratings and documents. Bags index the model's vocabulary.
  Dataset held_out;
  /// Likes or ratings by which to fold in users that the model has not seen.
  Dataset known;
  Catalogue catalogue;
};

struct EvaluationSettings {
  std::vector<std::int32_t> cutoffs{10, 20, 100};
  bool auc = true;  ///< needs every item's score for every user, on the CPU
};

/// What a figure is about. A cold item has no likes or ratings in training.
enum class Scope { kAll, kWarm, kCold, kDocuments, kTopics };
std::string_view to_string(Scope scope);

struct Measure {
  Scope scope;
  std::string name;  ///< "recall@20", "rmse"
  double value;
  double margin = 0;  ///< half of a 95% confidence interval; 0 where there is none
  bool lower_is_better = false;
  /// How far each test user or document pulls the value, for paired comparisons.
  std::vector<float> pulls;
};

struct Count {
  Scope scope;
  std::string name;  ///< "users", "unknown_items"
  std::int64_t value;
};

struct Evaluation {
  /// Null if there is none.
  const Measure* find(Scope scope, std::string_view name) const;

  std::vector<Measure> measures;
  std::vector<Count> counts;
};

/// Takes every measure that the test data allow; with none, the coherence of the topics in the
/// training documents. Throws InputError for test data that the model cannot answer.
Evaluation evaluate(const Model& model, const TestData& test,
                    const EvaluationSettings& settings = {}, const Device& device = Device("cpu"),
                    const Notes& notes = ignore_notes);

/// Whether `measure` is worse than `other`, taken on the same test data, by more than the 95%
/// interval of their difference.
bool is_clearly_worse(const Measure& measure, const Measure& other);

}  // namespace topick
