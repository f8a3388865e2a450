#pragma once

#include "topic/shard.cuh"
#include "topic/tally.cuh"

namespace topick::cuda {

/// Writes each document's row afresh from its tokens' topics, and tallies the counts if asked.
void build_rows(Context& context, const Shard& shard, std::int32_t topics, TallyView tally = {});

}  // namespace topick::cuda
