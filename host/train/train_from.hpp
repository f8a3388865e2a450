#pragma once

#include "topick/train.hpp"

namespace topick {

class Journal;

/// As `train`, but goes on from `start` unless it is null: see TrainingContext. Without a
/// journal there are no checkpoints.
ModelParts train_from(const Model* start, std::string_view name, const Dataset& data,
                      const Options& options, const Device& device, const Observer& observer,
                      Journal* journal);

}  // namespace topick
