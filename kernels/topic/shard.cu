// The host only streams each token's word and topic through pinned memory. The card sorts them.
#include "topic/shard.cuh"

#include <algorithm>
#include <bit>

#include "common/counting_sort.cuh"
#include "common/row_order.hpp"

namespace topick::cuda {
namespace {

constexpr std::int64_t kChunksPerLine = 128 / sizeof(Chunk);

struct NotePosition {
  __device__ void operator()(int /*document*/, std::uint32_t token, std::uint32_t position) const {
    document_token[token] = position;
  }

  std::uint32_t* document_token;
};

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
  // Tokens are dealt to the phases in turn.
  const SortKeys words{shard.document_begin.data(), shard.token_row.data(), bags.columns,
                       setup.rounds};
  const std::vector<std::uint32_t> buckets =
      counting_sort(context, words, shard.begin, NotePosition{shard.document_token.data()});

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
