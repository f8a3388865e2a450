#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "topick/error.hpp"
#include "topick/train.hpp"

namespace topick {

/// Thrown when `should_stop` asked for it. The message says what was saved.
class Stopped : public Error {
 public:
  using Error::Error;
};

struct RunSettings {
  /// What to do about a checkpoint that is there already.
  enum class Start {
    kNew,      ///< refuse to start if it holds a minute's work or more; else discard it
    kResume,   ///< go on from it, or from the beginning if there is none
    kRestart,  ///< discard it
  };

  std::filesystem::path output;
  std::filesystem::path checkpoint;  ///< empty: the output's name with ".checkpoint" added
  Start start = Start::kNew;
  bool saves_checkpoints = true;
  /// Seconds between checkpoints. Unset: 60, or more if saving would take over 2% of the time.
  std::optional<double> interval;
  /// Whether to refuse a job that the memory or the disk is too small for.
  bool checks_room = true;
  /// Asked between sweeps, and never while there is nothing that could be saved. On true, the run
  /// saves a checkpoint and throws Stopped.
  std::function<bool()> should_stop;
};

class Journal;

/// Training that ends in a file and survives interruptions. Make it before reading the data, and
/// then call `train` or `update` once.
class Run {
 public:
  /// Claims the output. Throws InputError if it cannot be written, if another run has it, or if a
  /// checkpoint is in the way or cannot be read; and Error if the disk is full.
  explicit Run(RunSettings settings, Notes notes = ignore_notes);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  /// Throws InputError now if `train` would refuse to resume with this model and these options.
  void check(std::string_view name, const Options& options) const;

  /// As the functions of these names. They also save the model and remove the checkpoint. If the
  /// output fails at the end, they save the model in a temporary folder, which the Error names.
  Model train(std::string_view name, const Dataset& data, const Options& options = {},
              const Device& device = Device(), const Observer& observer = {});
  Model update(const Model& model, const Dataset& added,
               std::optional<std::int64_t> iterations = std::nullopt,
               const Device& device = Device(), const Observer& observer = {});

 private:
  Model finish(Model model);

  std::unique_ptr<Journal> journal_;
};

}  // namespace topick
