#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/parallel.hpp"
#include "eval/chance.hpp"
#include "eval/quality.hpp"
#include "topick/error.hpp"
#include "topick/infer.hpp"
#include "topick/topics.hpp"

namespace topick {
namespace {

constexpr std::int32_t kTopWords = 10;
constexpr std::int64_t kBatchProportions = 1 << 22;
constexpr std::int64_t kMostBatchDocuments = 8192;

struct Halves {
  SparseRows seen, hidden;
};

/// Deals each document's tokens into random halves, by selection sampling.
Halves halves_of(SparseView bags, std::int32_t first, std::int32_t last) {
  Halves halves{{bags.columns}, {bags.columns}};
  for (std::int32_t document = first; document < last; ++document) {
    const Random random{0, Stream::kEvaluation, static_cast<std::uint32_t>(document)};
    const std::span<const float> counts = bags.values_of(document);
    auto left = static_cast<std::int64_t>(std::accumulate(counts.begin(), counts.end(), 0.0));
    std::uint64_t to_see = left / 2;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      std::int32_t seen = 0;
      for (auto token = static_cast<std::int32_t>(counts[i]); token > 0; --token, --left) {
        if (draw_below(left, random(left)) >= to_see) continue;
        ++seen;
        --to_see;
      }
      const std::int32_t word = bags.indices_of(document)[i];
      if (seen > 0) halves.seen.add(word, seen);
      if (seen < counts[i]) halves.hidden.add(word, counts[i] - seen);
    }
    halves.seen.end_row();
    halves.hidden.end_row();
  }
  return halves;
}

using SharedCounts = std::array<std::array<std::int32_t, kTopWords>, kTopWords>;

/// At [i][j], for j < i, how many documents hold both words. `held` has a bit for each word of each
/// document, and is left clear.
SharedCounts count_shared(SparseView holders, std::span<const Weighted> words,
                          std::span<std::uint16_t> held) {
  SharedCounts shared{};
  for (std::size_t i = 0; i < words.size(); ++i) {
    for (const std::int32_t document : holders.indices_of(words[i].index)) {
      for (unsigned earlier = held[document]; earlier != 0; earlier &= earlier - 1)
        ++shared[i][std::countr_zero(earlier)];
      held[document] |= 1U << i;
    }
  }
  for (const Weighted word : words) {
    for (const std::int32_t document : holders.indices_of(word.index)) held[document] = 0;
  }
  return shared;
}

/// Lau et al. 2014, from the shares of documents that hold each word and both.
double npmi(double one, double other, double both) {
  if (both == 0) return -1;
  return both == 1 ? 1 : std::log(both / (one * other)) / -std::log(both);
}

}  // namespace

void measure_perplexity(const Model& model, SparseView bags, const Device& device,
                        Evaluation& result) {
  if (bags.entries() == 0) throw InputError("the test documents have no word that the model knows");
  const Topics topics(model);
  const std::int32_t batch =
      std::min(kMostBatchDocuments, ceil_div(kBatchProportions, topics.count()));
  std::vector<double> losses(bags.rows()), tokens(bags.rows());
  for (std::int32_t first = 0, last = 0; first < bags.rows(); first = last) {
    last = first + std::min(batch, bags.rows() - first);
    const Halves halves = halves_of(bags, first, last);
    const Matrix proportions = infer(model, halves.seen, device);
    parallel_for(last - first, [&, hidden = halves.hidden.view()](std::int32_t row) {
      const std::span<const float> counts = hidden.values_of(row);
      const std::vector<double> probabilities =
          topics.probabilities_in(proportions[row], hidden.indices_of(row));
      for (std::size_t i = 0; i < counts.size(); ++i) {
        losses[first + row] -=
            counts[i] *
            std::log(std::max<double>(probabilities[i], std::numeric_limits<float>::min()));
        tokens[first + row] += counts[i];
      }
    });
  }
  using enum Scope;
  result.measures.push_back(
      ratio_of(kDocuments, "perplexity", losses, tokens, Finish::kExpOfError));
  result.counts.push_back({kDocuments, "documents", bags.rows()});
  result.counts.push_back({kDocuments, "without_known_words", std::ranges::count(tokens, 0)});
  result.counts.push_back({kDocuments, "predicted_tokens",
                           std::llround(std::accumulate(tokens.begin(), tokens.end(), 0.0))});
}

void measure_coherence(const Model& model, SparseView reference, Evaluation& result) {
  std::vector<std::vector<Weighted>> topics = Topics(model).top_words(kTopWords);
  std::erase_if(topics, [](const auto& words) { return words.size() < 2; });
  if (topics.empty()) return;

  const SparseRows holders = transposed(reference);
  const double documents = reference.rows();
  std::vector<double> npmis(topics.size()), umasses(topics.size());
  parallel_for(
      std::ssize(topics), [&] { return std::vector<std::uint16_t>(reference.rows()); },
      [&](std::span<std::uint16_t> held, std::int64_t topic) {
        const std::vector<Weighted>& words = topics[topic];
        const SharedCounts shared = count_shared(holders, words, held);
        for (std::size_t i = 1; i < words.size(); ++i) {
          for (std::size_t j = 0; j < i; ++j) {
            const auto lower = holders.view().indices_of(words[i].index);
            const auto higher = holders.view().indices_of(words[j].index);
            const double both = shared[i][j];
            npmis[topic] +=
                npmi(lower.size() / documents, higher.size() / documents, both / documents);
            if (!higher.empty())
              umasses[topic] += std::log((both + 1) / higher.size());  // Mimno 2011
          }
        }
        npmis[topic] /= 0.5 * words.size() * (words.size() - 1);
      });
  const std::vector<double> ones(topics.size(), 1);
  result.measures.push_back(ratio_of(Scope::kTopics, "npmi", npmis, ones));
  result.measures.push_back(ratio_of(Scope::kTopics, "umass", umasses, ones));
  result.counts.push_back({Scope::kTopics, "reference_documents", reference.rows()});
}

}  // namespace topick
