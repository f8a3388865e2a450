// The Gibbs draw. With phi_k = (n_wk + beta) scale_k, a token's mass comes in three parts:
//   its document's other topics   n_dk phi_k     a scan of the document's row
//   the prior's other topics      alpha_k phi_k  a binary search
//   its own topic                 with its own count taken out of all three counts
#include "topic/draw.hpp"

#include <algorithm>

#include "common/warp.cuh"

namespace topick::cuda {
namespace {

constexpr int kMostThreads = 512;
constexpr int kSpillingBlocks = 2;  // on a multiprocessor, when tables are in global memory
constexpr int kCheckpoints = 8;     // running sums that a lane keeps in registers

struct Draws {
  ShardView shard;
  const WorkItem* items;
  std::int64_t item_count;
  WordTopicCounts table;
  TopicTerms terms;
  Random random;
  float* spill;  ///< two rows of K for each block, if they do not fit in shared memory
};

/// One word's weights, for the whole block.
struct WordWeights {
  float* phi;
  float* prior_through;  ///< running sum of alpha_k phi_k

  __device__ void fill(const std::int32_t* counts, std::int32_t topics,
                       const TopicTerms& terms) const {
    __shared__ float warp_totals[kMostThreads / kWarp];
    for (int k = threadIdx.x; k < topics; k += blockDim.x) {
      const float weight = (counts[k] + terms.beta) * terms.scale[k];
      phi[k] = weight;
      prior_through[k] = weight * terms.alpha[k];
    }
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

  /// The topic at which the running sum passes u.
  __device__ std::uint32_t search_prior(float u, std::int32_t topics, int topic_bits) const {
    int topic = 0;
    for (int step = 1 << (topic_bits - 1); step > 0; step /= 2) {
      if (topic + step < topics && prior_through[topic + step - 1] <= u) topic += step;
    }
    return topic;
  }
};

/// One lane's share of a document's row: every kLanes-th chunk. Checkpoints of the running sum let
/// `pick` read again only an eighth of what `scan` has read.
template <int kLanes, bool kWide>
class RowScan {
 public:
  __device__ RowScan(const Chunk* row, int topic_bits, const float* phi, std::uint32_t own_topic)
      : row_(reinterpret_cast<const uint4*>(row)),
        phi_(phi),
        topic_bits_(topic_bits),
        own_topic_(own_topic),
        chunks_((__ldg(&row_->x) & 0xFFFF) + 1),
        segment_((chunks_ + kLanes * kCheckpoints - 1) / (kLanes * kCheckpoints) * kLanes) {}

