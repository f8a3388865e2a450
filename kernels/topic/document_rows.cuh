#pragma once

#include <vector>

#include "topic/shard.hpp"
#include "topic/tally.cuh"

namespace topick::cuda {

/// Writes each document's row afresh from its tokens' topics, and tallies the counts if asked.
void build_rows(const Shard& shard, std::int32_t topics, TallyView tally = {});

/// The shard's topics, document after document. Overwrites `drawn`.
std::vector<Topic> topics_by_document(const Shard& shard);

}  // namespace topick::cuda
