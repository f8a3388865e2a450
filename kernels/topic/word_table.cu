// Counts are integers, so the order in which atomic additions land cannot show.
#include "topic/word_table.cuh"

#include <algorithm>
#include <numeric>

namespace topick::cuda {
namespace {

constexpr int kThreads = 128;
constexpr int kMostSharedTopics = 4096;

/// A block for each work item. Where it has many tokens for its topics it first sums their changes
/// in shared memory, which spares the word's row most of the atomics.
__global__ void __launch_bounds__(kThreads)
    move_tokens(ShardView shard, const WorkItem* items, WordTopicCounts table, bool counted) {
  const WorkItem item = items[blockIdx.x];
  std::int32_t* const row = table[item.word];
  const auto move_all = [&](std::int32_t* counts) {
    for (std::uint32_t token = item.begin + threadIdx.x; token < item.end; token += kThreads) {
      const Topic from = shard.topics[token];
      const Topic to = counted ? shard.drawn[token] : from;
      if (counted && from == to) continue;
      if (counted) atomicAdd(&counts[from], -1);
      atomicAdd(&counts[to], 1);
      shard.topics[token] = to;
    }
  };
  if (table.topics > kMostSharedTopics || 4 * (item.end - item.begin) < table.topics)
    return move_all(row);

  auto* const changes = dynamic_shared<std::int32_t>();
  for (int k = threadIdx.x; k < table.topics; k += kThreads) changes[k] = 0;
  __syncthreads();
  move_all(changes);
  __syncthreads();
  for (int k = threadIdx.x; k < table.topics; k += kThreads) {
    if (changes[k] != 0) atomicAdd(&row[k], changes[k]);
  }
}

/// A thread for each topic in each of `bands` interleaved bands of words. It adds to the tally
/// if there is one, and else to the totals.
__global__ void sum_bands(WordTopicCounts table, int bands, unsigned long long* totals,
                          TallyView tally) {
  const std::int64_t thread = thread_in_grid();
  if (thread >= std::int64_t{bands} * table.topics) return;
  const int k = thread % table.topics;
  unsigned long long sum = 0;
#pragma unroll 4
  for (std::int64_t word = thread / table.topics; word < table.words; word += bands) {
    const std::int32_t count = __ldg(table[word] + k);
    sum += count;
    if (tally.bins > 0 && count > 0) tally.add(k, count);
  }
  if (tally.bins == 0) atomicAdd(&totals[k], sum);
}

/// A thread for each topic. It leaves the totals at zero for the next sum.
__global__ void scale_topics(WordTopicCounts table, const float* priors, unsigned long long* totals,
                             float* scale, OwnTerms* own) {
  const std::int64_t k = thread_in_grid();
  if (k >= table.topics) return;
  const float beta_sum = priors[table.topics] * table.words;
  const auto total = static_cast<std::int64_t>(totals[k]);
  scale[k] = 1 / (total + beta_sum);
  own[k] = {priors[k], total - 1 + beta_sum};
  totals[k] = 0;
}

/// A warp for each word. Without `topics` it only counts the word's entries, into `offsets`.
__global__ void list_counts(WordTopicCounts table, std::int64_t* offsets, std::int32_t* topics,
                            float* counts) {
  const std::int64_t word = thread_in_grid() / kWarp;
  if (word >= table.words) return;
  std::int64_t end = topics != nullptr ? offsets[word] : 0;
  for (int base = 0; base < table.topics; base += kWarp) {
    const int k = base + Warp::lane();
    const std::int32_t count = k < table.topics ? table[word][k] : 0;
    const unsigned present = __ballot_sync(kWholeWarp, count > 0);
    if (topics != nullptr && count > 0) {
      const std::int64_t place = end + __popc(present & ((1U << Warp::lane()) - 1));
      topics[place] = k;
      counts[place] = count;
    }
    end += __popc(present);
  }
  if (topics == nullptr && Warp::lane() == 0) offsets[word + 1] = end;
}

}  // namespace

WordTable::WordTable(Context& context, std::int32_t words, std::int32_t topics)
    : context_(context),
      words_(words),
      topics_(topics),
      counts_(Array<std::int32_t>::zeros(context, static_cast<std::size_t>(words) * topics)),
      totals_(Array<unsigned long long>::zeros(context, topics)),
      priors_(context, topics + 1),
      scale_(context, topics),
      own_(context, topics) {}

void WordTable::set_priors(std::span<const float> alpha, float beta) {
  std::vector<float> priors(alpha.begin(), alpha.end());
  priors.push_back(beta);
  priors_.upload(priors);
}

void WordTable::move(const Shard& shard, std::int32_t phase, bool counted) {
  const Array<WorkItem>& items = shard.items[phase];
  const Grid grid{std::ssize(items), kThreads,
                  topics_ <= kMostSharedTopics ? sizeof(std::int32_t) * topics_ : 0};
  launch(context_, move_tokens, grid, shard.view(), items.data(), view(), counted);
}

void WordTable::sum_columns(TallyView tally) {
  // Enough threads to fill the card, and few enough that their atomics do not queue.
  const int bands =
      std::min({words_, 1024, std::max(1, 4096 * context_.card().multiprocessors / topics_)});
  launch(context_, sum_bands, grid_for(std::int64_t{bands} * topics_), view(), bands,
         totals_.data(), tally);
}

PhaseTerms WordTable::current_terms(const std::uint32_t* sweep, std::uint64_t seed) {
  sum_columns({});
  launch(context_, scale_topics, grid_for(topics_), view(), priors_.data(), totals_.data(),
         scale_.data(), own_.data());
  return {priors_.data(), priors_.data() + topics_, scale_.data(), own_.data(), sweep, seed};
}

void WordTable::tally(TallyView tally) { sum_columns(tally); }

void WordTable::download(SparseRows& counts) {
  const Grid grid = grid_for(std::int64_t{words_} * kWarp);
  auto offsets = Array<std::int64_t>::zeros(context_, words_ + std::size_t{1});
  launch(context_, list_counts, grid, view(), offsets.data(), nullptr, nullptr);
  counts.columns = topics_;
  counts.offsets = offsets.download();
  std::partial_sum(counts.offsets.begin(), counts.offsets.end(), counts.offsets.begin());
  offsets.upload(counts.offsets);

  const std::int64_t entries = counts.offsets.back();
  const Array<std::int32_t> topics(context_, entries);
  const Array<float> values(context_, entries);
  if (entries > 0)
    launch(context_, list_counts, grid, view(), offsets.data(), topics.data(), values.data());
  cuda::download(context_, topics.data(), entries, counts.indices);
  cuda::download(context_, values.data(), entries, counts.values);
}

}  // namespace topick::cuda
