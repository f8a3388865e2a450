#include "backend/gibbs.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "backend/count_tally.hpp"
#include "core/parallel.hpp"

namespace topick {
namespace {

std::vector<CountFrequency> frequencies(const CountTally& tally, bool by_topic) {
  std::vector<std::int64_t> small(by_topic ? tally.small.size() : tally.bins);
  for (std::size_t row = 0; row < tally.small.size(); row += tally.bins) {
    std::int64_t* const cells = &small[by_topic ? row : 0];
    for (std::int32_t count = 0; count < tally.bins; ++count)
      cells[count] += tally.small[row + count];
  }
  std::vector<std::pair<std::int32_t, std::int32_t>> large;
  large.reserve(tally.large.size());
  for (const auto [topic, count] : tally.large) large.emplace_back(by_topic ? topic : 0, count);
  std::ranges::sort(large);

  std::vector<CountFrequency> result;
  auto next = large.begin();
  for (std::int32_t topic = 0; topic < std::ssize(small) / tally.bins; ++topic) {
    for (std::int32_t count = 1; count < tally.bins; ++count) {
      const std::int64_t cells = small[std::int64_t{topic} * tally.bins + count];
      if (cells > 0) result.push_back({topic, count, cells});
    }
    while (next != large.end() && next->first == topic) {
      const auto run_end = std::upper_bound(next, large.end(), *next);
      result.push_back({topic, next->second, run_end - next});
      next = run_end;
    }
  }
  return result;
}

}  // namespace

std::vector<std::int64_t> token_offsets(SparseView bags) {
  std::vector<std::int64_t> offsets(bags.offsets.size());
  parallel_runs(bags.rows(), 1024, [&](std::int32_t first, std::int32_t last) {
    for (std::int32_t document = first; document < last; ++document) {
      for (const float count : bags.values_of(document)) {
        offsets[document + 1] += static_cast<std::int64_t>(count);
      }
    }
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

std::int32_t CountTally::bins_for(std::int32_t topics) {
  return std::clamp((1 << 17) / topics, 32, 1024);
}

void CountTally::add(const CountTally& other) {
  std::ranges::transform(small, other.small, small.begin(), std::plus());
  large.insert(large.end(), other.large.begin(), other.large.end());
}

GibbsStatistics summarize(const CountTally& documents, const CountTally& words) {
  GibbsStatistics result{frequencies(documents, true), frequencies(words, false),
                         std::vector<std::int64_t>(documents.small.size() / documents.bins)};
  for (const auto [topic, count, cells] : result.documents) {
    result.topic_tokens[topic] += count * cells;
  }
  return result;
}

}  // namespace topick
