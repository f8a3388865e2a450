#include "models/gibbs_trainer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/count_sums.hpp"
#include "core/philox.hpp"
#include "core/tensor_names.hpp"
#include "topick/error.hpp"
#include "topick/topics.hpp"

namespace topick {
namespace {

constexpr std::int64_t kMostBurnIn = 200;
constexpr double kHotBeta = 0.3;
// Of the tokens, the most that a hot prior may weigh. Beyond that, large topics starve the rest.
constexpr double kMostHotShare = 0.1;
constexpr std::int64_t kSweepsBetweenPriors = 10;
// The average takes this many samples, spread over at most the last third of the sweeps.
constexpr std::int64_t kSamples = 10;
constexpr std::int64_t kMostSweepsBetweenSamples = 20;

std::vector<Topic> random_topics(std::int64_t tokens, const LdaSettings& settings) {
  std::vector<Topic> topics(tokens);
  parallel_runs(tokens, 1 << 16, [&](std::int64_t first, std::int64_t last) {
    Random{settings.seed, Stream::kStartTopics}.for_each(
        first, last,
        [&](std::int64_t i, std::uint32_t word) { topics[i] = below(settings.topics, word); });
  });
  return topics;
}

/// The position that `word` picks among running sums of weights.
std::size_t pick(std::span<const float> running, std::uint32_t word) {
  return std::upper_bound(running.begin(), running.end() - 1, unit_float(word) * running.back()) -
         running.begin();
}

/// Draws each token's topic given the older model and the document's earlier tokens. New words
/// come last in a bag, and follow their document alone.
std::vector<Topic> resumed_topics(SparseView bags, std::span<const std::int64_t> first_token,
                                  const LdaSettings& settings) {
  const Topics old(*settings.start);
  const SparseView by_word = settings.start->sparse(tensor::kWordTopicCounts);
  const SparseView by_document = settings.start->sparse(tensor::kDocumentTopicCounts);
  tensor::require(by_word.columns == old.count() && by_document.columns == old.count(),
                  tensor::kWordTopicCounts);
  const float beta_sum = old.word_prior() * by_word.rows();

  std::vector<Topic> topics(first_token.back());
  parallel_for(bags.rows(), [&](std::int32_t document) {
    std::vector<float> weights(old.alpha().begin(), old.alpha().end());
    std::vector<float> running(old.count());
    for (std::int64_t i = 0; document < by_document.rows() && i < by_document.length(document); ++i)
      weights[by_document.indices_of(document)[i]] += by_document.values_of(document)[i];

    const auto draw = [&](std::int32_t word, std::uint32_t random) -> Topic {
      if (word >= by_word.rows() || by_word.length(word) == 0) {
        std::partial_sum(weights.begin(), weights.end(), running.begin());
        return pick(running, random);
      }
      const auto listed = by_word.indices_of(word);
      const auto counts = by_word.values_of(word);
      float mass = 0;
      for (std::size_t i = 0; i < listed.size(); ++i)
        running[i] = mass += weights[listed[i]] * counts[i] / (old.tokens()[listed[i]] + beta_sum);
      return listed[pick(std::span(running).first(listed.size()), random)];
    };
    std::int64_t token = first_token[document];
    for_each_token(bags, document, [&](std::int32_t word) {
      topics[token] = draw(word, Random{settings.seed, Stream::kStartTopics}(token).word[0]);
      ++weights[topics[token++]];
    });
  });
  return topics;
}

LdaPriors first_priors(std::span<const std::int64_t> first_token, std::int32_t words,
                       const LdaSettings& settings) {
  if (settings.start == nullptr) {
    return {first_token, words,
            std::vector<float>(settings.topics, settings.alpha_sum / settings.topics),
            static_cast<float>(settings.beta)};
  }
  const Topics old(*settings.start);
  tensor::require(old.count() == settings.topics, tensor::kAlpha);
  return {first_token, words, {old.alpha().begin(), old.alpha().end()}, old.word_prior()};
}

}  // namespace

GibbsTrainer::GibbsTrainer(SparseView bags, const LdaSettings& settings, Backend& backend)
    : bags_(bags),
      settings_(settings),
      backend_(backend),
      first_token_(token_offsets(bags)),
      priors_(first_priors(first_token_, bags.columns, settings)),
      chain_beta_(priors_.beta()) {
  if (tokens() == 0) throw InputError("the documents have no words to learn topics from");
  for (std::int32_t document = 0; document < bags.rows(); ++document) {
    if (first_token_[document + 1] - first_token_[document] <= kMaxDocumentTokens) continue;
    throw InputError(
        fmt::format("document number {} has more than the limit of {} tokens: split it",
                    document + 1, kMaxDocumentTokens));
  }
  start_chain(settings.start ? resumed_topics(bags, first_token_, settings)
                             : random_topics(tokens(), settings));
  if (settings.learns_priors) update_priors(0);
}

void GibbsTrainer::start_chain(std::span<const Topic> topics) {
  sampler_.reset();  // or the device would need room for two
  sampler_ = backend_.gibbs_sampler(bags_, {settings_.topics, rounds(), settings_.seed, topics});
  sampler_->set_priors(priors_.alpha(), chain_beta_);
}

double alpha_sum_for(SparseView bags) {
  constexpr double kUsual = 50;  // Griffiths and Steyvers'
  return std::clamp(std::round(static_cast<double>(token_offsets(bags).back()) / bags.rows()), 1.0,
                    kUsual);
}

// Tokens that move at once can swap topics, which blurs a short document and inflates alpha.
std::int32_t GibbsTrainer::rounds() const {
  if (settings_.rounds > 0) return settings_.rounds;
  constexpr std::int64_t kShortDocument = 64;
  return tokens() < kShortDocument * bags_.rows() ? 2 : 1;
}

Stage GibbsTrainer::stage() const {
  return {"lda", settings_.sweeps, static_cast<double>(tokens()), "tokens", "log-likelihood/token"};
}

void GibbsTrainer::step(std::int64_t sweep) {
  sampler_->sweep(sweep);

  const std::int64_t done = sweep + 1;
  if (settings_.learns_priors && done % kSweepsBetweenPriors == 0) update_priors(done);

  const std::int64_t left = settings_.sweeps - done;
  const std::int64_t third = settings_.sweeps / 3;
  const auto gap = std::clamp<std::int64_t>(third / kSamples, 1, kMostSweepsBetweenSamples);
  if (left <= third && left % gap == 0 && left / gap < kSamples) add_to_average();
}

// A small beta pins rare words to their topics. From a random start that freezes merged and split
// topics in, so the burn-in cools down from a large one. Later it would fit a smaller beta still,
// so the chain never goes below the starting value, though the model keeps the fitted one.
void GibbsTrainer::update_priors(std::int64_t sweeps_done) {
  const std::int64_t burn_in =
      settings_.start ? 0
                      : std::min(kMostBurnIn, settings_.sweeps / 4 / kSweepsBetweenPriors *
                                                  kSweepsBetweenPriors);
  double beta = settings_.start ? priors_.beta() : settings_.beta;
  if (sweeps_done < burn_in) {
    const double cell_tokens = static_cast<double>(tokens()) / settings_.topics / bags_.columns;
    const double hot = std::min(kHotBeta, kMostHotShare * cell_tokens);
    beta *= std::pow(hot / beta, 1 - static_cast<double>(sweeps_done) / burn_in);
  } else if (sweeps_done > 0) {
    priors_.learn(sampler_->statistics());
    beta = priors_.beta();
  }
  chain_beta_ = static_cast<float>(std::max(beta, settings_.beta));
  sampler_->set_priors(priors_.alpha(), chain_beta_);
}

void GibbsTrainer::add_to_average() {
  sampler_->add_to_sums();
  ++samples_;
}

double GibbsTrainer::objective() {
  return priors_.log_likelihood(sampler_->statistics()) / tokens();
}

void GibbsTrainer::name_state(TrainerState& state) {
  std::vector<Topic> topics = sampler_->assignments();
  std::vector<float> alpha = priors_.alpha();
  float beta = priors_.beta();
  state.take("assignments", topics, settings_.topics);
  state.take("alpha", alpha);
  state.keep("beta", beta);
  state.keep("chain_beta", chain_beta_);
  state.keep("samples", samples_);
  if (state.restores()) {
    priors_ = LdaPriors(first_token_, bags_.columns, std::move(alpha), beta);
    start_chain(topics);
  }
  if (samples_ == 0) return;
  const auto keep = [&](const std::string& name, CountSums& sums, std::int32_t rows) {
    SparseRows table = sums.divided_by(1);
    state.take(name, table, rows, settings_.topics);
    if (state.restores()) sums = CountSums(table);
  };
  keep("word_topic_sums", sampler_->sums().words, bags_.columns);
  keep("document_topic_sums", sampler_->sums().documents, bags_.rows());
}

void GibbsTrainer::snapshot(ModelParts& parts) {
  if (samples_ == 0) add_to_average();
  GibbsSums sums = std::move(sampler_->sums());
  sampler_.reset();  // The model takes its memory.
  SparseRows words = std::exchange(sums.words, {}).divided_by(samples_);
  std::vector<double> totals(settings_.topics);
  for (std::size_t i = 0; i < words.indices.size(); ++i)
    totals[words.indices[i]] += words.values[i];
  parts.put(tensor::kAlpha, priors_.alpha());
  parts.put(tensor::kBeta, std::vector{priors_.beta()});
  parts.put(tensor::kTopicTokens, std::vector<float>(totals.begin(), totals.end()));
  parts.put(tensor::kWordTopicCounts, std::move(words));
  parts.put(tensor::kDocumentTopicCounts, sums.documents.divided_by(samples_));
}

}  // namespace topick
