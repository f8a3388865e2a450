// How tokens lie on the card. They are sorted by phase, then word, then document, so that a block
// can hold one word's topic weights in shared memory. Each document has a row that lists its
// topics.
#pragma once

#include <cstdint>
#include <vector>

#include "backend/gibbs.hpp"
#include "common/memory.hpp"
#include "topic/row_format.cuh"

namespace topick::cuda {

/// A run of one word's tokens, served by one block.
struct WorkItem {
  std::int32_t word;
  std::uint32_t begin, end;
};

/// A shard as kernels see it. Positions are 32-bit, and count from the shard's start.
struct ShardView {
  RowFormat format;
  std::uint64_t first_token;  ///< among all shards; it keys the random numbers
  const std::uint32_t* document_begin;
  const std::uint32_t* document_row;  ///< in chunks
  std::uint32_t* document_token;      ///< each document's tokens, as sorted positions
  std::uint32_t* token_row;
  Chunk* rows;
  Topic* topics;
  Topic* drawn;
};

/// Documents of one row format, longest first, so that a warp's rows end together.
struct Shard {
  ShardView view() const;

  RowFormat format;
  std::uint64_t first_token;
  std::vector<std::int32_t> documents;  ///< their numbers in the corpus
  std::vector<std::uint32_t> begin{0};  ///< the host's copy of `document_begin`
  std::vector<Array<WorkItem>> items;   ///< for each phase
  double mean_row_entries;              ///< a guess, over tokens
  Array<std::uint32_t> document_begin, document_row, document_token, token_row;
  Array<Chunk> rows;
  Array<Topic> topics, drawn;
};

/// The documents' rows are left unwritten. `first_token` is the corpus's `token_offsets`.
std::vector<Shard> make_shards(Context& context, SparseView bags,
                               std::span<const std::int64_t> first_token, const GibbsSetup& setup);

/// Writes the shard's part of `topics`, which are in corpus order. Overwrites `drawn`.
void download_topics(Context& context, const Shard& shard,
                     std::span<const std::int64_t> first_token, std::span<Topic> topics);

}  // namespace topick::cuda
