// Training by SGD, for any loss: the start, the epochs, and the search for lambda and their number.
#pragma once

#include "models/model_spec.hpp"
#include "models/sgd/biased_vectors.hpp"

namespace topick {

/// Pairs whose scores show how good a state is.
struct Probes {
  std::vector<SgdPair> pairs;
  std::vector<float> values;
};

/// What sets one such model apart.
class SgdModel {
 public:
  struct Traits {
    SgdLoss loss;
    std::string name, unit, quality_name;
    double usual_lambda, lambda_ratio;  ///< where the search starts, and how it steps
    std::int64_t usual_sweeps, most_sweeps;
    std::int64_t most_probed;  ///< entries; more would slow the search and not sharpen it
    float start_length;        ///< of a random vector of factors
    float rate, bias_rate;
    float halving_sweeps;  ///< after so many, the rates have halved
    RatingScale scale;
  };

  virtual ~SgdModel() = default;

  virtual Traits traits() const = 0;
  /// Users x items, as they were given.
  virtual SparseView entries() const = 0;
  virtual LabelsView items() const = 0;
  /// For a user or an item with so many entries, at least one.
  virtual SgdRow row_for(float degree) const = 0;
  /// `sample` has some of the entries, standardized.
  virtual Probes probes_for(SparseView sample) const = 0;
  /// Higher is better. NaN if the scores show that training has diverged.
  virtual double quality(const Probes& probes, std::span<const float> scores) const = 0;
};

/// Those that every such model has.
std::vector<OptionSpec> sgd_options();

/// Chooses --lambda and --iterations unless given, by trials on most of the data.
std::unique_ptr<Trainer> make_sgd_trainer(std::unique_ptr<const SgdModel> model,
                                          const TrainingContext& context, Options& options);

/// Throws InputError unless the model's vectors have its factors and the bias columns.
RatingScale rating_scale_of(const Model& model);

}  // namespace topick
