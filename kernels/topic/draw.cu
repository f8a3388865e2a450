// The Gibbs draw. With phi_k = (n_wk + beta) scale_k, a token's mass comes in three parts:
//   its document's other topics   n_dk phi_k     a scan of the document's row
//   the prior's other topics      alpha_k phi_k  a binary search
//   its own topic                 with its own count taken out of all three counts
// A word's repeats in a document lie side by side, so their lanes share every load of the scan.
#include "topic/draw.cuh"

#include <algorithm>
#include <bit>
#include <type_traits>

#include "common/warp.cuh"
#include "core/philox.hpp"

namespace topick::cuda {
namespace {

constexpr int kMostThreads = 512;
constexpr int kLeastBlocks =
    2;  // on a multiprocessor; all there are if tables are in global memory
constexpr int kCheckpoints = 8;  // running sums that a lane keeps in registers

struct Draws {
  ShardView shard;
  const WorkItem* items;
  std::int64_t item_count;
  WordTopicCounts table;
  PhaseTerms terms;
  int padded_topics;  ///< at least 32, for the rows' headers
  int first_step;     ///< of a binary search among the topics
  float* spill;       ///< two tables for each block, if they do not fit in shared memory
};

/// One word's weights, for the whole block.
struct WordWeights {
  float* phi;
  float* prior_through;  ///< running sum of alpha_k phi_k
  float beta;

  __device__ void fill(const Draws& d, std::int32_t word) const {
    __shared__ float warp_totals[kMostThreads / kWarp];
    const int topics = d.table.topics;
    const std::int32_t* const counts = d.table[word];
#pragma unroll 4
    for (int k = threadIdx.x; k < topics; k += blockDim.x) {
      const float weight = (__ldg(counts + k) + beta) * __ldg(d.terms.scale + k);
      phi[k] = weight;
      prior_through[k] = weight * __ldg(d.terms.alpha + k);
    }
    if (topics + threadIdx.x < d.padded_topics) phi[topics + threadIdx.x] = 0;
    __syncthreads();
    const int span = (topics + blockDim.x - 1) / blockDim.x | 1;  // Odd, so banks never conflict.
    const int first = threadIdx.x * span;
    const int last = min(first + span, topics);
    float running = 0;
    for (int k = first; k < last; ++k) running += prior_through[k];
    running = block_exclusive_sum(running, warp_totals);
    for (int k = first; k < last; ++k) prior_through[k] = running += prior_through[k];
    __syncthreads();
  }

  /// phi without one of the topic's tokens. Rounding recovers the count, and spares a gather.
  __device__ float phi_less_one(std::uint32_t k, OwnTerms own) const {
    const float count = rintf(phi[k] * (own.other_tokens + 1) - beta);
    return __fdividef(count - 1 + beta, own.other_tokens);
  }

  /// The topic at which the running sum passes u.
  __device__ std::uint32_t search_prior(const Draws& d, float u) const {
    int topic = 0;
    for (int step = d.first_step; step > 0; step >>= 1) {
      if (topic + step < d.table.topics && prior_through[topic + step - 1] <= u) topic += step;
    }
    return topic;
  }
};

/// One lane's share of a document's row: every kLanes-th chunk. Checkpoints of the running sum let
/// `pick` read again only an eighth of what `scan` has read.
template <int kLanes, bool kWide, bool kSpills>
class RowScan {
 public:
  __device__ RowScan(const Chunk* row, const ChunkReader<kWide>& reader, const float* phi,
                     std::uint32_t own_topic)
      : row_(row),
        reader_(reader),
        phi_(phi),
        own_topic_(own_topic),
        chunks_(reader.chunks_in(row)),
        segment_((chunks_ + kLanes * kCheckpoints - 1) / (kLanes * kCheckpoints) * kLanes) {}

  /// Returns the mass of the lane's other topics, and adds up its count of the own one.
  __device__ float scan(float& own_count) {
    float mass = 0;
    int chunk = Group<kLanes>::lane();
#pragma unroll
    for (int i = 0; i < kCheckpoints; ++i) {
#pragma unroll 1
      for (const int stop = min(chunks_, (i + 1) * segment_); chunk < stop; chunk += kLanes) {
        reader_.for_each(row_ + chunk, [&](std::uint32_t k, float count) {
          if (k == own_topic_) own_count += count;
          add_mass(mass, k, count);
        });
      }
      checkpoint_[i] = mass;
    }
    return mass;
  }

  /// The topic at which the lane's running sum passes u. The sums repeat `scan`'s exactly.
  __device__ std::uint32_t pick(float u) const {
    int chunk = Group<kLanes>::lane();
    float mass = 0;
#pragma unroll
    for (int i = 0; i < kCheckpoints - 1; ++i) {
      if (checkpoint_[i] > u) continue;
      chunk += segment_;
      mass = checkpoint_[i];
    }
    std::uint32_t topic = own_topic_;
#pragma unroll 1
    for (; chunk < chunks_ && mass <= u; chunk += kLanes) {
      reader_.for_each(row_ + chunk, [&](std::uint32_t k, float count) {
        if (mass <= u && count != 0) topic = k;
        add_mass(mass, k, count);
      });
    }
    return topic;
  }

 private:
  __device__ void add_mass(float& mass, std::uint32_t k, float count) const {
    const float weight = phi_[k];
    if (k != own_topic_) mass = fmaf(weight, count, mass);
  }

