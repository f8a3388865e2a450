// The recommended model: CTR, or ALS where there is no text, with neighbourhoods and tf-idf beside
// it, and a blend of them all that is fitted on hidden training likes.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"
#include "core/tensor_names.hpp"
#include "models/common.hpp"
#include "models/hybrid/rehearsal.hpp"
#include "models/implicit_factors.hpp"
#include "models/items.hpp"

namespace topick {

ModelSpec ctr_spec();

namespace hybrid {
namespace {

constexpr auto kBlend = "blend";
constexpr auto kRehearsedLikes = "rehearsed_likes";
constexpr std::int64_t kLeastLikesToRehearse = 1000;
constexpr std::int64_t kLeastExamplesOfEachKind = 100;
constexpr std::int64_t kLeastRehearsalSweeps = 8;
constexpr float kGrowthToRehearseAgain = 1.5F;
constexpr std::int32_t kLeastSharedItems = 10;

/// Trains the factor model with the options that it knows, and adds those that it chose.
ModelParts train_factors(const TrainingContext& context, Options options) {
  const ModelSpec& spec = model_spec(context.data.documents ? "ctr" : "als");
  Options own;
  for (const OptionSpec& option : spec.options) {
    const std::string name = option.name == "factors" ? "topics" : option.name;
    if (options.has(name)) own.set(name, options.values().at(name));
  }
  own = check_options(spec.options, own);
  const std::unique_ptr<Trainer> trainer = spec.make_trainer(context, own);
  for (const auto& [name, value] : own.values())
    options.set(name == "factors" ? "topics" : name, value);
  context.fit(*trainer);

  ModelParts parts{"hybrid", options};
  trainer->snapshot(parts);
  add_signal_tensors(parts);
  return parts;
}

class HybridTrainer final : public Trainer {
 public:
  HybridTrainer(const TrainingContext& context, Options& options) : notes_(context.notes) {
    const std::uint64_t seed = options.integer("seed");
    const Options given = options;
    parts_ = context.once("factors", [&] { return train_factors(context, given); });
    options = parts_.options;
    parts_.put(kBlend,
               starting_blend(context.data.documents ? kSignalsOfText : kSignalsOfLikes, seed));
    parts_.put(tensor::kHiddenRecalls, std::vector<float>());
    const auto likes = static_cast<float>(context.data.likes->by_user.values.size());
    if (context.start != nullptr && context.start->has(kRehearsedLikes) &&
        likes < kGrowthToRehearseAgain * context.start->vector(kRehearsedLikes).front()) {
      for (const char* name : {kBlend, kRehearsedLikes, tensor::kHiddenRecalls})
        parts_.tensors[name] = context.start->parts().tensors.at(name);
    } else if (rehearse(context, given, seed)) {
      parts_.put(kRehearsedLikes, std::vector{likes});
    } else {
      notes_("there are too few likes to fit a blend on, so it has its starting weights");
    }
  }

  Stage stage() const override {
    if (!fit_) return {"blend", 0};
    return {"blend", BlendFit::kEpochs, static_cast<double>(fit_->examples()), "pairs",
            "log-likelihood/pair"};
  }
  void step(std::int64_t epoch) override { fit_->run_epoch(epoch); }
  double objective() override { return fit_->mean_log_likelihood(); }
  void name_state(TrainerState& state) override { fit_->name_state(state); }

  void snapshot(ModelParts& parts) override {
    parts.text = parts_.text;
    parts.tensors = parts_.tensors;
    if (!fit_) return;
    const std::vector<float> recalls = rehearsal_->recalls(fit_->blend());
    notes_(fmt::format("recall@20 of the hidden likes: {:.3f}, or {:.3f} by the vectors alone",
                       recalls[0], recalls[1]));
    parts.put(kBlend, fit_->blend());
    parts.put(tensor::kHiddenRecalls, recalls);
  }

 private:
  /// Returns whether there was enough to learn from.
  bool rehearse(const TrainingContext& context, Options options, std::uint64_t seed) {
    const Dataset data = hide_likes(context.data, seed);
    if (data.likes->by_user.view().entries() < kLeastLikesToRehearse ||
        (data.documents &&
         Items(*data.documents, data.likes->items).with_both() < kLeastSharedItems)) {
      return false;
    }
    notes_("training again with some likes hidden, to fit the blend");
    // The blend asks only how far each signal can be trusted, which a shorter run shows as well.
    for (const char* sweeps : {"iterations", "lda-iterations"})
      options.set(sweeps, std::max(kLeastRehearsalSweeps, options.integer(sweeps) / 2));
    const TrainingContext hidden{data,    context.backend, ignore_notes,   context.fit,
                                 nullptr, context.once,    context.resumes};
    rehearsal_.emplace(
        Model(context.once("rehearsal", [&] { return train_factors(hidden, options); })),
        *context.data.likes, seed);
    const Model model(parts_);
    Examples examples = rehearsal_->examples(model.matrix(kBlend));
    for (const float liked : {0.0F, 1.0F}) {
      if (std::ranges::count(examples.liked, liked) < kLeastExamplesOfEachKind) return false;
    }
    fit_.emplace(std::move(examples), model.matrix(kBlend), seed);
    return true;
  }

  Notes notes_;
  ModelParts parts_;
  std::optional<Rehearsal> rehearsal_;
  std::optional<BlendFit> fit_;
};

class HybridScoring final : public Scoring {
 public:
  HybridScoring(const Model& model, MatrixView item_vectors, SparseView new_bags)
      : signals_(model, item_vectors, new_bags), blend_(0, model.matrix(kBlend).columns) {
    blend_.append(model.matrix(kBlend));
    tensor::require(blend_.rows == signals_.count() + 2 && blend_.columns > 0, kBlend);
    if (signals_.count() > kIsCold)
      blend_[kIsCold].back() += std::log(model.options().real("new-item-odds"));
  }

  Matrix score(const Queries& queries) const override {
    return rows_of(run_network(blend_, signals_.of(queries)), queries.likes.rows());
  }

 private:
  Signals signals_;
  Matrix blend_;
};

}  // namespace
}  // namespace hybrid

ModelSpec hybrid_spec() {
  const ModelSpec ctr = ctr_spec();
  std::vector<OptionSpec> options = ctr.options;
  options.push_back(
      real_option("new-item-odds", "Multiplies the odds of items without likes", 1, 1e-3, 1e3));
  return {
      {"hybrid",
       "The best recommender: factors, neighbours and text, blended for your data",
       {{.documents = true, .likes = true}, {.likes = true}},
       options},
      [](const TrainingContext& context, Options& chosen) -> std::unique_ptr<Trainer> {
        return std::make_unique<hybrid::HybridTrainer>(context, chosen);
      },
      ctr.topics_of_bags,
      solve_new_users,
      hybrid::vectors_of_new_items,
      [](const Model& model, MatrixView vectors, SparseView new_bags) -> std::unique_ptr<Scoring> {
        return std::make_unique<hybrid::HybridScoring>(model, vectors, new_bags);
      }};
}

}  // namespace topick