  /// Returns the mass of the lane's other topics, and adds up its count of the own one.
  __device__ float scan(std::uint32_t& own_count) {
    float mass = 0;
    int chunk = Group<kLanes>::lane();
#pragma unroll
    for (int i = 0; i < kCheckpoints; ++i) {
#pragma unroll 1
      for (const int stop = min(chunks_, (i + 1) * segment_); chunk < stop; chunk += kLanes) {
        for_each_entry(chunk, [&](std::uint32_t k, std::uint32_t count) {
          own_count += k == own_topic_ ? count : 0;
          mass = add_mass(mass, k, count);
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
      for_each_entry(chunk, [&](std::uint32_t k, std::uint32_t count) {
        if (mass <= u && count != 0) topic = k;
        mass = add_mass(mass, k, count);
      });
    }
    return topic;
  }

 private:
  __device__ float add_mass(float mass, std::uint32_t k, std::uint32_t count) const {
    const float weight = phi_[k];
    return fmaf(k == own_topic_ ? 0.0F : weight, static_cast<float>(count), mass);
  }

  template <class Visit>
  __device__ void for_each_entry(int chunk, Visit visit) const {
    const uint4 loaded = __ldg(row_ + chunk);
    const std::uint32_t words[] = {loaded.x, loaded.y, loaded.z, loaded.w};
    const std::uint32_t mask = (1U << topic_bits_) - 1;
#pragma unroll
    for (const std::uint32_t word : words) {
      visit(word & mask, (kWide ? word : word & 0xFFFF) >> topic_bits_);
      if constexpr (!kWide) visit(word >> 16 & mask, word >> 16 >> topic_bits_);
    }
  }

  const uint4* row_;
  const float* phi_;
  int topic_bits_;
  std::uint32_t own_topic_;
  int chunks_, segment_;
  float checkpoint_[kCheckpoints];
};

template <int kLanes, bool kWide>
__device__ void draw_token(const Draws& d, std::uint32_t token, const std::int32_t* word_counts,
                           WordWeights word) {
  const auto group = Group<kLanes>::alone();
  const std::uint32_t own = d.shard.topics[token];
  RowScan<kLanes, kWide> row(d.shard.rows + d.shard.token_row[token], d.shard.format.topic_bits,
                             word.phi, own);
  const float alpha = __ldg(d.terms.alpha + own);
  const float own_phi =
      (__ldg(word_counts + own) - 1 + d.terms.beta) * __ldg(d.terms.scale_less_one + own);
  const float unit = unit_float(d.random(d.shard.first_token + token).word[0]);

  std::uint32_t own_count = 0;
  const float lane_mass = row.scan(own_count);
  const float lane_end = group.inclusive_sum(lane_mass);
  const float document_mass = group.from_last_lane(lane_end);
  const float own_prior = alpha * word.phi[own];
  const float prior_mass = word.prior_through[d.table.topics - 1] - own_prior;
  const float own_mass = (group.sum(own_count) - 1 + alpha) * own_phi;

  float u = unit * (document_mass + prior_mass + own_mass);
  if (group.first_lane(u < lane_end) != group.lane()) return;
  std::uint32_t topic = own;
  if (u < lane_end) {
    topic = row.pick(u - (lane_end - lane_mass));
  } else if (u -= document_mass; u < prior_mass) {
    if (u >= word.prior_through[own] - own_prior) u += own_prior;  // Steps over the own topic.
    topic = word.search_prior(u, d.table.topics, d.shard.format.topic_bits);
  }
  d.shard.drawn[token] = topic;
}

/// A block for each work item, and a group of kLanes lanes for each token. Nothing is shared that
/// anyone writes, so there are no races.
template <int kLanes, bool kWide, bool kSpills>
__global__ void __launch_bounds__(kMostThreads, kSpills ? kSpillingBlocks : 0) draw(Draws d) {
  float* const tables =
      kSpills ? d.spill + std::int64_t{blockIdx.x} * 2 * d.table.topics : dynamic_shared<float>();
  const WordWeights word{tables, tables + d.table.topics};
  for (std::int64_t i = blockIdx.x; i < d.item_count; i += gridDim.x) {
    const WorkItem item = d.items[i];
    word.fill(d.table[item.word], d.table.topics, d.terms);
    for (std::uint32_t token = item.begin + Group<kLanes>::in_block(); token < item.end;
         token += Group<kLanes>::per_block()) {
      draw_token<kLanes, kWide>(d, token, d.table[item.word], word);
    }
    if constexpr (!kSpills) return;
    __syncthreads();
  }
}

/// Enough lanes that each has a few chunks. On an H100, one lane was best for rows of up to about
/// 50 entries, and two for about 100.
template <bool kWide, bool kSpills>
auto kernel_for(double row_chunks) {
  if (row_chunks <= 8) return draw<1, kWide, kSpills>;
  return row_chunks <= 48 ? draw<2, kWide, kSpills> : draw<8, kWide, kSpills>;
}

}  // namespace

void draw_topics(Context& context, const Shard& shard, std::int32_t phase, WordTopicCounts table,
                 TopicTerms terms, Random random, Workspace<float>& spill) {
  constexpr std::size_t kStaticBytes = 1024;
  const Array<WorkItem>& items = shard.items[phase];
  Draws draws{shard.view(), items.data(), std::ssize(items), table, terms, random};
  // Large tables leave room for few blocks, so those must be large to keep the warps coming.
  Grid grid{draws.item_count,
            table.topics <= 2048   ? 128
            : table.topics <= 4096 ? 256
                                   : kMostThreads,
            2 * sizeof(float) * table.topics};
  const double chunks = shard.mean_row_entries / shard.format.entries_per_chunk();
  if (!shard.format.wide) return launch(kernel_for<false, false>(chunks), grid, draws);
  if (grid.shared_bytes + kStaticBytes <= context.card().shared_bytes) {
    return launch(kernel_for<true, false>(chunks), grid, draws);
  }
  grid.blocks =
      std::min(grid.blocks, std::int64_t{kSpillingBlocks} * context.card().multiprocessors);
  grid.shared_bytes = 0;
  draws.spill = spill.reserve(grid.blocks * 2 * table.topics);
  launch(kernel_for<true, true>(chunks), grid, draws);
}

}  // namespace topick::cuda
