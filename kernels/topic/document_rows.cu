#include "topic/document_rows.cuh"

#include <algorithm>
#include <bit>
#include <type_traits>

namespace topick::cuda {
namespace {

constexpr int kMostThreads = 256;
constexpr int kMostSpanBits = 5;

/// A block's counters for the topics that it counts in one pass. Each thread owns a span of them,
/// with a mask of those in use, so that it visits the document's topics and not all K.
class Window {
 public:
  __device__ explicit Window(int span_bits)
      : span_bits_(span_bits), counts_(dynamic_shared<std::uint32_t>()), masks_(counts_ + size()) {}

  __device__ std::uint32_t size() const { return blockDim.x << span_bits_; }

  __device__ void clear() const {
    auto* const words = reinterpret_cast<uint4*>(counts_);
    for (std::uint32_t i = threadIdx.x; i < size() / 4; i += blockDim.x) words[i] = {0, 0, 0, 0};
    masks_[threadIdx.x] = 0;
  }

  __device__ void add(std::uint32_t k) const {
    if (k < size() && atomicAdd(&counts_[k], 1U) == 0)
      atomicOr(&masks_[k >> span_bits_], 1U << (k & ((1U << span_bits_) - 1)));
  }

  /// Calls `visit(topic, count)` for this thread's topics that are in use.
  template <class Visit>
  __device__ void for_each(Visit visit) const {
    for (std::uint32_t bits = masks_[threadIdx.x]; bits != 0; bits &= bits - 1) {
      const int k = (threadIdx.x << span_bits_) + __ffs(bits) - 1;
      visit(k, counts_[k]);
    }
  }

 private:
  int span_bits_;
  std::uint32_t *counts_, *masks_;
};

/// A block for each document. The gather from word-major topics stays in L2, because each word's
/// tokens are in document order.
template <bool kWide>
__global__ void __launch_bounds__(kMostThreads)
    build(ShardView shard, std::int32_t topics, int span_bits, TallyView tally) {
  using Entry = std::conditional_t<kWide, std::uint32_t, std::uint16_t>;
  __shared__ int warp_totals[kMostThreads / kWarp];
  const RowFormat format{shard.format.topic_bits, kWide};
  const Window window(span_bits);
  const std::uint32_t begin = shard.document_begin[blockIdx.x];
  const std::uint32_t end = shard.document_begin[blockIdx.x + 1];
  auto* const row = reinterpret_cast<Entry*>(shard.rows + shard.document_row[blockIdx.x]);
  const std::uint32_t most = format.max_count();

  int size = 1;
  for (std::uint32_t base = 0; base < topics; base += window.size()) {
    window.clear();
    __syncthreads();
    // Two loads stand between a token and its topic, so several are started before any is used.
    constexpr int kLoads = 4;
    for (std::uint32_t first = begin + threadIdx.x; first < end; first += kLoads * blockDim.x) {
      std::uint32_t loaded[kLoads];
#pragma unroll
      for (int j = 0; j < kLoads; ++j) {
        const std::uint32_t i = first + j * blockDim.x;
        loaded[j] = i < end ? __ldg(shard.topics + __ldcs(shard.document_token + i)) : ~0U;
      }
#pragma unroll
      for (const std::uint32_t topic : loaded) window.add(topic - base);
    }
    __syncthreads();

    int entries = 0;
    window.for_each([&](int k, std::uint32_t count) {
      entries += count <= most ? 1 : (count + most - 1) / most;
      if (tally.bins > 0) tally.add(base + k, count);
    });
    int place = size + block_exclusive_sum(entries, warp_totals);
    window.for_each([&](int k, std::uint32_t count) {
      for (; count > most; count -= most, ++place) row[place] = format.entry(place, base + k, most);
      row[place] = format.entry(place, base + k, count);
      ++place;
    });
    size += block_total(warp_totals);
    __syncthreads();
  }
  const int last_chunk = (size - 1) / format.entries_per_chunk();
  const int padding = size + threadIdx.x;
  if (padding < (last_chunk + 1) * format.entries_per_chunk()) row[padding] = 0;
  if (threadIdx.x == 0) row[0] = last_chunk;
}

}  // namespace

void build_rows(Context& context, const Shard& shard, std::int32_t topics, TallyView tally) {
  const int usual = shard.format.wide ? kMostThreads : topics <= 2048 ? 64 : 128;
  const int threads = chosen(context.shapes().build_threads, usual);
  const int span_bits = std::min<int>(kMostSpanBits, std::bit_width((topics - 1U) / threads));
  const Grid grid{std::ssize(shard.documents), threads,
                  sizeof(std::uint32_t) * ((threads << span_bits) + threads)};
  launch(context, shard.format.wide ? build<true> : build<false>, grid, shard.view(), topics,
         span_bits, tally);
}

}  // namespace topick::cuda
