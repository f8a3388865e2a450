#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "topick/sparse.hpp"

namespace topick {

using Topic = std::uint16_t;
inline constexpr std::int32_t kMaxTopics = 16'384;
inline constexpr std::int64_t kMaxDocumentTokens = std::int64_t{1} << 28;

struct GibbsSetup {
  std::int32_t topics;
  /// Tokens are dealt into this many groups, which move one after another. More rounds bring the
  /// chain nearer to sequential Gibbs sampling, and cost more recounting.
  std::int32_t rounds;
  std::uint64_t seed;
  /// A topic for each token in corpus order: by document, then word, then repeat.
  std::span<const Topic> start;
};

struct GibbsSums;  // in count_sums.hpp

/// How many cells of a table of counts hold a given count above zero.
struct CountFrequency {
  std::int32_t topic;
  std::int32_t count;
  std::int64_t cells;

  bool operator==(const CountFrequency&) const = default;
};

/// All that the likelihood and the priors depend on. Lists are sorted by topic, then count.
struct GibbsStatistics {
  std::vector<CountFrequency> documents;
  std::vector<CountFrequency> words;  ///< of all topics together, as topic 0
  std::vector<std::int64_t> topic_tokens;
};

/// LDA's collapsed conditional (Griffiths and Steyvers 2004), drawn for many tokens at once:
///   p(k) ~ (n_dk + alpha_k) (n_wk + beta) / (n_k + V beta).
/// Each token belongs to one phase. A phase's tokens all read the counts as they were when it
/// began, each with its own count excluded. A new sampler that starts from another's assignments
/// goes on exactly as that one would.
class GibbsSampler {
 public:
  virtual ~GibbsSampler() = default;

  virtual void set_priors(std::span<const float> alpha, float beta) = 0;

  virtual std::int32_t phases() const = 0;
  virtual void sample(std::uint32_t sweep, std::int32_t phase) = 0;
  void sweep(std::uint32_t number) {
    for (std::int32_t phase = 0; phase < phases(); ++phase) sample(number, phase);
  }

  /// In corpus order.
  virtual std::vector<Topic> assignments() = 0;
  virtual GibbsStatistics statistics() = 0;

  /// Adds the present counts to the sums, which start at zero.
  virtual void add_to_sums() = 0;
  /// The caller may replace them, or take them away when it is done with the sampler.
  virtual GibbsSums& sums() = 0;
};

/// Where each document's tokens start in corpus order, and last their number.
std::vector<std::int64_t> token_offsets(SparseView bags);

/// Calls `visit(word)` for each of the document's tokens.
template <class Visit>
void for_each_token(SparseView bags, std::int32_t document, Visit visit) {
  for (std::int64_t entry = bags.offsets[document]; entry < bags.offsets[document + 1]; ++entry) {
    for (auto repeats = static_cast<std::int32_t>(bags.values[entry]); repeats > 0; --repeats) {
      visit(bags.indices[entry]);
    }
  }
}

}  // namespace topick
