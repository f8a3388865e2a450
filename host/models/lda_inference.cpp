// With phi_kw = (m_wk + beta) scale_k fixed, a token's conditional is (m_wk + beta) weight_k, where
// weight_k = (n_dk + alpha_k) scale_k. The part with m_wk needs only the word's own topics.
#include "models/lda_inference.hpp"

#include <algorithm>
#include <numeric>

#include "backend/gibbs.hpp"
#include "core/parallel.hpp"
#include "core/philox.hpp"
#include "core/tensor_names.hpp"
#include "topick/error.hpp"
#include "topick/topics.hpp"

namespace topick {
namespace {

// A short document has more modes to visit for its length, and its sweeps are cheap.
constexpr std::int64_t kDrawsForADocument = 10'000;
constexpr std::int64_t kLeastSweeps = 40;
constexpr std::int64_t kMostSweeps = 400;

struct FixedTopics {
  explicit FixedTopics(const Model& model)
      : alpha(Topics(model).alpha()),
        word_topics(model.sparse(tensor::kWordTopicCounts)),
        beta(model.vector(tensor::kBeta)[0]),
        seed(model.options().integer("seed")) {
    for (const float tokens : model.vector(tensor::kTopicTokens)) {
      scale.push_back(1 / (tokens + static_cast<double>(beta) * word_topics.rows()));
    }
  }

  std::span<const float> alpha;
  SparseView word_topics;
  float beta;
  std::uint64_t seed;
  std::vector<float> scale;
};

class DocumentChain {
 public:
  explicit DocumentChain(const FixedTopics& fixed)
      : fixed_(fixed),
        counts_(topics()),
        weights_(topics()),
        running_(topics()),
        visits_(topics()) {}

  void infer(SparseView bags, std::int32_t document, std::span<float> proportions) {
    words_.clear();
    for_each_token(bags, document, [&](std::int32_t word) {
      if (words_.size() == kMaxDocumentTokens)
        throw InputError("a document has too many tokens: split it");
      words_.push_back(word);
    });
    const std::int64_t length = std::ssize(words_);
    topics_.resize(length);
    std::ranges::fill(counts_, 0);
    std::ranges::fill(visits_, 0);
    weight_sum_ = 0;
    for (std::size_t k = 0; k < topics(); ++k) weight_sum_ += weights_[k] = weight_of(k);

    const std::int64_t sweeps =
        std::clamp(kDrawsForADocument / (length + 1), kLeastSweeps, kMostSweeps);
    const std::int64_t burn_in = sweeps / 4;
    for (std::uint32_t sweep = 0; sweep < sweeps; ++sweep) {
      Random{fixed_.seed, Stream::kInference, sweep}.for_each(
          0, length, [&](std::int64_t i, std::uint32_t word) {
            if (sweep > 0) change_count(topics_[i], -1);
            topics_[i] = draw(words_[i], unit_float(word));
            change_count(topics_[i], 1);
            visits_[topics_[i]] += sweep >= burn_in ? 1 : 0;
          });
    }

    const double total = length + std::accumulate(fixed_.alpha.begin(), fixed_.alpha.end(), 0.0);
    for (std::size_t k = 0; k < topics(); ++k) {
      proportions[k] =
          (static_cast<double>(visits_[k]) / (sweeps - burn_in) + fixed_.alpha[k]) / total;
    }
  }

 private:
  std::size_t topics() const { return fixed_.alpha.size(); }
  float weight_of(std::size_t k) const { return (counts_[k] + fixed_.alpha[k]) * fixed_.scale[k]; }

  void change_count(Topic k, std::int32_t change) {
    counts_[k] += change;
    weight_sum_ -= weights_[k];
    weight_sum_ += weights_[k] = weight_of(k);
  }

  Topic draw(std::int32_t word, float unit) {
    const auto listed = fixed_.word_topics.indices_of(word);
    const auto counts = fixed_.word_topics.values_of(word);
    float mass = 0;
    for (std::size_t i = 0; i < listed.size(); ++i)
      running_[i] = mass += counts[i] * weights_[listed[i]];
    const float u = unit * (mass + fixed_.beta * static_cast<float>(weight_sum_));
    if (u < mass) {
      return listed[std::count_if(running_.data(), running_.data() + listed.size(),
                                  [u](float sum) { return sum <= u; })];
    }
    float rest = (u - mass) / fixed_.beta;
    Topic k = 0;
    while (k + 1U < topics() && (rest -= weights_[k]) >= 0) ++k;
    return k;
  }

  const FixedTopics& fixed_;
  std::vector<std::int32_t> words_, counts_;
  std::vector<Topic> topics_;
  std::vector<float> weights_, running_;
  std::vector<std::int64_t> visits_;
  double weight_sum_ = 0;
};

}  // namespace

Matrix infer_by_gibbs(const Model& model, SparseView bags) {
  const FixedTopics fixed(model);
  Matrix proportions(bags.rows(), std::ssize(fixed.alpha));
  parallel_for(
      bags.rows(), [&] { return DocumentChain(fixed); },
      [&](DocumentChain& chain, std::int32_t row) { chain.infer(bags, row, proportions[row]); });
  return proportions;
}

}  // namespace topick
