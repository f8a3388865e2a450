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

/// A flag of the program that a model comes from.
struct Alias {
  enum class Kind {
    kSame,     ///< takes the same value as our flag `ours`
    kIgnored,  ///< is not needed here
    kRefused,  ///< has no meaning here
  };
  std::string name;
  Kind kind;
  std::string ours;  ///< our flag, or else what to do in its place
};

/// The public half of a row of the model table.
struct ModelInfo {
  std::string name;
  std::string summary;
  std::vector<Inputs> inputs;  ///< each combination that it can train on
  std::vector<OptionSpec> options;
  std::vector<Alias> aliases;

  /// What it would learn from: all that is given, or else all but the documents, which then only
  /// name the items. Throws InputError if it can use neither.
  Inputs inputs_from(Inputs given) const;
  /// Such as "--docs, or --likes".
  std::string needs() const;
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

/// Trains the model of that name. One seed gives one result on a device, with any thread count,
/// but for mf and bpr on a card.
Model train(std::string_view name, const Dataset& data, const Options& options = {},
            const Device& device = Device(), const Observer& observer = {});

}  // namespace topick
