#include "topic/shard.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/counting_sort.hpp"

namespace topick::cuda {
namespace {

constexpr std::int64_t kChunksPerLine = 128 / sizeof(Chunk);

/// Sizes never rise along a shard, so these keep each row within as few cache lines as can be.
std::int64_t row_chunks(RowFormat format, std::int32_t topics, std::int64_t tokens) {
  const std::int64_t entries = 1 + std::min(tokens, topics + tokens / format.max_count());
  const std::uint64_t chunks = ceil_div(entries, format.entries_per_chunk());
  return chunks < kChunksPerLine ? std::bit_ceil(chunks) : round_up(chunks, kChunksPerLine);
}

/// Items run in the order of their place among the documents, so that neighbours share rows in L2.
std::vector<WorkItem> work_items(std::span<const std::int64_t> word_begin) {
  std::vector<std::pair<float, WorkItem>> placed;
  for (std::int32_t word = 0; word + 1 < std::ssize(word_begin); ++word) {
    const std::uint32_t first = word_begin[word];
    const std::uint32_t last = word_begin[word + 1];
    for (std::uint32_t begin = first; begin < last; begin += WorkItem::kMostTokens) {
      const std::uint32_t end = std::min(last, begin + WorkItem::kMostTokens);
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
  std::vector<std::int64_t> begin{0};
  std::vector<std::uint32_t> row{0};
  double entries = 0;
  for (const std::int32_t document : shard.documents) {
    const std::int64_t tokens = first_token[document + 1] - first_token[document];
    begin.push_back(begin.back() + tokens);
    row.push_back(row.back() + row_chunks(shard.format, setup.topics, tokens));
    entries += tokens * std::min(0.3 * tokens, 0.4 * setup.topics);
  }
  shard.mean_row_entries = entries / begin.back();

  // Calls `visit(token, bucket)`. A document's tokens are dealt to the phases in turn.
  const auto deal = [&](std::int32_t d, auto visit) {
    std::int64_t token = begin[d];
    std::int64_t phase = token % setup.rounds;
    for_each_token(bags, shard.documents[d], [&](std::int32_t word) {
      visit(token++, phase * bags.columns + word);
      phase = phase + 1 == setup.rounds ? 0 : phase + 1;
    });
  };
  CountingSort sort(begin, std::int64_t{setup.rounds} * bags.columns,
                    [&](std::int32_t d, auto take) {
                      deal(d, [&](std::int64_t /*token*/, std::int64_t bucket) { take(bucket); });
                    });
  std::vector<std::uint32_t> document_token(begin.back());
  std::vector<std::uint32_t> token_row(begin.back());
  std::vector<Topic> topics(begin.back());
  sort.place([&](std::int32_t d, auto take) {
    const Topic* start = &setup.start[first_token[shard.documents[d]]];
    deal(d, [&](std::int64_t token, std::int64_t bucket) {
      const std::uint32_t position = document_token[token] = take(bucket);
      token_row[position] = row[d];
      topics[position] = *start++;
    });
  });

  for (std::int64_t phase = 0; phase < setup.rounds; ++phase) {
    shard.items.emplace_back(
        context,
        work_items(std::span(sort.offsets()).subspan(phase * bags.columns, bags.columns + 1)));
  }
  shard.document_begin = {context, std::vector<std::uint32_t>(begin.begin(), begin.end())};
  shard.document_token = {context, document_token};
  shard.document_row = {context, row};
  shard.token_row = {context, token_row};
  shard.rows = {context, row.back()};
  shard.topics = {context, topics};
  shard.drawn = {context, topics};
}

}  // namespace

// Narrow entries halve the traffic, but only while few counts need more than one of them.
RowFormat RowFormat::of(std::int32_t topics, std::int64_t document_tokens) {
  constexpr std::int32_t kMostNarrowTopics = 4096;
  constexpr std::int64_t kMostNarrowTokens = 1 << 14;
  return {std::max<int>(1, std::bit_width(topics - 1U)),
          topics > kMostNarrowTopics || document_tokens > kMostNarrowTokens};
}

ShardView Shard::view() const {
  return {format,
          static_cast<std::int32_t>(documents.size()),
          first_token,
          document_begin.data(),
          document_token.data(),
          document_row.data(),
          token_row.data(),
          rows.data(),
          topics.data(),
          drawn.data()};
}

std::vector<Shard> make_shards(Context& context, SparseView bags,
                               std::span<const std::int64_t> first_token, const GibbsSetup& setup,
                               std::int64_t most_tokens) {
  const auto length = [&](std::int32_t document) {
    return first_token[document + 1] - first_token[document];
  };
  std::vector<std::int32_t> order(bags.rows());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::int32_t document) { return length(document) == 0; });
  std::ranges::stable_sort(order, std::greater(), length);

  std::vector<Shard> shards;
  std::uint64_t tokens = 0;
  for (const std::int32_t document : order) {
    const RowFormat format = RowFormat::of(setup.topics, length(document));
    if (shards.empty() || format.wide != shards.back().format.wide ||
        tokens + length(document) > shards.back().first_token + most_tokens) {
      shards.push_back({format, tokens});
    }
    shards.back().documents.push_back(document);
    tokens += length(document);
  }
  for (Shard& shard : shards) lay_out(context, bags, first_token, setup, shard);
  return shards;
}

}  // namespace topick::cuda
