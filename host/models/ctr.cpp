// Collaborative topic regression (Wang and Blei 2011). An item's vector v_j is its topic
// proportions theta_j plus an offset that its readers pay for. To ImplicitFactors' objective it
// adds
//   sum_jw n_jw ln(theta_j . phi_w) + s sum ln theta_jk + eta sum ln phi_kw.
// An item without likes has no offset: its text shapes the topics, and it is scored by u . theta.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/tensor_names.hpp"
#include "models/common.hpp"
#include "models/gibbs_trainer.hpp"
#include "models/implicit_factors.hpp"
#include "models/items.hpp"
#include "topick/error.hpp"
#include "topick/topics.hpp"

namespace topick {
namespace {

constexpr int kFoldInSteps = 30;

/// Steps 3 and 4 of the sweep for items that nobody has liked, with phi fixed.
Matrix proportions_from_text(SparseRows bags, DeviceRows phi, float smoothing, Backend& backend) {
  const DeviceMatrix theta = backend.upload(Matrix(bags.rows(), phi.columns, 1.0F / phi.columns));
  const DeviceMatrix counts = backend.zeros(theta.rows, theta.columns);
  const std::unique_ptr<DeviceSparse> entries = backend.upload(std::move(bags));
  for (int step = 0; step < kFoldInSteps; ++step) {
    backend.expected_counts(*entries, theta, phi, counts);
    backend.fit_proportions(counts, theta, {smoothing, 0}, theta);
  }
  return backend.download(theta);
}

Topics fit_lda(const TrainingContext& context, const Options& options) {
  GibbsTrainer lda(context.data.documents->bags,
                   {.topics = static_cast<std::int32_t>(options.integer("topics")),
                    .sweeps = options.integer("lda-iterations"),
                    .seed = static_cast<std::uint64_t>(options.integer("seed")),
                    .alpha_sum = alpha_sum_for(context.data.documents->bags)},
                   context.backend);
  context.fit(lda);
  ModelParts parts;
  lda.snapshot(parts);
  put_corpus_labels(parts, context.data);
  return Topics(Model(std::move(parts)));
}

class CtrTrainer final : public Trainer {
 public:
  CtrTrainer(const TrainingContext& context, Options& options, Items items)
      : data_(context.data),
        backend_(context.backend),
        items_(std::move(items)),
        sweeps_(options.integer("iterations")),
        smoothing_(options.real("smoothing")),
        learns_topics_(!options.flag("fixed-topics")) {
    const Topics lda = fit_lda(context, options);
    word_smoothing_ = lda.word_prior();
    phi_ = backend_.upload(lda.probabilities_by_word());
    topic_tokens_ = backend_.upload(MatrixView{lda.tokens().data(), 1, lda.count()});
    const Matrix theta = starting_proportions(lda);
    theta_ = backend_.upload(theta);
    counts_ = backend_.zeros(theta_.rows, theta_.columns);
    factors_.emplace(*data_.likes, theta.view().slice(0, items_.liked), options, backend_);

    SparseRows bags = select_rows(data_.documents->bags, items_.document_of);
    by_word_ = backend_.upload(transposed(bags));
    by_item_ = backend_.upload(std::move(bags));
  }

  Stage stage() const override { return {"ctr", sweeps_, likes(), "likes", "objective/like"}; }

  void step(std::int64_t /*number*/) override {
    factors_->solve_items(liked(theta_));
    if (learns_topics_) update_topics();
    factors_->solve_users();
  }

  double objective() override {
    return (factors_->objective(liked(theta_)) +
            backend_.sum(EntryTerm::kLogLikelihood, *by_item_, theta_, phi_) +
            smoothing_ * backend_.sum(ElementTerm::kLog, theta_, theta_) +
            word_smoothing_ * backend_.sum(ElementTerm::kLog, phi_, phi_)) /
           likes();
  }

  void snapshot(ModelParts& parts) override {
    // Folded in afresh, so that the same text has the same vector now and at query time.
    const Matrix cold_theta = proportions_from_text(
        select_rows(data_.documents->bags, std::span(items_.document_of).subspan(items_.liked)),
        phi_, smoothing_, backend_);
    Matrix theta = backend_.download(liked(theta_));
    theta.append(cold_theta);
    Matrix vectors = backend_.download(factors_->items());
    vectors.append(cold_theta);

    put_corpus_labels(parts, data_);
    parts.put(tensor::kAlpha, std::vector<float>(theta.columns, smoothing_));
    parts.put(tensor::kBeta, std::vector{word_smoothing_});
    parts.put(tensor::kTopicTokens, backend_.download(topic_tokens_).values);
    parts.put(tensor::kWordTopics, backend_.download(phi_));
    parts.put(tensor::kDocumentTopics, select_rows(theta, items_.item_of));
    put_scorer(parts, data_, items_.ids, backend_.download(factors_->users()), std::move(vectors));
  }

