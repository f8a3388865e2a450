// The flags and signals of a command that trains a model into a file.
#pragma once

#include <functional>

#include "inputs.hpp"

namespace topick::cli {

struct LongRun {
  /// Adds --resume and the flags for checkpoints.
  void declare(Flags flags);

  /// Gives `work` a run that saves to `output`. Once it has something to save, SIGINT, SIGTERM
  /// and SIGHUP make it do so before they end the program. A second one ends it at once.
  void carry_out(const std::filesystem::path& output, const DataFiles& inputs, const Notes& notes,
                 const std::function<void(Run&)>& work) const;

  RunSettings settings;
};

}  // namespace topick::cli
