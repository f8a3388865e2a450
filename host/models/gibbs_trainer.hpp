#pragma once

#include <memory>
#include <vector>

#include "models/lda_priors.hpp"
#include "models/model_spec.hpp"

namespace topick {

/// A start for alpha that does not outweigh the documents' own words.
double alpha_sum_for(SparseView bags);

struct LdaSettings {
  std::int32_t topics;
  std::int64_t sweeps;
  std::uint64_t seed;
  double alpha_sum;
  double beta = 0.01;
  bool learns_priors = true;
  std::int32_t rounds = 0;  ///< see GibbsSetup; 0 chooses them from the corpus
  /// Topics and priors to go on from. Its words and documents must come first in the bags.
  const Model* start = nullptr;
};

/// Latent Dirichlet allocation (Blei et al. 2003) by collapsed Gibbs sampling. Its snapshot is the
/// numbers of a Topics view, without the labels: counts averaged over some of the last sweeps.
class GibbsTrainer : public Trainer {
 public:
  /// `bags` must outlive the trainer.
  GibbsTrainer(SparseView bags, const LdaSettings& settings, Backend& backend);

  Stage stage() const override;
  void step(std::int64_t sweep) override;
  double objective() override;
  /// Must be the last call.
  void name_state(TrainerState& state) override;
  void snapshot(ModelParts& parts) override;

 private:
  std::int64_t tokens() const { return first_token_.back(); }
  std::int32_t rounds() const;
  void start_chain(std::span<const Topic> topics);
  void update_priors(std::int64_t sweeps_done);
  void add_to_average();

  SparseView bags_;
  LdaSettings settings_;
  Backend& backend_;
  std::vector<std::int64_t> first_token_;
  LdaPriors priors_;
  float chain_beta_;  ///< what the sampler draws with: see update_priors
  std::unique_ptr<GibbsSampler> sampler_;
  int samples_ = 0;
};

}  // namespace topick
