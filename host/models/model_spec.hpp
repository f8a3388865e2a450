#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "backend/backend.hpp"
#include "topick/train.hpp"

namespace topick {

/// One loop of training. Whoever runs it owns the clock, the reports and the decision to stop.
class Trainer {
 public:
  virtual ~Trainer() = default;

  virtual Stage stage() const = 0;
  /// Steps count from 0. A step may return before the device has done it.
  virtual void step(std::int64_t number) = 0;
  /// May cost as much as a step, and changes no later result.
  virtual double objective() = 0;
  /// Adds the model's tensors.
  virtual void snapshot(ModelParts& parts) = 0;
};

struct TrainingContext {
  const Dataset& data;
  Backend& backend;
  Notes notes;
  /// Runs a trainer to its end, for models that start from another.
  std::function<void(Trainer&)> fit;
};

/// A row of the model table. Functions that make no sense for a model are null.
struct ModelSpec : ModelInfo {
  /// Turns new sparse rows into dense ones, with the model held fixed.
  using FoldIn = Matrix (*)(const Model& model, SparseView rows, Backend& backend);

  /// Adds to the checked `options` those that it chooses from the data.
  std::unique_ptr<Trainer> (*make_trainer)(const TrainingContext& context, Options& options);
  FoldIn topics_of_bags = nullptr;
  /// From their likes among `items`: the model's own, then any added by their text.
  Matrix (*vectors_of_new_users)(const Model& model, MatrixView items, SparseView likes,
                                 Backend& backend) = nullptr;
  FoldIn vectors_of_new_items = nullptr;  ///< from their bags of words
};

/// Throws InputError for an unknown name.
const ModelSpec& model_spec(std::string_view name);

}  // namespace topick
