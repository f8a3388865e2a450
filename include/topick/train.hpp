#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "topick/dataset.hpp"
#include "topick/device.hpp"
#include "topick/model.hpp"
#include "topick/notes.hpp"
#include "topick/options.hpp"

namespace topick {

enum class Inputs { kLikes, kDocumentsOrLikes, kDocumentsAndLikes };

/// The public half of a row of the model table.
struct ModelInfo {
  std::string name;
  std::string summary;
  Inputs inputs;
  std::vector<OptionSpec> options;

  /// Throws InputError unless the model can train on these.
  void check_inputs(bool has_documents, bool has_likes) const;
};

std::vector<const ModelInfo*> models();
/// Throws InputError for an unknown name.
const ModelInfo& model_info(std::string_view name);

/// One loop of training. A model may run several: CTR's first is its LDA.
struct Stage {
  std::string name;
  std::int64_t steps;
  double work_per_step;
  std::string work_unit;       ///< "tokens", "likes"
  std::string objective_name;  ///< of a figure that rises as training goes
};

struct Progress {
  const Stage& stage;
  std::int64_t steps_done;
  double seconds;
  double objective;
};

struct Observer {
  Notes notes = ignore_notes;
  /// Called about every `interval` seconds and after a stage's last step. Throw to stop.
  std::function<void(const Progress&)> progress;
  double interval = 1;
};

/// Trains the model of that name. One seed gives one result on a device, with any thread count.
Model train(std::string_view name, const Dataset& data, const Options& options = {},
            const Device& device = Device(), const Observer& observer = {});

}  // namespace topick
