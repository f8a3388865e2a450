// A document's row lists its topics in order, with their counts. A count too large for one entry
// takes several in a run. Entry 0 has no count: in place of a topic it holds the number of the
// row's last chunk, which is below max(K, 32) and so reads as a topic of no weight.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "platform.cuh"

namespace topick::cuda {

/// Rows are read 16 bytes at a time.
using Chunk = uint4;

/// A wide entry has 32 bits, [count | topic]. Narrow ones come in mirrored pairs,
/// [topic | count | count | topic], so that one instruction takes out any of the four fields.
struct RowFormat {
  int topic_bits;  ///< at least 9, which keeps a pair's counts within a float's mantissa
  bool wide;

  /// Narrow entries halve the traffic, but only while few counts need more than one of them.
  static RowFormat of(std::int32_t topics, std::int64_t document_tokens) {
    constexpr std::int32_t kMostNarrowTopics = 4096;
    constexpr std::int64_t kMostNarrowTokens = 1 << 14;
    return {std::max<int>(9, std::bit_width(topics - 1U)),
            topics > kMostNarrowTopics || document_tokens > kMostNarrowTokens};
  }

  constexpr int entries_per_chunk() const { return wide ? 4 : 8; }
  constexpr std::uint32_t max_count() const { return (wide ? 0xFFFFFFFF : 0xFFFF) >> topic_bits; }
  constexpr std::uint32_t topic_mask() const { return (1U << topic_bits) - 1; }

  constexpr std::uint32_t entry(int place, std::uint32_t topic, std::uint32_t count) const {
    return wide || place % 2 == 0 ? count << topic_bits | topic
                                  : topic << (16 - topic_bits) | count;
  }
};

/// Takes a chunk apart, with no shift or conversion for a narrow count: its bits are laid into the
/// mantissa of a float whose unit they then are, and that float is subtracted.
template <bool kWide>
class ChunkReader {
 public:
  explicit ChunkReader(RowFormat format)
      : topic_bits_(format.topic_bits),
        high_topic_shift_(32 - topic_bits_),
        topic_mask_(format.topic_mask()),
        low_(format.max_count(), topic_bits_),
        high_(format.max_count(), 16) {}

  __device__ int chunks_in(const Chunk* row) const { return (__ldg(&row->x) & topic_mask_) + 1; }

  /// Calls `visit(topic, count)` for each entry.
  template <class Visit>
  __device__ void for_each(const Chunk* chunk, Visit visit) const {
    const Chunk loaded = __ldg(chunk);
    const std::uint32_t words[] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
    for (const std::uint32_t word : words) {
      if constexpr (kWide) {
        visit(word & topic_mask_, static_cast<float>(word >> topic_bits_));
      } else {
        visit(word & topic_mask_, low_.count_in(word));
        visit(word >> high_topic_shift_, high_.count_in(word));
      }
    }
  }

 private:
  struct Field {
    Field(std::uint32_t most, int shift) : mask(most << shift), zero((127 + 23 - shift) << 23) {}

    __device__ float count_in(std::uint32_t word) const {
      return __uint_as_float((word & mask) | zero) - __uint_as_float(zero);
    }

    std::uint32_t mask, zero;
  };

  int topic_bits_, high_topic_shift_;
  std::uint32_t topic_mask_;
  Field low_, high_;
};

}  // namespace topick::cuda
