// What a checkpoint holds, and its file. docs/long-runs.md gives the format.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "topick/model.hpp"

namespace topick {

/// What a run's result depends on.
struct Recipe {
  std::string model;
  Options options;  ///< checked, but without those that are chosen from the data
  Options digests;  ///< of each part of the data
};

/// `start` is the model that an update goes on from, or null.
Options digests_of(const Dataset& data, const Model* start);

/// How `wanted` differs from `saved`, in words; empty if it does not. Digests count only if
/// `wanted` has some.
std::string differences(const Recipe& saved, const Recipe& wanted);

struct Checkpoint {
  /// Throws InputError if the file is damaged, newer, or no checkpoint.
  static Checkpoint load(const std::filesystem::path& path);
  /// Replaces the file whole or not at all.
  void save(const std::filesystem::path& path) const;

  Recipe recipe;
  std::string device;
  double seconds = 0;  ///< of training, in all its runs
  /// The parts of the training that are done, by names such as "factors".
  std::map<std::string, ModelParts> results;

  std::string stage;  ///< after the parts that it is within: "rehearsal/lda"
  std::int64_t steps_done = 0;
  double stage_seconds = 0;
  ModelParts state;  ///< its trainer's
};

}  // namespace topick
