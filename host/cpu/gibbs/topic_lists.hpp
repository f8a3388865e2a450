#pragma once

#include <cstdint>
#include <new>
#include <span>
#include <vector>

#include "backend/gibbs.hpp"
#include "core/parallel.hpp"
#include "cpu/aligned_array.hpp"

namespace topick::cpu {

/// For each document, or each word, the topics that it has. A list is padded with zeros to whole
/// chunks; a count too large for one entry takes several.
class TopicLists {
 public:
  static constexpr std::int32_t kChunk = 8;
  static constexpr std::int32_t kMaxCount = UINT16_MAX;

  struct Entry {
    Topic topic;
    std::uint16_t count;
  };
  struct Extent {
    std::uint32_t first_chunk, chunks;
  };

  TopicLists() = default;
  template <class Length>
  TopicLists(std::int32_t owners, std::int32_t topics, Length length) : extents_(owners) {
    std::int64_t chunks = 0;
    for (std::int32_t owner = 0; owner < owners; ++owner) {
      const std::int64_t tokens = length(owner);
      const std::int64_t room = ceil_div(std::min(tokens, topics + tokens / kMaxCount), kChunk);
      extents_[owner].first_chunk = chunks;
      chunks += room;
      longest_ = std::max(longest_, room * kChunk);
    }
    if (chunks > UINT32_MAX) throw std::bad_alloc();
    entries_ = aligned_array<Entry>((chunks + 4) * kChunk);  // Reads run ahead.
  }

  std::int64_t longest() const { return longest_; }
  Extent& extent(std::int32_t owner) { return extents_[owner]; }
  const Extent* extents() const { return extents_.data(); }
  Entry* entries(Extent extent) const {
    return entries_.get() + std::size_t{extent.first_chunk} * kChunk;
  }
  void prefetch(Extent extent) const {
    constexpr std::size_t kLine = 64 / sizeof(Entry);
    const Entry* line = entries(extent);
    // Two lines a step, since a mispredicted end costs more than a line too many.
    for (const Entry* const end = line + std::size_t{extent.chunks} * kChunk; line <= end;
         line += 2 * kLine) {
      __builtin_prefetch(line);
      __builtin_prefetch(line + kLine);
    }
  }
  std::span<const Entry> of(std::int32_t owner) const {
    return {entries(extents_[owner]), std::size_t{extents_[owner].chunks} * kChunk};
  }

 private:
  std::vector<Extent> extents_;
  AlignedArray<Entry> entries_;
  std::int64_t longest_ = 0;
};

}  // namespace topick::cpu
