// Sixteen chains sample a document side by side, one to a SIMD lane. They share each word's list of
// topics, so nothing is gathered, and their mean covers modes that one long chain would not leave.
//
// With phi_kw = (m_wk + beta) scale_k fixed, a token's conditional has three parts:
//   m_wk scale_k (n_dk + alpha_k)   over the word's own topics;
//   beta scale_k n_dk               over the topics of the document's other tokens;
//   beta scale_k alpha_k            over all topics, and the same for every token.
#include "models/lda_inference.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "backend/gibbs.hpp"
#include "core/parallel.hpp"
#include "core/philox.hpp"
#include "core/tensor_names.hpp"
#include "topick/error.hpp"
#include "topick/topics.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/lda_inference.cpp"
#include <hwy/foreach_target.h>  // Compiles this file once for each instruction set.

#include "algebra/products-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace topick::HWY_NAMESPACE {
namespace {

// A short document has more modes to visit for its length, and its sweeps are cheap.
constexpr std::int64_t kDrawsForADocument = 1000;
constexpr std::int64_t kLeastSweeps = 8;
constexpr std::int64_t kMostSweeps = 80;
constexpr std::int64_t kHalvingsAtTheStart = 5;

/// What a token adds to n_dk. It grows to 1 over the first third of the sweeps, or the first words
/// would settle the topics for the rest. Powers of two come off again exactly.
float token_weight(std::int64_t sweep, std::int64_t sweeps) {
  const std::int64_t ramp = ceil_div(sweeps, 3);
  return 1.0F /
         (1 << ceil_div(kHalvingsAtTheStart * std::max<std::int64_t>(ramp - sweep, 0), ramp));
}

struct FixedTopics {
  explicit FixedTopics(const Model& model)
      : alpha(Topics(model).alpha()),
        alpha_sum(std::accumulate(alpha.begin(), alpha.end(), 0.0)),
        word_topics(model.sparse(tensor::kWordTopicCounts)),
        beta(Topics(model).word_prior()),
        seed(model.options().integer("seed")) {
    tensor::require(alpha.size() <= kMaxTopics && !model.has(tensor::kWordTopics), tensor::kAlpha);
    for (double sum = 0; const float tokens : model.vector(tensor::kTopicTokens)) {
      scale.push_back(1 / (tokens + static_cast<double>(beta) * word_topics.rows()));
      prior_reach.push_back(sum += scale.back() * alpha[prior_reach.size()]);
    }
  }

  std::span<const float> alpha;
  double alpha_sum;
  SparseView word_topics;
  float beta;
  std::uint64_t seed;
  std::vector<float> scale;
  std::vector<float> prior_reach;  ///< running sums of scale_k alpha_k
};

/// The first of `count` running sums that is above `target`, or else the last. It does not branch.
template <class Sum>
HWY_INLINE std::size_t first_above(float target, std::size_t count, Sum sum) {
  std::size_t first = 0;
  for (; count > 1; count -= count / 2)
    first += sum(first + count / 2 - 1) <= target ? count / 2 : 0;
  return first;
}

class Chains {
 public:
  explicit Chains(const FixedTopics& fixed)
      : fixed_(fixed),
        counts_(fixed.alpha.size()),
        running_(counts_.size()),
        visits_(counts_.size()) {}

  void infer(SparseView bags, std::int32_t document, std::span<float> proportions) {
    start(bags, document);
    const std::int64_t length = std::ssize(topics_);
    const std::int64_t sweeps =
        std::clamp(kDrawsForADocument / (length + 1), kLeastSweeps, kMostSweeps);
    const std::int64_t burn_in = sweeps / 2;
    for (std::int64_t number = 0; number < sweeps; ++number) {
      sweep(number, sweeps, bags.values_of(document));
      if (number >= burn_in) add_visits();
    }

    const double per_sample = 1.0 / (kLanes * (sweeps - burn_in));
    const double per_token = 1 / (length + fixed_.alpha_sum);
    for (std::size_t k = 0; k < visits_.size(); ++k)
      proportions[k] = (std::exchange(visits_[k], 0) * per_sample + fixed_.alpha[k]) * per_token;
  }

 private:
  /// One of a word's topics weighs slope * n_dk + base.
  struct Term {
    std::int32_t topic;
    float slope, base;
  };

  void add_visits() {
    for (const auto& drawn : topics_) {
      for (const Topic k : drawn) ++visits_[k];
    }
  }

  void start(SparseView bags, std::int32_t document) {
    const std::span<const float> repeats = bags.values_of(document);
    const double length = std::accumulate(repeats.begin(), repeats.end(), 0.0);
    if (length > kMaxDocumentTokens) throw InputError("a document has too many tokens: split it");
    topics_.resize(length);
    reach_.assign(topics_.size() + 1, {});
    std::ranges::fill(counts_, Lanes{});
    terms_.clear();
    first_term_.assign(1, 0);
    for (const std::int32_t word : bags.indices_of(document)) {
      const std::span<const float> counts = fixed_.word_topics.values_of(word);
      terms_.resize(terms_.size() + counts.size());
      for (std::size_t i = 0; const std::int32_t k : fixed_.word_topics.indices_of(word)) {
        const float slope = counts[i] * fixed_.scale[k];
        terms_[first_term_.back() + i++] = {k, slope, slope * fixed_.alpha[k]};
      }
      first_term_.push_back(terms_.size());
    }
  }

