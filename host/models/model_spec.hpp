#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "backend/backend.hpp"
#include "models/scoring.hpp"
#include "models/trainer_state.hpp"
#include "topick/train.hpp"

namespace topick {

/// One loop of training. Whoever runs it owns the clock, the reports and the decision to stop.
class Trainer {
 public:
  virtual ~Trainer() = default;

  virtual Stage stage() const = 0;
  /// Steps count from 0. A step may return before the device has done it.
  virtual void step(std::int64_t number) = 0;
  /// Whether to stop before the stage's last step.
  virtual bool has_settled() const { return false; }
  /// May cost as much as a step, and changes no later result.
  virtual double objective() = 0;
  /// Names all that steps change and that later steps or the snapshot read, for checkpoints. A
  /// stage of one step has none.
  virtual void name_state(TrainerState& /*state*/) {}
  /// Adds the model's tensors. It is the last call, and may free what the steps need.
  virtual void snapshot(ModelParts& parts) = 0;
};

struct TrainingContext {
  const Dataset& data;
  Backend& backend;
  Notes notes;
  /// Runs a trainer to its end, for models that start from another.
  std::function<void(Trainer&)> fit;
  /// For `update`: a model of this kind to go on from, trained on part of the data. Its users,
  /// words and documents come first in the data, in their order; its items must be found by id. A
  /// model that is solved in closed form may ignore it.
  const Model* start = nullptr;

  // A resumed run makes its trainers again. A model of several stages passes over those that are
  // done with one of these two.

  using Work = std::function<ModelParts()>;
  /// Does a named part of the training, unless the checkpoint holds its result.
  std::function<ModelParts(const std::string& name, const Work& work)> once =
      [](const std::string&, const Work& work) { return work(); };
  /// Whether the stage of that name will have its state restored, and so needs no start.
  std::function<bool(const std::string& stage)> resumes = [](const std::string&) { return false; };
};

/// The bytes that training will take, beyond the data set's own. None may be an overestimate.
struct Footprint {
  double model = 0;       ///< in memory at the end, and then in the file
  double cpu = 0;         ///< the peak when the CPU trains, with the model
  double card = 0;        ///< the peak in a card's memory
  double checkpoint = 0;  ///< on the host besides, while one is being saved
};

/// Of a model that is little more than a copy of its data.
Footprint footprint_of_data(const Dataset& data, const Options& options);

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
  /// For a model whose scores are not its vectors' products. `item_vectors`, if it has any, and
  /// the scores both go on with the new items. The views outlive the result.
  std::unique_ptr<Scoring> (*make_scoring)(const Model& model, MatrixView item_vectors,
                                           SparseView new_bags) = nullptr;
  /// From the checked options. Throws InputError for a job beyond the model's own limits.
  Footprint (*footprint)(const Dataset& data, const Options& options) = footprint_of_data;
};

/// Throws InputError for an unknown name.
const ModelSpec& model_spec(std::string_view name);

}  // namespace topick
