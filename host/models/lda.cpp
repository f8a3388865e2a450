// LDA over documents, or over users as documents of the items that they like. The second kind
// recommends, with score(u, i) = sum_k theta_uk phi_ki.
#include <algorithm>

#include "core/tensor_names.hpp"
#include "models/common.hpp"
#include "models/gibbs_trainer.hpp"
#include "models/lda_inference.hpp"
#include "models/neighbours.hpp"
#include "topick/topics.hpp"

namespace topick {
namespace {

LdaSettings choose_settings(SparseView bags, Options& options, const Model* start) {
  options.set_if_absent("topics", topics_for(bags.rows()));
  options.set_if_absent("alpha-sum", alpha_sum_for(bags));
  return {.topics = static_cast<std::int32_t>(options.integer("topics")),
          .sweeps = options.integer("iterations"),
          .seed = static_cast<std::uint64_t>(options.integer("seed")),
          .alpha_sum = options.real("alpha-sum"),
          .beta = options.real("beta"),
          .learns_priors = !options.flag("fixed-priors"),
          .rounds = static_cast<std::int32_t>(options.integer("rounds")),
          .start = start};
}

class LdaTrainer final : public Trainer {
 public:
  LdaTrainer(const TrainingContext& context, Options& options)
      : data_(context.data),
        like_bags_(data_.documents ? SparseRows() : ones_of(data_.likes->by_user)),
        bags_(data_.documents ? data_.documents->bags : like_bags_),
        gibbs_(bags_, choose_settings(bags_, options, context.start), context.backend) {}

  Stage stage() const override { return gibbs_.stage(); }
  void step(std::int64_t number) override { gibbs_.step(number); }
  double objective() override { return gibbs_.objective(); }
  void name_state(TrainerState& state) override { gibbs_.name_state(state); }

  void snapshot(ModelParts& parts) override {
    gibbs_.snapshot(parts);
    if (data_.documents) return put_corpus_labels(parts, data_);
    const Likes& likes = *data_.likes;
    parts.put(tensor::kWords, likes.items);
    parts.put(tensor::kWordTitles, titles_of(likes.items, data_));
    parts.put(tensor::kDocuments, likes.users);
    const Topics topics{Model(parts)};
    put_scorer(parts, data_, likes.items, topics.document_proportions(0, likes.users.size()),
               topics.probabilities_by_word());
  }

 private:
  const Dataset& data_;
  SparseRows like_bags_;
  SparseView bags_;
  GibbsTrainer gibbs_;
};

std::unique_ptr<Trainer> make_trainer(const TrainingContext& context, Options& options) {
  return std::make_unique<LdaTrainer>(context, options);
}

Matrix infer(const Model& model, SparseView bags, Backend& /*backend*/) {
  return infer_by_gibbs(model, bags);
}

Matrix infer_users(const Model& model, MatrixView /*items*/, SparseView likes, Backend& backend) {
  return infer(model, ones_of(likes), backend);
}

}  // namespace

ModelSpec lda_spec() {
  const LdaSettings defaults{};
  return {{"lda",
           "Topics from text, or from likes with users as documents",
           {{.documents = true}, {.likes = true}},
           {rank_option("topics", std::nullopt, kMaxTopics),
            iterations_option(1000),
            seed_option(),
            real_option("alpha-sum", "Prior weight of all topics in a document, at the start",
                        std::nullopt, 1e-3, 1e6),
            real_option("beta", "Prior weight of each word in a topic, at the start", defaults.beta,
                        1e-6, 1e3),
            flag_option("fixed-priors", "Keep alpha and beta as they start"),
            integer_option("rounds", "Groups of tokens that move in turn; 0 chooses",
                           defaults.rounds, 0, 16),
            {.name = "inference",
             .type = OptionType::kChoice,
             .help = "How to fit",
             .fallback = "gibbs",
             .choices = {"gibbs"}}}},
          make_trainer,
          infer,
          infer_users};
}

}  // namespace topick