  const Chunk* row_;
  const ChunkReader<kWide>& reader_;
  // Volatile, or nvcc makes each load wait on its test, and finds the table's address anew for it.
  std::conditional_t<kSpills, const float, const volatile float>* phi_;
  std::uint32_t own_topic_;
  int chunks_, segment_;
  float checkpoint_[kCheckpoints];
};

/// The warp's groups call this together. Only a group that `keeps` its draw writes it.
template <int kLanes, bool kWide, bool kSpills>
__device__ void draw_token(const Draws& d, const ChunkReader<kWide>& reader, WordWeights word,
                           std::uint32_t token, float unit, bool keeps) {
  const Group<kLanes> group;
  const std::uint32_t own = __ldcs(d.shard.topics + token);
  RowScan<kLanes, kWide, kSpills> row(d.shard.rows + __ldcs(d.shard.token_row + token), reader,
                                      word.phi, own);
  const OwnTerms terms = d.terms.own[own];

  float own_count = 0;
  const float lane_mass = row.scan(own_count);
  const float lane_end = group.inclusive_sum(lane_mass);
  const float document_mass = group.from_last_lane(lane_end);
  const float own_prior = terms.alpha * word.phi[own];
  const float prior_mass = word.prior_through[d.table.topics - 1] - own_prior;
  const float own_mass = (group.sum(own_count) - 1 + terms.alpha) * word.phi_less_one(own, terms);

  float u = unit * (document_mass + prior_mass + own_mass);
  if (group.first_lane(u < lane_end) != group.lane() || !keeps) return;
  std::uint32_t topic = own;
  if (u < lane_end) {
    topic = row.pick(u - (lane_end - lane_mass));
  } else if (u -= document_mass; u < prior_mass) {
    if (u >= word.prior_through[own] - own_prior) u += own_prior;  // Steps over the own topic.
    topic = word.search_prior(d, u);
  }
  d.shard.drawn[token] = topic;
}

/// A block for each work item, and a group of kLanes lanes for each token. Nothing is shared that
/// anyone writes, so there are no races.
template <int kLanes, bool kWide, bool kSpills>
__global__ void __launch_bounds__(kMostThreads, kLeastBlocks)
    draw(const Draws d, const ChunkReader<kWide> reader) {
  using Lanes = Group<kLanes>;
  float* const tables =
      kSpills ? d.spill + std::int64_t{blockIdx.x} * 2 * d.padded_topics : dynamic_shared<float>();
  const WordWeights word{tables, tables + d.padded_topics, *d.terms.beta};
  const Random random{d.terms.seed, Stream::kGibbs, *d.terms.sweep};
  for (std::int64_t i = blockIdx.x; i < d.item_count; i += gridDim.x) {
    const WorkItem item = d.items[i];
    word.fill(d, item.word);
    RandomWords bits{};
    std::uint32_t token = item.begin + Lanes::in_block();
    // Groups past the end repeat the last token, so that the warp stays in step.
    for (int turn = 0; token - Warp::lane() / kLanes < item.end; ++turn) {
      bits = turn % 4 == 0 ? random(d.shard.first_token + token)
                           : RandomWords{{bits.word[1], bits.word[2], bits.word[3]}};
      draw_token<kLanes, kWide, kSpills>(d, reader, word, min(token, item.end - 1),
                                         unit_float(bits.word[0]), token < item.end);
      __syncwarp();
      token += Lanes::per_block();
    }
    if constexpr (!kSpills) return;
    __syncthreads();
  }
}

template <bool kWide>
auto kernel_for(int lanes) {
  if (lanes <= 2) return lanes == 1 ? draw<1, kWide, false> : draw<2, kWide, false>;
  return lanes == 4 ? draw<4, kWide, false> : draw<8, kWide, false>;
}

}  // namespace

void draw_topics(Context& context, const Shard& shard, std::int32_t phase, WordTopicCounts table,
                 const PhaseTerms& terms, Workspace<float>& spill) {
  constexpr std::size_t kStaticBytes = 1024;
  const Array<WorkItem>& items = shard.items[phase];
  Draws draws{shard.view(),
              items.data(),
              std::ssize(items),
              table,
              terms,
              std::max(table.topics, kWarp),
              static_cast<int>(std::bit_floor(table.topics - 1U))};
  // Large tables leave room for few blocks, so those must be large to keep the warps coming.
  const int threads = table.topics <= 2048 ? 128 : table.topics <= 4096 ? 256 : kMostThreads;
  Grid grid{draws.item_count, chosen(context.shapes().draw_threads, threads),
            2 * sizeof(float) * draws.padded_topics};
  // Enough lanes that each has a few chunks. For a prototype on an H100, one lane was best for rows
  // of up to about 50 entries, and two for about 100.
  const double chunks = shard.mean_row_entries / shard.format.entries_per_chunk();
  const int lanes = chosen(context.shapes().draw_lanes, chunks <= 8    ? 1
                                                        : chunks <= 32 ? 2
                                                        : chunks <= 96 ? 4
                                                                       : 8);
  if (!shard.format.wide)
    return launch(context, kernel_for<false>(lanes), grid, draws, ChunkReader<false>(shard.format));
  const ChunkReader<true> reader(shard.format);
  if (grid.shared_bytes + kStaticBytes <= context.card().shared_bytes)
    return launch(context, kernel_for<true>(lanes), grid, draws, reader);
  grid.blocks = std::min(grid.blocks, std::int64_t{kLeastBlocks} * context.card().multiprocessors);
  grid.shared_bytes = 0;
  draws.spill = spill.reserve(grid.blocks * 2 * draws.padded_topics);
  launch(context, draw<4, true, true>, grid, draws, reader);
}

}  // namespace topick::cuda
