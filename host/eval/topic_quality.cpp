#include <algorithm>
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
constexpr std::int32_t kBatchDocuments = 8192;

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

double count_shared(std::span<const std::int32_t> some, std::span<const std::int32_t> others) {
  double shared = 0;
  for (auto other = others.begin(); const std::int32_t element : some) {
    while (other != others.end() && *other < element) ++other;
    shared += other != others.end() && *other == element;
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
  const Matrix by_word = Topics(model).probabilities_by_word();
  std::vector<double> losses(bags.rows()), tokens(bags.rows());
  for (std::int32_t first = 0, last = 0; first < bags.rows(); first = last) {
    last = first + std::min(kBatchDocuments, bags.rows() - first);
    const Halves halves = halves_of(bags, first, last);
    const Matrix proportions = infer(model, halves.seen, device);
    parallel_for(last - first, [&, hidden = halves.hidden.view()](std::int32_t row) {
      const std::span<const float> topics = proportions[row];
      for (std::int64_t i = hidden.offsets[row]; i < hidden.offsets[row + 1]; ++i) {
        const double probability = std::inner_product(topics.begin(), topics.end(),
                                                      by_word[hidden.indices[i]].begin(), 0.0);
        losses[first + row] -=
            hidden.values[i] *
            std::log(std::max<double>(probability, std::numeric_limits<float>::min()));
        tokens[first + row] += hidden.values[i];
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
  parallel_for(std::ssize(topics), [&](std::int64_t topic) {
    const std::vector<Weighted>& words = topics[topic];
    for (std::size_t i = 1; i < words.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        const auto lower = holders.view().indices_of(words[i].index);
        const auto higher = holders.view().indices_of(words[j].index);
        const double both = count_shared(lower, higher);
        npmis[topic] += npmi(lower.size() / documents, higher.size() / documents, both / documents);
        if (!higher.empty()) umasses[topic] += std::log((both + 1) / higher.size());  // Mimno 2011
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
