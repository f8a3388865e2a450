// Choosing among models, and among one model's options, by their quality on a split.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "topick/split.hpp"
#include "topick/train.hpp"

namespace topick {

/// One model, trained and tested.
struct Trial {
  std::string model;
  Options options;     ///< those that were set; the model chose the rest
  Options chosen;      ///< all of them
  double seconds = 0;  ///< of training
  /// The same ones in every trial of a contest. The first decides.
  std::vector<Measure> measures;
  bool near_best = false;  ///< the best, or not clearly worse
};

/// The options as they are typed: "--factors 50 --non-negative".
std::string as_flags(const Options& options);

/// The models that can learn from these inputs, or from them without the documents.
std::vector<std::string> models_for(Inputs inputs);

struct Comparison {
  std::vector<std::string> models;  ///< none: all that fit
  std::string metric;               ///< a Measure's name; empty: ndcg@20, rmse or perplexity

  /// Throws InputError for a model or a metric that does not suit the inputs.
  void check(Inputs inputs) const;
};

/// Trains each model with its defaults. Returns the trials, best first; a model that fails on the
/// data is left out, with a note. Throws if all do.
std::vector<Trial> compare(const Split& split, const Comparison& comparison = {},
                           const Device& device = Device(), const Observer& observer = {});

struct Tuning {
  std::string model;
  /// An option with one value is fixed. If any has several, their combinations are tried;
  /// otherwise the search moves the other options away from their defaults.
  std::map<std::string, std::vector<OptionValue>> grid;
  /// Unset: a whole grid, or kSearchTrials. A grid that is larger is sampled.
  std::optional<std::int32_t> trials;
  std::string metric;

  static constexpr std::int32_t kSearchTrials = 30;

  /// Throws InputError as Comparison does, and for a wrong option.
  void check(Inputs inputs) const;
};

/// As `compare`, for the options of one model.
std::vector<Trial> tune(const Split& split, const Tuning& tuning, const Device& device = Device(),
                        const Observer& observer = {});

}  // namespace topick
