// The arithmetic of SGD, on one thread.
#pragma once

#include "cpu/rows.hpp"
#include "cpu/sgd_blocks.hpp"

namespace topick::cpu {

/// The users, or the items by their slots.
struct SgdRows {
  DeviceRows factors;
  SgdRow* rows;
};

void take_steps(std::span<const SgdStep> steps, const SgdSetup& setup, const SgdEpoch& epoch,
                const SgdRows& users, const SgdRows& items);

float score(const SgdRows& users, std::int32_t user, const SgdRows& items, std::int32_t slot);

}  // namespace topick::cpu
