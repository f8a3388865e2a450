#pragma once

#include <optional>
#include <string>

#include "core/files.hpp"
#include "models/model_spec.hpp"
#include "topick/run.hpp"
#include "train/checkpoint.hpp"
#include "train/stopwatch.hpp"

namespace topick {

/// A run's checkpoints: when they are saved, and how training picks one up again.
class Journal {
 public:
  /// How far a stage has come.
  struct Position {
    std::int64_t steps = 0;
    double seconds = 0;
  };

  /// Claims the files, and reads the checkpoint if there is one.
  Journal(RunSettings settings, Notes notes);

  const RunSettings& settings() const { return settings_; }
  const Notes& notes() const { return notes_; }

  /// Throws InputError if the run resumes a checkpoint of another recipe.
  void check(const Recipe& recipe) const;
  /// Checks the recipe and the disk, and gives the context its `once` and `resumes`.
  void begin(Recipe recipe, const Footprint& need, TrainingContext& context);
  /// Restores the trainer if the checkpoint is of its stage.
  Position enter(Trainer& trainer);
  /// Saves a checkpoint if one is due, and throws Stopped if the run is asked to stop.
  void between_steps(Trainer& trainer, Position position);
  /// Removes the checkpoint, unless this run has left it alone.
  void discard() const;

 private:
  void require_disk_for(double bytes) const;
  void read_checkpoint();
  bool resumes(const std::string& stage) const;
  ModelParts once(const std::string& name, const TrainingContext::Work& work);
  void save(Trainer& trainer, Position position);
  [[noreturn]] void refuse(const std::string& why) const;

  RunSettings settings_;
  Notes notes_;
  NameLock output_lock_, checkpoint_lock_;
  const TrainingContext* context_ = nullptr;
  /// As it was last read or saved. It has a state only while that waits for its stage.
  Checkpoint checkpoint_;
  bool waits_ = false;
  double saving_bytes_ = 0;
  std::string scope_;  ///< the parts that training is within: "rehearsal/"
  Stopwatch clock_;
  double due_ = 0;
};

}  // namespace topick
