// Bayesian personalized ranking (Rendle et al. 2009): a user's likes should outscore other items.
#include <numeric>

#include "backend/sgd_schedule.hpp"
#include "models/sgd/sgd_trainer.hpp"

namespace topick {
namespace {

constexpr float kRate = 0.2F;

bool likes_item(std::span<const std::int32_t> liked, std::int32_t item) {
  return holds(liked.data(), std::ssize(liked), item);
}

class Bpr final : public SgdModel {
 public:
  Bpr(const Likes& likes, std::uint64_t seed) : likes_(likes), seed_(seed) {}

  Traits traits() const override {
    return {.loss = SgdLoss::kRanking,
            .name = "bpr",
            .unit = "likes",
            .quality_name = "sampled NDCG",
            .usual_lambda = 0.01,
            .lambda_ratio = 2,
            .usual_sweeps = 100,
            .most_sweeps = 200,
            .most_probed = 5000,
            .start_length = 0.2F,
            .rate = kRate,
            .bias_rate = 0.005F,
            .halving_sweeps = 30};
  }
  SparseView entries() const override { return likes_.by_user; }
  LabelsView items() const override { return likes_.items; }
  SgdRow row_for(float /*degree*/) const override { return {.bias_penalty = 0.01F}; }

  /// Each like, with the value 1, and then its rivals.
  Probes probes_for(SparseView sample) const override {
    constexpr int kRivals = 100;
    Probes probes;
    const auto add = [&](std::int32_t user, std::int32_t item, float value) {
      probes.pairs.push_back({user, item});
      probes.values.push_back(value);
    };
    for (std::int32_t user = 0; user < sample.rows(); ++user) {
      for (std::int64_t at = sample.offsets[user]; at < sample.offsets[user + 1]; ++at) {
        add(user, sample.indices[at], 1);
        Random{seed_, Stream::kSgdProbes}.for_each(
            at * kRivals, (at + 1) * kRivals, [&](std::int64_t /*draw*/, std::uint32_t word) {
              const auto rival = static_cast<std::int32_t>(below(sample.columns, word));
              if (!likes_item(entries().indices_of(user), rival)) add(user, rival, 0);
            });
      }
    }
    return probes;
  }

  double quality(const Probes& probes, std::span<const float> scores) const override {
    constexpr float kMostScore = 1000;  // Gradients vanish at a lead of 20.
    if (!std::ranges::all_of(scores, [](float score) { return std::abs(score) < kMostScore; }))
      return NAN;
    double gains = 0, likes = 0;
    for (std::size_t like = 0, next = 1; like < scores.size(); like = next++, ++likes) {
      int place = 1;
      for (; next < scores.size() && probes.values[next] == 0; ++next)
        place += scores[next] >= scores[like] ? 1 : 0;
      gains += 1 / std::log2(1 + place);
    }
    return gains / likes;
  }

 private:
  const Likes& likes_;
  std::uint64_t seed_;
};

std::unique_ptr<Trainer> make_trainer(const TrainingContext& context, Options& options) {
  return make_sgd_trainer(std::make_unique<Bpr>(*context.data.likes, options.integer("seed")),
                          context, options);
}

/// Training's steps for one user, with the items fixed and a rate that falls to zero. The rivals
/// are drawn alike for every user, so a result does not depend on the batch.
void fit_user(const Options& options, MatrixView items, std::span<const std::int32_t> liked,
              std::span<float> user) {
  const std::int64_t steps = liked.empty() ? 0 : 500 + 30 * std::ssize(liked);
  const float least = options.flag("non-negative") ? 0 : -INFINITY;
  SgdEpoch epoch{.lambda = static_cast<float>(options.real("lambda"))};
  const auto take_step = [&](std::int64_t step, std::uint32_t word) {
    const auto drawn = static_cast<std::int32_t>(below(items.rows, word));
    if (likes_item(liked, drawn)) return;
    const std::span<const float> item = items[liked[step % liked.size()]], rival = items[drawn];
    float lead = bias_in_item(item) - bias_in_item(rival);
    for (std::size_t k = 0; k < user.size(); ++k) lead += user[k] * (item[k] - rival[k]);
    epoch.rate = kRate * static_cast<float>(steps - step) / static_cast<float>(steps);
    const SgdMove move(epoch, {}, sgd_error<SgdLoss::kRanking>(1, lead));
    for (std::size_t k = 0; k < user.size(); ++k)
      user[k] = std::max(move.keep * user[k] + move.push * (item[k] - rival[k]), least);
  };
  Random{static_cast<std::uint64_t>(options.integer("seed")), Stream::kInference}.for_each(
      0, steps, take_step);
}

Matrix vectors_of_new_users(const Model& model, MatrixView items, SparseView likes,
                            Backend& /*backend*/) {
  const RatingScale unit = rating_scale_of(model);
  SgdSide users{Matrix(likes.rows(), items.columns - kBiasColumns),
                std::vector<SgdRow>(likes.rows())};
  parallel_for(likes.rows(), [&](std::int32_t user) {
    fit_user(model.options(), items, likes.indices_of(user), users.factors[user]);
  });
  return user_vectors_of(users, unit);
}

}  // namespace

ModelSpec bpr_spec() {
  return {{"bpr",
           "Recommends from likes alone, by learning to rank them above other items",
           {{.likes = true}},
           sgd_options()},
          make_trainer,
          nullptr,
          vectors_of_new_users};
}

}  // namespace topick
