// How tokens lie on the card. They are sorted by phase, then word, then document, so that a block
// can hold one word's topic weights in shared memory. Each document has a row that lists its
// topics.
#pragma once

#include <cstdint>
#include <vector>

#include "backend/gibbs.hpp"
#include "common/memory.hpp"

namespace topick::cuda {

/// A run of one word's tokens, served by one block.
struct WorkItem {
  static constexpr std::uint32_t kMostTokens = 2048;

  std::int32_t word;
  std::uint32_t begin, end;
};

/// Rows are read 16 bytes at a time.
struct alignas(16) Chunk {
  std::uint32_t word[4];
};

/// A row's entries are `count << topic_bits | topic`. A count too large for one entry takes several
/// in a run. Entry 0 has no count: it holds the number of the row's last chunk, which is always
/// below K and so reads as a topic of no weight. Narrow entries have 16 bits, wide ones 32.
struct RowFormat {
  int topic_bits;
  bool wide;

  static RowFormat of(std::int32_t topics, std::int64_t document_tokens);

  constexpr int entries_per_chunk() const { return wide ? 4 : 8; }
  constexpr std::uint32_t max_count() const { return (wide ? 0xFFFFFFFF : 0xFFFF) >> topic_bits; }
};

/// A shard as kernels see it. Positions are 32-bit, and count from the shard's start.
struct ShardView {
  RowFormat format;
  std::int32_t documents;
  std::uint64_t first_token;  ///< among all shards; it keys the random numbers
  const std::uint32_t* document_begin;
  const std::uint32_t* document_token;  ///< each document's tokens, as sorted positions
  const std::uint32_t* document_row;    ///< in chunks
  const std::uint32_t* token_row;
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
  std::vector<Array<WorkItem>> items;   ///< for each phase
  double mean_row_entries;              ///< a guess, over tokens
  Array<std::uint32_t> document_begin, document_token, document_row, token_row;
  Array<Chunk> rows;
  Array<Topic> topics, drawn;
};

/// A shard ends before `most_tokens`, unless one document is longer.
std::vector<Shard> make_shards(Context& context, SparseView bags,
                               std::span<const std::int64_t> first_token, const GibbsSetup& setup,
                               std::int64_t most_tokens);

}  // namespace topick::cuda
