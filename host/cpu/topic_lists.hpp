#pragma once

#include <hwy/aligned_allocator.h>

#include <cstdint>
#include <new>
#include <span>
#include <vector>

#include "backend/gibbs.hpp"
#include "core/parallel.hpp"

namespace topick::cpu {

/// For each document, or each word, the topics that it has, as `count << kTopicBits | topic`.
/// A list is padded with zeros to whole chunks; a count too large for one entry takes several.
class TopicLists {
 public:
  static constexpr int kTopicBits = 14;
  static constexpr std::uint32_t kTopicMask = (1U << kTopicBits) - 1;
  static constexpr std::int32_t kMaxCount = (1 << (32 - kTopicBits)) - 1;
  static constexpr std::int32_t kChunk = 8;
  static_assert(kMaxTopics <= 1 << kTopicBits);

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
    entries_ = hwy::AllocateAligned<std::uint32_t>((chunks + 1) * kChunk);
    if (!entries_ || chunks > UINT32_MAX) throw std::bad_alloc();
  }

  std::int64_t longest() const { return longest_; }
  Extent& extent(std::int32_t owner) { return extents_[owner]; }
  const Extent* extents() const { return extents_.data(); }
  std::uint32_t* entries(Extent extent) const {
    return entries_.get() + std::size_t{extent.first_chunk} * kChunk;
  }

  /// Calls `visit(topic, count)` once for each of the owner's topics.
  template <class Visit>
  void for_each(std::int32_t owner, Visit visit) const {
    const std::span list(entries(extents_[owner]), std::size_t{extents_[owner].chunks} * kChunk);
    for (std::size_t i = 0; i < list.size() && list[i] != 0;) {
      const std::uint32_t topic = list[i] & kTopicMask;
      std::int32_t count = 0;
      for (; i < list.size() && (list[i] & kTopicMask) == topic; ++i)
        count += list[i] >> kTopicBits;
      visit(topic, count);
    }
  }

 private:
  std::vector<Extent> extents_;
  hwy::AlignedFreeUniquePtr<std::uint32_t[]> entries_;
  std::int64_t longest_ = 0;
};

}  // namespace topick::cpu
