#pragma once

#include "topick/train.hpp"

namespace topick {

/// As `train`, but goes on from `start` unless it is null: see TrainingContext.
ModelParts train_from(const Model* start, std::string_view name, const Dataset& data,
                      const Options& options, const Device& device, const Observer& observer);

}  // namespace topick
