// The host only streams each token's word and topic through pinned memory. The card sorts them, by
// a stable counting sort that needs no second copy of the tokens.
#include "topic/shard.cuh"

#include <algorithm>
#include <bit>
#include <numeric>

#include "common/row_order.hpp"
#include "common/warp.cuh"

namespace topick::cuda {
namespace {

constexpr int kThreads = 256;
constexpr std::int64_t kChunksPerLine = 128 / sizeof(Chunk);

/// A bucket is a phase and a word. Each band of documents has a cursor for each bucket.
struct Sort {
  const std::int32_t* band_begin;
  const std::uint32_t* token_word;  ///< in the documents' order
  std::uint32_t* cursors;
  std::uint32_t* bucket_begin;
  std::int32_t bands, words, phases;

  constexpr std::int64_t buckets() const { return std::int64_t{words} * phases; }
};

/// A block for each band, which takes its documents in turn, and a thread for each of a document's
/// words: no two meet on a cursor. Tokens are dealt to the phases in turn. A first run only counts.
__global__ void __launch_bounds__(kThreads) place_tokens(ShardView shard, Sort sort) {
  std::uint32_t* const cursors = sort.cursors + blockIdx.x * sort.buckets();
  for (int d = sort.band_begin[blockIdx.x]; d < sort.band_begin[blockIdx.x + 1]; ++d) {
    const std::uint32_t begin = shard.document_begin[d];
    const std::uint32_t end = shard.document_begin[d + 1];
    for (std::uint32_t first = begin + threadIdx.x; first < end; first += kThreads) {
      const std::uint32_t word = sort.token_word[first];
      if (first > begin && sort.token_word[first - 1] == word) continue;
      for (std::uint32_t i = first; i < end && sort.token_word[i] == word; ++i) {
        const std::int64_t bucket = std::int64_t{sort.words} * (i % sort.phases) + word;
        shard.document_token[i] = sort.bucket_begin[bucket] + cursors[bucket]++;
      }
    }
    __syncthreads();
  }
}

/// A thread for each bucket. It turns the bands' counts into cursors, and leaves their total where
/// the next bucket will begin.
__global__ void start_cursors(Sort sort) {
  const std::int64_t bucket = thread_in_grid();
  if (bucket >= sort.buckets()) return;
  std::uint32_t total = 0;
  for (int band = 0; band < sort.bands; ++band) {
    std::uint32_t& cursor = sort.cursors[band * sort.buckets() + bucket];
    const std::uint32_t count = cursor;
    cursor = total;
    total += count;
  }
  sort.bucket_begin[bucket + 1] = total;
}

/// A block for each document. Its topics wait in `drawn`, in the documents' order.
__global__ void scatter_tokens(ShardView shard) {
  const std::uint32_t end = shard.document_begin[blockIdx.x + 1];
  for (std::uint32_t i = shard.document_begin[blockIdx.x] + threadIdx.x; i < end; i += blockDim.x) {
    const std::uint32_t position = shard.document_token[i];
    shard.token_row[position] = shard.document_row[blockIdx.x];
    shard.topics[position] = shard.drawn[i];
  }
}

__global__ void gather_topics(ShardView shard, std::int64_t tokens) {
  if (const std::int64_t i = thread_in_grid(); i < tokens)
    shard.drawn[i] = shard.topics[shard.document_token[i]];
}

/// Calls `visit(document, skipped, count)` for the documents' parts in tokens [first, last).
template <class Visit>
void for_each_part(const Shard& shard, std::int64_t first, std::int64_t last, Visit visit) {
  for (auto d = std::ranges::upper_bound(shard.begin, first) - shard.begin.begin() - 1;
       first < last; first = shard.begin[++d]) {
    visit(shard.documents[d], first - shard.begin[d],
          std::min<std::int64_t>(last, shard.begin[d + 1]) - first);
  }
}

/// Leaves the words in `token_row` and the topics in `drawn`.
void upload_tokens(Context& context, const Shard& shard, SparseView bags,
                   std::span<const std::int64_t> first_token, std::span<const Topic> topics) {
  const auto write_words = [&](std::uint32_t* out, std::int64_t first, std::int64_t last) {
    for_each_part(shard, first, last, [&](std::int32_t d, std::int64_t skip, std::int64_t count) {
      for (std::int64_t entry = bags.offsets[d]; count > 0; ++entry) {
        const auto repeats = static_cast<std::int64_t>(bags.values[entry]);
        const std::int64_t taken = std::clamp<std::int64_t>(repeats - skip, 0, count);
        out = std::fill_n(out, taken, bags.indices[entry]);
        skip -= std::min(skip, repeats);
        count -= taken;
      }
    });
  };
  const auto write_topics = [&](Topic* out, std::int64_t first, std::int64_t last) {
    for_each_part(shard, first, last, [&](std::int32_t d, std::int64_t skip, std::int64_t count) {
      out = std::copy_n(&topics[first_token[d] + skip], count, out);
    });
  };
  upload_with(context, shard.token_row.data(), shard.begin.back(), write_words);
  upload_with(context, shard.drawn.data(), shard.begin.back(), write_topics);
}

/// Fills `document_token`, and returns where each bucket begins.
std::vector<std::uint32_t> sort_tokens(Context& context, const Shard& shard, std::int32_t words,
                                       std::int32_t phases) {
  constexpr std::int64_t kMostBands = 1024;
  constexpr std::int64_t kFewCursors = 1 << 24;
  const std::int64_t tokens = shard.begin.back();
  const std::int64_t buckets = std::int64_t{words} * phases;
  const std::int64_t most_bands = std::clamp<std::int64_t>(
      std::min(std::max(tokens / 2, kFewCursors) / buckets, std::ssize(shard.documents) / 16 + 1),
      1, kMostBands);
  // A block takes as long over a short document as over one that keeps its threads busy.
  const auto cost = [&](std::int32_t d) { return shard.begin[d + 1] - shard.begin[d] + kThreads; };
  const auto documents = static_cast<std::int32_t>(shard.documents.size());
  const std::int64_t band_cost = (tokens + std::int64_t{documents} * kThreads) / most_bands + 1;
  const Array<std::int32_t> band_begin(context, cut_by_cost(documents, band_cost, cost));
  const auto bands = static_cast<std::int32_t>(band_begin.size() - 1);
  const auto cursors = Array<std::uint32_t>::zeros(context, bands * buckets);
  auto bucket_begin = Array<std::uint32_t>::zeros(context, buckets + 1);
  const Sort sort{band_begin.data(),
                  shard.token_row.data(),
                  cursors.data(),
                  bucket_begin.data(),
                  bands,
                  words,
                  phases};

  launch(context, place_tokens, {bands, kThreads}, shard.view(), sort);
  launch(context, start_cursors, grid_for(buckets), sort);
  std::vector<std::uint32_t> offsets = bucket_begin.download();
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  bucket_begin.upload(offsets);
  launch(context, place_tokens, {bands, kThreads}, shard.view(), sort);
  return offsets;
}

/// Sizes never rise along a shard, so these keep each row within as few cache lines as can be.
std::int64_t row_chunks(RowFormat format, std::int32_t topics, std::int64_t tokens) {
  const std::int64_t entries = 1 + std::min(tokens, topics + tokens / format.max_count());
  const std::uint64_t chunks = ceil_div(entries, format.entries_per_chunk());
  return chunks < kChunksPerLine ? std::bit_ceil(chunks) : round_up(chunks, kChunksPerLine);
}

/// Items run in the order of their place among the documents, so that neighbours share rows in L2.
std::vector<WorkItem> work_items(std::span<const std::uint32_t> word_begin, std::uint32_t most) {
  std::vector<std::pair<float, WorkItem>> placed;
  for (std::int32_t word = 0; word + 1 < std::ssize(word_begin); ++word) {
    const std::uint32_t first = word_begin[word];
    const std::uint32_t last = word_begin[word + 1];
    for (std::uint32_t begin = first; begin < last; begin += most) {
      const std::uint32_t end = std::min(last, begin + most);
      placed.emplace_back((begin - first + 0.5F * (end - begin)) / (last - first),
                          WorkItem{word, begin, end});
    }
  }
  std::ranges::stable_sort(placed, {}, &std::pair<float, WorkItem>::first);
  std::vector<WorkItem> items(placed.size());
  std::ranges::transform(placed, items.begin(), &std::pair<float, WorkItem>::second);
  return items;
}

void lay_out(Context& context, SparseView bags, std::span<const std::int64_t> first_token,
             const GibbsSetup& setup, Shard& shard) {
  std::vector<std::uint32_t> row{0};
  double entries = 0;
  for (std::size_t d = 0; d < shard.documents.size(); ++d) {
    const std::int64_t length = shard.begin[d + 1] - shard.begin[d];
    row.push_back(row.back() + row_chunks(shard.format, setup.topics, length));
    entries += length * std::min(0.3 * length, 0.4 * setup.topics);
  }
  const std::size_t tokens = shard.begin.back();
  shard.mean_row_entries = entries / tokens;
  shard.document_begin = {context, shard.begin};
  shard.document_row = {context, row};
  shard.document_token = {context, tokens};
  shard.token_row = {context, tokens};
  shard.drawn = {context, tokens};
  upload_tokens(context, shard, bags, first_token, setup.start);
  const std::vector<std::uint32_t> buckets =
      sort_tokens(context, shard, bags.columns, setup.rounds);

  // Only now, in the room that the cursors have left.
  shard.topics = {context, tokens};
  shard.rows = {context, row.back()};
  launch(context, scatter_tokens, {std::ssize(shard.documents), 2 * kWarp}, shard.view());
  for (std::int64_t phase = 0; phase < setup.rounds; ++phase) {
    const auto word_begin = std::span(buckets).subspan(phase * bags.columns, bags.columns + 1);
    shard.items.emplace_back(context, work_items(word_begin, context.shapes().item_tokens));
  }
}

}  // namespace

ShardView Shard::view() const {
  return {format,
          first_token,
          document_begin.data(),
          document_row.data(),
          document_token.data(),
          token_row.data(),
          rows.data(),
          topics.data(),
          drawn.data()};
}

std::vector<Shard> make_shards(Context& context, SparseView bags,
                               std::span<const std::int64_t> first_token, const GibbsSetup& setup) {
  std::vector<Shard> shards;
  std::uint64_t tokens = 0;
  for (const std::int32_t document : longest_first(first_token)) {
    const std::int64_t length = first_token[document + 1] - first_token[document];
    if (length == 0) break;
    const RowFormat format = RowFormat::of(setup.topics, length);
    if (shards.empty() || format.wide != shards.back().format.wide ||
        shards.back().begin.back() + length > context.shapes().shard_tokens) {
      shards.push_back({format, tokens});
    }
    shards.back().documents.push_back(document);
    shards.back().begin.push_back(shards.back().begin.back() + length);
    tokens += length;
  }
  for (Shard& shard : shards) lay_out(context, bags, first_token, setup, shard);
  return shards;
}

void download_topics(Context& context, const Shard& shard,
                     std::span<const std::int64_t> first_token, std::span<Topic> topics) {
  const std::int64_t tokens = shard.begin.back();
  launch(context, gather_topics, grid_for(tokens), shard.view(), tokens);
  const auto read = [&](const Topic* in, std::int64_t first, std::int64_t last) {
    for_each_part(shard, first, last, [&](std::int32_t d, std::int64_t skip, std::int64_t count) {
      std::copy_n(in, count, &topics[first_token[d] + skip]);
      in += count;
    });
  };
  download_with(context, shard.drawn.data(), tokens, read);
}

}  // namespace topick::cuda
