#include "topic/document_rows.cuh"

#include <algorithm>
#include <type_traits>

namespace topick::cuda {
namespace {

// Lane l of a warp owns topics l, l + 32, ...: one bank of the counters, and one bit of a mask
// for each. A group is what one mask can cover; a window is what is counted in one pass.
constexpr int kGroupTopics = kWarp * 32;
constexpr int kMostWindowTopics = 4 * kGroupTopics;
constexpr int kWarpsPerBlock = 2;

/// A warp's counters for a window of topics, and masks of the ones in use.
struct Window {
  std::uint32_t* counts;
  std::uint32_t* masks;
  int size;  ///< a multiple of 128

  constexpr static int masks_for(int size) {
    return (size + kGroupTopics - 1) / kGroupTopics * kWarp;
  }

  __device__ void clear() const {
    auto* const words = reinterpret_cast<uint4*>(counts);
    for (int i = Warp::lane(); i < (size + masks_for(size)) / 4; i += kWarp)
      words[i] = {0, 0, 0, 0};
  }

  __device__ void add(std::uint32_t k) const {
    if (atomicAdd(&counts[k], 1U) == 0) {
      atomicOr(&masks[k / kGroupTopics * kWarp + k % kWarp], 1U << (k % kGroupTopics / kWarp));
    }
  }

  /// Calls `visit(topic, count)` for this lane's topics that are in use.
  template <class Visit>
  __device__ void for_each(Visit visit) const {
    for (int group = 0; group * kGroupTopics < size; ++group) {
      for (std::uint32_t bits = masks[group * kWarp + Warp::lane()]; bits != 0; bits &= bits - 1) {
        const int k = group * kGroupTopics + (__ffs(bits) - 1) * kWarp + Warp::lane();
        visit(k, counts[k]);
      }
    }
  }
};

/// A warp for each document. The gather from word-major topics stays in L2, because each word's
/// tokens are in document order.
template <bool kWide>
__global__ void __launch_bounds__(kWarpsPerBlock* kWarp, 16)
    build(ShardView shard, std::int32_t topics, int window_size, TallyView tally) {
  using Entry = std::conditional_t<kWide, std::uint32_t, std::uint16_t>;
  constexpr int kChunkEntries = sizeof(Chunk) / sizeof(Entry);
  const std::int64_t document = thread_in_grid() / kWarp;
  if (document >= shard.documents) return;
  std::uint32_t* const counts = dynamic_shared<std::uint32_t>() +
                                Warp::in_block() * (window_size + Window::masks_for(window_size));
  const Window window{counts, counts + window_size, window_size};
  const std::uint32_t begin = shard.document_begin[document];
  const std::uint32_t end = shard.document_begin[document + 1];
  auto* const row = reinterpret_cast<Entry*>(shard.rows + shard.document_row[document]);
  const std::uint32_t max_count = shard.format.max_count();

  int size = 1;
  for (std::uint32_t base = 0; base < topics; base += window_size) {
    window.clear();
    __syncwarp();
#pragma unroll 4
    for (std::uint32_t i = begin + Warp::lane(); i < end; i += kWarp) {
      const std::uint32_t k = __ldg(shard.topics + __ldcs(shard.document_token + i)) - base;
      if (k < window_size) window.add(k);
    }
    __syncwarp();

    int entries = 0;
    window.for_each([&](int k, std::uint32_t count) {
      entries += count <= max_count ? 1 : (count + max_count - 1) / max_count;
      if (tally.bins > 0) tally.add(base + k, count);
    });
    const int through = Warp{}.inclusive_sum(entries);
    Entry* next = row + size + through - entries;
    window.for_each([&](int k, std::uint32_t count) {
      for (; count > max_count; count -= max_count)
        *next++ = max_count << shard.format.topic_bits | (base + k);
      *next++ = count << shard.format.topic_bits | (base + k);
    });
    size += Warp{}.from_last_lane(through);
    __syncwarp();
  }
  const int last_chunk = (size - 1) / kChunkEntries;
  if (size + Warp::lane() < (last_chunk + 1) * kChunkEntries) row[size + Warp::lane()] = 0;
  if (Warp::lane() == 0) row[0] = last_chunk;
}

__global__ void gather_by_document(ShardView shard, std::int64_t tokens) {
  if (const std::int64_t i = thread_in_grid(); i < tokens)
    shard.drawn[i] = shard.topics[shard.document_token[i]];
}

}  // namespace

void build_rows(const Shard& shard, std::int32_t topics, TallyView tally) {
  const int window = std::min<int>(round_up(topics, 4 * kWarp), kMostWindowTopics);
  const Grid grid{ceil_div(std::ssize(shard.documents), kWarpsPerBlock), kWarpsPerBlock * kWarp,
                  kWarpsPerBlock * sizeof(std::uint32_t) * (window + Window::masks_for(window))};
  launch(shard.format.wide ? build<true> : build<false>, grid, shard.view(), topics, window, tally);
}

std::vector<Topic> topics_by_document(const Shard& shard) {
  launch(gather_by_document, grid_for(std::ssize(shard.topics)), shard.view(),
         std::ssize(shard.topics));
  return shard.drawn.download();
}

}  // namespace topick::cuda
