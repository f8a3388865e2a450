#pragma once

#include "backend/sgd_schedule.hpp"
#include "common/memory.hpp"

namespace topick::cuda {

/// Each user's entries, shuffled and cut into runs. The host only streams them to the card.
struct SgdLayout {
  SgdLayout(Context& context, SparseView matrix, std::uint64_t seed);

  Array<SgdEntry> entries;
  Array<SgdRun> runs;
  Array<std::int64_t> offsets;  ///< of each user's entries
  Array<std::int32_t> item_degrees;
};

}  // namespace topick::cuda