 private:
  double likes() const { return static_cast<double>(data_.likes->by_user.values.size()); }
  DeviceRows liked(DeviceRows rows) const { return rows.slice(0, items_.liked); }
  DeviceRows cold(DeviceRows rows) const { return rows.slice(items_.liked, items_.cold()); }

  /// LDA's counts under this model's prior. Sparser proportions lose much of the recall.
  Matrix starting_proportions(const Topics& lda) const {
    const Matrix by_document = lda.document_proportions(0, lda.documents().size());
    const double alpha_sum = std::accumulate(lda.alpha().begin(), lda.alpha().end(), 0.0);
    const std::vector<std::int64_t> first_token = token_offsets(data_.documents->bags);
    Matrix theta(items_.ids.size(), lda.count(), 1.0F / lda.count());
    for (std::int32_t d = 0; d < by_document.rows; ++d) {
      const double length = first_token[d + 1] - first_token[d];
      for (std::int32_t k = 0; k < lda.count(); ++k) {
        theta[items_.item_of[d]][k] = (by_document[d][k] * (length + alpha_sum) + smoothing_) /
                                      (length + alpha_sum + smoothing_ * lda.count());
      }
    }
    return theta;
  }

  /// One expectation, from both sides, then the exact maximum in phi and in theta.
  void update_topics() {
    backend_.expected_counts(*by_item_, theta_, phi_, counts_);
    backend_.expected_counts(*by_word_, phi_, theta_, phi_);
    backend_.normalize_columns(phi_, word_smoothing_, topic_tokens_);
    backend_.fit_proportions(liked(counts_), factors_->items(),
                             {smoothing_, factors_->lambda_item()}, liked(theta_));
    backend_.fit_proportions(cold(counts_), cold(theta_), {smoothing_, 0}, cold(theta_));
  }

  const Dataset& data_;
  Backend& backend_;
  Items items_;
  std::int64_t sweeps_;
  float smoothing_, word_smoothing_;
  bool learns_topics_;
  std::optional<ImplicitFactors> factors_;
  std::unique_ptr<DeviceSparse> by_item_, by_word_;
  DeviceMatrix theta_, phi_, counts_, topic_tokens_;
};

std::unique_ptr<Trainer> make_trainer(const TrainingContext& context, Options& options) {
  const Corpus& documents = *context.data.documents;
  const Likes& likes = *context.data.likes;
  Items items(documents, likes.items);
  if (items.with_both() == 0) {
    throw InputError(
        fmt::format("no liked item has a document: the likes have ids such as '{}', the documents "
                    "such as '{}'; "
                    "see --id-column",
                    likes.items[0], documents.ids[0]));
  }
  context.notes(fmt::format("items: {} with likes and text, {} with likes only, {} with text only",
                            items.with_both(), items.liked - items.with_both(), items.cold()));
  options.set_if_absent("topics", topics_for(documents.ids.size()));
  return std::make_unique<CtrTrainer>(context, options, std::move(items));
}

Matrix infer(const Model& model, SparseView bags, Backend& backend) {
  const Topics topics(model);
  tensor::require(topics.count() <= kMaxRank, tensor::kAlpha);
  return proportions_from_text(copy_of(bags), backend.upload(model.matrix(tensor::kWordTopics)),
                               topics.alpha()[0], backend);
}

}  // namespace

ModelSpec ctr_spec() {
  std::vector<OptionSpec> options = ImplicitFactors::options(10);
  options.insert(options.begin(), {rank_option("topics", std::nullopt, kMaxRank),
                                   iterations_option(15), seed_option()});
  options.insert(
      options.end(),
      {integer_option("lda-iterations", "Sweeps of the LDA that it starts from", 300, 1, 1e9),
       real_option("smoothing", "Prior count of each topic in an item", 1, 1e-4, 1e4),
       flag_option("fixed-topics", "Keep the topics and proportions that LDA found")});
  return {{"ctr",
           "Topics and recommendations from text and likes together, new items included",
           {{.documents = true, .likes = true}},
           options},
          make_trainer,
          infer,
          solve_new_users,
          infer};
}

}  // namespace topick
