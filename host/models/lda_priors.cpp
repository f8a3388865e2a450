#include "models/lda_priors.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace topick {
namespace {

constexpr int kRounds = 10;
constexpr double kLeastPrior = 1e-5;
constexpr double kMostPrior = 1e4;

double digamma(double x) {
  double shift = 0;
  while (x < 10) shift -= 1 / x++;
  const double square = 1 / (x * x);
  return shift + std::log(x) - 0.5 / x - square * (1.0 / 12 - square * (1.0 / 120 - square / 252));
}

/// The sum over cells of digamma(count + prior) - digamma(prior), for ascending counts.
double digamma_gains(std::span<const CountFrequency> frequencies, double prior) {
  constexpr std::int32_t kMostSteps = 16;  // A division is far cheaper than a digamma.
  double sum = 0;
  double gain = 0;
  std::int32_t reached = 0;
  for (const auto& [topic, count, cells] : frequencies) {
    if (count - reached > kMostSteps) {
      gain = digamma(count + prior) - digamma(prior);
      reached = count;
    }
    for (; reached < count; ++reached) gain += 1 / (reached + prior);
    sum += cells * gain;
  }
  return sum;
}

double log_rising_factorial(double prior, double count) {
  int sign = 0;  // std::lgamma would write it to a global.
  return lgamma_r(prior + count, &sign) - lgamma_r(prior, &sign);
}

float bounded(double prior) { return std::clamp(prior, kLeastPrior, kMostPrior); }

}  // namespace

LdaPriors::LdaPriors(std::span<const std::int64_t> token_offsets, std::int32_t words,
                     std::vector<float> alpha, float beta)
    : words_(words), alpha_(std::move(alpha)), beta_(beta) {
  std::map<std::int32_t, std::int64_t> documents;
  for (std::size_t d = 1; d < token_offsets.size(); ++d) {
    ++documents[token_offsets[d] - token_offsets[d - 1]];
  }
  for (const auto& [length, cells] : documents) lengths_.push_back({0, length, cells});
}

void LdaPriors::learn(const GibbsStatistics& counts) {
  for (int round = 0; round < kRounds; ++round) {
    const double all_topics =
        digamma_gains(lengths_, std::accumulate(alpha_.begin(), alpha_.end(), 0.0));
    for (std::int32_t k = 0; k < std::ssize(alpha_); ++k) {
      const auto of_topic =
          std::ranges::equal_range(counts.documents, k, {}, &CountFrequency::topic);
      alpha_[k] = bounded(alpha_[k] * digamma_gains(of_topic, alpha_[k]) / all_topics);
    }

    const double beta_sum = static_cast<double>(beta_) * words_;
    const double base = digamma(beta_sum);
    double all_words = 0;
    for (const std::int64_t tokens : counts.topic_tokens)
      all_words += digamma(tokens + beta_sum) - base;
    beta_ = bounded(beta_ * digamma_gains(counts.words, beta_) / (words_ * all_words));
  }
}

double LdaPriors::log_likelihood(const GibbsStatistics& counts) const {
  const double alpha_sum = std::accumulate(alpha_.begin(), alpha_.end(), 0.0);
  const double beta_sum = static_cast<double>(beta_) * words_;
  double sum = 0;
  for (const auto& [topic, count, cells] : counts.documents) {
    sum += cells * log_rising_factorial(alpha_[topic], count);
  }
  for (const auto& [topic, length, cells] : lengths_)
    sum -= cells * log_rising_factorial(alpha_sum, length);
  for (const auto& [topic, count, cells] : counts.words)
    sum += cells * log_rising_factorial(beta_, count);
  for (const std::int64_t tokens : counts.topic_tokens)
    sum -= log_rising_factorial(beta_sum, tokens);
  return sum;
}

}  // namespace topick