  void sweep(std::uint32_t number, std::int64_t sweeps, std::span<const float> repeats) {
    const float weight = token_weight(number, sweeps),
                last_weight = token_weight(number - 1L, sweeps);
    const Random random{fixed_.seed, Stream::kInference, number};
    Lanes units[4];
    for (std::size_t word = 0, token = 0; word < repeats.size(); ++word) {
      const std::span<const Term> terms(terms_.data() + first_term_[word],
                                        terms_.data() + first_term_[word + 1]);
      for (const std::size_t end = token + static_cast<std::size_t>(repeats[word]); token < end;
           ++token) {
        if (token % 4 == 0) draw_units(random, token / 4, units);
        if (number > 0) count(token, -last_weight);
        draw(token, terms, units[token % 4]);
        count(token, weight);
        for (int chain = 0; chain < kLanes; ++chain)
          reach_[token + 1].of[chain] =
              reach_[token].of[chain] + weight * fixed_.scale[topics_[token][chain]];
      }
    }
  }

  static void draw_units(const Random& random, std::uint32_t group, Lanes (&units)[4]) {
    for (std::uint32_t chain = 0; chain < kLanes; ++chain) {
      const RandomWords words = random(group * kLanes + chain);
      for (int i = 0; i < 4; ++i) units[i].of[chain] = unit_float(words.word[i]);
    }
  }

  void count(std::size_t token, float change) {
    for (int chain = 0; chain < kLanes; ++chain) counts_[topics_[token][chain]].of[chain] += change;
  }

  void draw(std::size_t token, std::span<const Term> terms, const Lanes& units) {
    const hn::RebindToSigned<decltype(kFloats)> ints;
    const Lanes* const counts = counts_.data();
    Lanes* const running = running_.data();
    Lanes excess;
    HWY_ALIGN std::int32_t chosen[kLanes];
    for (int lane = 0; lane < kLanes; lane += kVectorLanes) {
      const auto load = [lane](const Lanes& row)
                            HWY_ATTR { return hn::Load(kFloats, row.of + lane); };
      auto mass = hn::Zero(kFloats);
      for (std::size_t i = 0; i < terms.size(); ++i) {
        mass =
            hn::Add(mass, hn::MulAdd(hn::Set(kFloats, terms[i].slope), load(counts[terms[i].topic]),
                                     hn::Set(kFloats, terms[i].base)));
        hn::Store(mass, kFloats, running[i].of + lane);
      }
      const auto others =
          hn::Add(load(reach_[token]), hn::Sub(load(reach_.back()), load(reach_[token + 1])));
      const auto smoothing = hn::Add(others, hn::Set(kFloats, fixed_.prior_reach.back()));
      const auto target =
          hn::Mul(load(units), hn::MulAdd(hn::Set(kFloats, fixed_.beta), smoothing, mass));
      auto passed = hn::Zero(ints);
      for (std::size_t i = 0; i < terms.size(); ++i)
        passed = hn::Sub(
            passed, hn::VecFromMask(ints, hn::RebindMask(ints, hn::Le(load(running[i]), target))));
      hn::Store(passed, ints, chosen + lane);
      hn::Store(hn::Sub(target, mass), kFloats, excess.of + lane);
    }
    for (int chain = 0; chain < kLanes; ++chain) {
      topics_[token][chain] = chosen[chain] < terms.size()
                                  ? terms[chosen[chain]].topic
                                  : draw_smoothed(token, chain, excess.of[chain] / fixed_.beta);
    }
  }

  /// From the second and third parts of the conditional.
  Topic draw_smoothed(std::size_t token, int chain, float target) const {
    const auto among = [&](std::size_t first, std::size_t last, float rest) {
      const auto sum = [&](std::size_t i) { return reach_[first + i + 1].of[chain]; };
      return topics_[first + first_above(reach_[first].of[chain] + rest, last - first, sum)][chain];
    };
    const float before = reach_[token].of[chain];
    const float after = reach_.back().of[chain] - reach_[token + 1].of[chain];
    if (target < before) return among(0, token, target);
    if (target - before < after && token + 1 < topics_.size())
      return among(token + 1, topics_.size(), target - before);
    return first_above(target - before - after, counts_.size(),
                       [&](std::size_t k) { return fixed_.prior_reach[k]; });
  }

  const FixedTopics& fixed_;
  std::vector<Term> terms_;  // of each of the document's words in turn
  std::vector<std::size_t> first_term_;
  std::vector<std::array<Topic, kLanes>> topics_;  // by token
  // Running sums of the tokens' weighted scale_k: this sweep's up to the token being drawn, and the
  // last sweep's after it.
  Panel reach_;
  Panel counts_;  // n_dk
  Panel running_;
  std::vector<double> visits_;
};

Matrix run_chains(const Model& model, SparseView bags) {
  const FixedTopics fixed(model);
  Matrix proportions(bags.rows(), std::ssize(fixed.alpha));
  parallel_for(
      bags.rows(), [&] { return Chains(fixed); },
      [&](Chains& chains, std::int32_t row) { chains.infer(bags, row, proportions[row]); });
  return proportions;
}

}  // namespace
}  // namespace topick::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace topick {

HWY_EXPORT(run_chains);

Matrix infer_by_gibbs(const Model& model, SparseView bags) {
  return HWY_DYNAMIC_DISPATCH(run_chains)(model, bags);
}

}  // namespace topick
#endif
