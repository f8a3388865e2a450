// Counts are integers, so the order in which atomic additions land cannot show.
#include "topic/word_table.cuh"

#include <algorithm>
#include <numeric>

namespace topick::cuda {
namespace {

constexpr int kThreads = 128;

/// A block for each work item. Where tokens outnumber topics it first sums their changes in shared
/// memory, which spares the word's row most of the atomics.
__global__ void __launch_bounds__(kThreads)
    move_tokens(ShardView shard, const WorkItem* items, WordTopicCounts table, bool counted) {
  __shared__ std::int32_t changes[WorkItem::kMostTokens];
  const WorkItem item = items[blockIdx.x];
  std::int32_t* const row = table[item.word];
  const auto move_all = [&](std::int32_t* counts) {
#pragma unroll 4
    for (std::uint32_t token = item.begin + threadIdx.x; token < item.end; token += kThreads) {
      const Topic from = shard.topics[token];
      const Topic to = shard.drawn[token];
      if (counted && from == to) continue;
      if (counted) atomicAdd(&counts[from], -1);
      atomicAdd(&counts[to], 1);
      shard.topics[token] = to;
    }
  };
  if (item.end - item.begin < table.topics) return move_all(row);

  for (int k = threadIdx.x; k < table.topics; k += kThreads) changes[k] = 0;
  __syncthreads();
  move_all(changes);
  __syncthreads();
  for (int k = threadIdx.x; k < table.topics; k += kThreads) {
    if (changes[k] != 0) atomicAdd(&row[k], changes[k]);
  }
}

/// A thread for each topic in each of `bands` interleaved bands of words.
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
  atomicAdd(&totals[k], sum);
}

__global__ void scale_topics(const unsigned long long* totals, std::int32_t topics, float beta_sum,
                             float* scale, float* scale_less_one) {
  const std::int64_t k = thread_in_grid();
  if (k >= topics) return;
  scale[k] = 1 / (totals[k] + beta_sum);
  scale_less_one[k] = totals[k] > 0 ? 1 / (totals[k] - 1 + beta_sum) : 0;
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
      totals_(context, topics),
      alpha_(context, topics),
      scale_(context, topics),
      scale_less_one_(context, topics) {}

void WordTable::set_priors(std::span<const float> alpha, float beta) {
  alpha_.upload(alpha);
  beta_ = beta;
}

void WordTable::add(const Shard& shard, std::int32_t phase) {
  const Array<WorkItem>& items = shard.items[phase];
  launch(move_tokens, {std::ssize(items), kThreads}, shard.view(), items.data(), view(), false);
}

void WordTable::commit(const Shard& shard, std::int32_t phase) {
  const Array<WorkItem>& items = shard.items[phase];
  launch(move_tokens, {std::ssize(items), kThreads}, shard.view(), items.data(), view(), true);
}

void WordTable::sum_columns(TallyView tally) {
  // Enough threads to fill the card, and few enough that their atomics do not queue.
  const int bands =
      std::min({words_, 1024, std::max(1, 4096 * context_.card().multiprocessors / topics_)});
  totals_.clear();
  launch(sum_bands, grid_for(std::int64_t{bands} * topics_), view(), bands, totals_.data(), tally);
}

TopicTerms WordTable::current_terms() {
  sum_columns({});
  launch(scale_topics, grid_for(topics_), totals_.data(), topics_, beta_ * words_, scale_.data(),
         scale_less_one_.data());
  return {alpha_.data(), scale_.data(), scale_less_one_.data(), beta_};
}

void WordTable::tally(TallyView tally) { sum_columns(tally); }

SparseRows WordTable::download() {
  const Grid grid = grid_for(std::int64_t{words_} * kWarp);
  auto offsets = Array<std::int64_t>::zeros(context_, words_ + std::size_t{1});
  launch(list_counts, grid, view(), offsets.data(), nullptr, nullptr);
  SparseRows result{topics_, offsets.download()};
  std::partial_sum(result.offsets.begin(), result.offsets.end(), result.offsets.begin());
  offsets.upload(result.offsets);

  const Array<std::int32_t> topics(context_, result.offsets.back());
  const Array<float> counts(context_, result.offsets.back());
  if (topics.data() != nullptr)
    launch(list_counts, grid, view(), offsets.data(), topics.data(), counts.data());
  result.indices = topics.download();
  result.values = counts.download();
  return result;
}

}  // namespace topick::cuda
