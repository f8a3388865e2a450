// Collaborative topic regression (Wang and Blei 2011). An item's vector v_j is its topic
// proportions theta_j plus an offset that its readers pay for. To ImplicitFactors' objective it
// adds
//   sum_jw n_jw ln(theta_j . phi_w) + s sum ln theta_jk + eta sum ln phi_kw.
// An item without likes has no offset: its text shapes the topics, and it is scored by u . theta.
// Ratings take the place of likes once RatingLevels has taken their biases out.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/tensor_names.hpp"
#include "models/common.hpp"
#include "models/ctr_aliases.hpp"
#include "models/gibbs_trainer.hpp"
#include "models/implicit_factors.hpp"
#include "models/items.hpp"
#include "models/rating_levels.hpp"
#include "models/warm_start.hpp"
#include "topick/error.hpp"
#include "topick/topics.hpp"

namespace topick {
namespace {

constexpr int kFoldInSteps = 30;
constexpr double kLeastSmoothing = 1e-4;  // keeps the proportions' logarithms finite
constexpr double kLambdaItemForLikes = 10;
constexpr double kLambdaItemForRatings = 100;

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
        smoothing_(std::max(options.real("smoothing"), kLeastSmoothing)),
        learns_topics_(!options.flag("fixed-topics")) {
    Matrix theta = context.resumes("ctr") ? blank_topics(options.integer("topics"))
                   : context.start        ? resume_topics(*context.start)
                                          : start_from(fit_lda(context, options));
    theta_ = backend_.upload(theta);
    counts_ = backend_.zeros(theta_.rows, theta_.columns);
    if (context.start) resume_items(*context.start, items_.ids, theta);
    const MatrixView vectors = theta.view().slice(0, items_.liked);
    if (data_.ratings) {
      levels_.emplace(pairs());
      residuals_ = levels_->residuals(pairs());
      factors_.emplace(residuals_, Feedback::kResiduals, backend_.upload(vectors), options,
                       backend_);
    } else {
      factors_.emplace(data_.likes->by_user, Feedback::kLikes, backend_.upload(vectors), options,
                       backend_);
    }

    SparseRows bags = select_rows(data_.documents->bags, items_.document_of);
    by_word_ = backend_.upload_transposed(bags);
    by_item_ = backend_.upload(std::move(bags));
    // A model keeps no proportions for items without text: this finds them from the vectors.
    if (context.start && learns_topics_) update_topics();
  }

  Stage stage() const override {
    const std::string noun = levels_ ? "rating" : "like";
    return {"ctr", sweeps_, likes(), noun + "s", "objective/" + noun};
  }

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

  void name_state(TrainerState& state) override {
    factors_->name_state(state);
    state.keep("item_topics", theta_);
    state.keep("word_topics", phi_);
    state.keep("topic_tokens", topic_tokens_);
    state.keep("beta", word_smoothing_);
  }

  void snapshot(ModelParts& parts) override {
    by_item_.reset();
    by_word_.reset();
    counts_ = {};
    auto [users, vectors] = factors_->release_users_and_items();
    // Folded in afresh, so that the same text has the same vector now and at query time.
    const Matrix cold_theta = proportions_from_text(
        select_rows(data_.documents->bags, std::span(items_.document_of).subspan(items_.liked)),
        phi_, smoothing_, backend_);
    Matrix theta = backend_.download(liked(theta_));
    theta.append(cold_theta);
    vectors.append(cold_theta);
    if (levels_) {
      levels_->fit_topic_biases(theta, pairs(), backend_);
      levels_->put(parts);
      users = levels_->user_vectors(users);
      vectors = levels_->item_vectors(vectors);
    }

    put_corpus_labels(parts, data_);
    parts.put(tensor::kAlpha, std::vector<float>(theta.columns, smoothing_));
    parts.put(tensor::kBeta, std::vector{word_smoothing_});
    parts.put(tensor::kTopicTokens, backend_.download(topic_tokens_).values);
    parts.put(tensor::kWordTopics, backend_.download(phi_));
    parts.put(tensor::kDocumentTopics, select_rows(theta, items_.item_of));
    put_scorer(parts, data_, items_.ids, std::move(users), std::move(vectors));
  }

 private:
  SparseView pairs() const { return data_.ratings ? data_.ratings->by_user : data_.likes->by_user; }
  double likes() const { return static_cast<double>(pairs().entries()); }
  DeviceRows liked(DeviceRows rows) const { return rows.slice(0, items_.liked); }
  DeviceRows cold(DeviceRows rows) const { return rows.slice(items_.liked, items_.cold()); }

  /// Placeholders of the right shapes, for a checkpoint to fill.
  Matrix blank_topics(std::int32_t topics) {
    word_smoothing_ = 1;
    phi_ = backend_.zeros(data_.documents->bags.columns, topics);
    topic_tokens_ = backend_.zeros(1, topics);
    backend_.normalize_columns(phi_, word_smoothing_, topic_tokens_);
    return {items_.ids.size(), topics, 1.0F / topics};
  }

  /// Takes LDA's topics, and returns the items' proportions: its counts under this model's prior.
  /// Sparser proportions lose much of the recall.
  Matrix start_from(const Topics& lda) {
    word_smoothing_ = lda.word_prior();
    phi_ = backend_.upload(lda.probabilities_by_word());
    topic_tokens_ = backend_.upload(MatrixView{lda.tokens().data(), 1, lda.count()});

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

  /// Takes an older model's topics, and returns the items' proportions. New and changed texts are
  /// folded in, and a new word starts in the topics of the documents that have it.
  Matrix resume_topics(const Model& start) {
    const Topics old(start);
    const SparseView bags = data_.documents->bags;
    const SparseView old_bags = start.sparse(tensor::kBags);
    tensor::require(old.count() <= kMaxRank && start.vector(tensor::kBeta).size() == 1,
                    tensor::kBeta);
    word_smoothing_ = start.vector(tensor::kBeta)[0];

    std::vector<std::int32_t> changed;
    Matrix theta(items_.ids.size(), old.count(), 1.0F / old.count());
    const Matrix old_theta = old.document_proportions(0, old_bags.rows());
    for (std::int32_t d = 0; d < bags.rows(); ++d) {
      if (d < old_bags.rows() && same_row(bags, d, old_bags, d)) {
        std::ranges::copy(old_theta[d], theta[items_.item_of[d]].begin());
      } else {
        changed.push_back(d);
      }
    }
    std::vector<std::int32_t> old_index(bags.columns, -1);
    std::iota(old_index.begin(), old_index.begin() + old_bags.columns, 0);
    const Matrix folded = proportions_from_text(
        rename_columns(select_rows(bags, changed), old_index, old_bags.columns),
        backend_.upload(old.probabilities_by_word()), smoothing_, backend_);

    Matrix counts = old.counts_by_word();
    counts.append(Matrix(bags.columns - old_bags.columns, old.count()));
    for (std::int64_t i = 0; i < folded.rows; ++i) {
      std::ranges::copy(folded[i], theta[items_.item_of[changed[i]]].begin());
      for_each_token(bags, changed[i], [&](std::int32_t word) {
        if (word >= old_bags.columns)
          std::ranges::transform(counts[word], folded[i], counts[word].begin(), std::plus());
      });
    }
    phi_ = backend_.upload(counts);
    topic_tokens_ = backend_.zeros(1, old.count());
    backend_.normalize_columns(phi_, word_smoothing_, topic_tokens_);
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
  std::optional<RatingLevels> levels_;
  SparseRows residuals_;
  std::optional<ImplicitFactors> factors_;
  std::unique_ptr<DeviceSparse> by_item_, by_word_;
  DeviceMatrix theta_, phi_, counts_, topic_tokens_;
};

std::unique_ptr<Trainer> make_trainer(const TrainingContext& context, Options& options) {
  const Corpus& documents = *context.data.documents;
  const bool rated = context.data.ratings.has_value();
  const Labels& liked = rated ? context.data.ratings->items : context.data.likes->items;
  const std::string_view likes = rated ? "ratings" : "likes";
  Items items(documents, liked);
  require_shared_items(items.with_both(), context.data);
  ImplicitFactors::check(options);
  context.notes(fmt::format("items: {1} with {0} and text, {2} with {0} only, {3} with text only",
                            likes, items.with_both(), items.liked - items.with_both(),
                            items.cold()));
  options.set_if_absent("lambda-item", rated ? kLambdaItemForRatings : kLambdaItemForLikes);
  options.set_if_absent("topics", topics_for(documents.ids.size()));
  return std::make_unique<CtrTrainer>(context, options, std::move(items));
}

Matrix infer(const Model& model, SparseView bags, Backend& backend) {
  const Topics topics(model);
  tensor::require(topics.count() <= kMaxRank, tensor::kAlpha);
  return proportions_from_text(copy_of(bags), backend.upload(model.matrix(tensor::kWordTopics)),
                               topics.alpha()[0], backend);
}

Matrix vectors_of_new_users(const Model& model, MatrixView items, SparseView likes,
                            Backend& backend) {
  return model.has(tensor::kRatings)
             ? RatingLevels::vectors_of_new_users(model, items, likes, backend)
             : solve_new_users(model, items, likes, backend);
}

Matrix vectors_of_new_items(const Model& model, SparseView bags, Backend& backend) {
  const Matrix theta = infer(model, bags, backend);
  return model.has(tensor::kRatings) ? RatingLevels::vectors_of_new_items(model, theta) : theta;
}

}  // namespace

ModelSpec ctr_spec() {
  std::vector<OptionSpec> options = ImplicitFactors::options();
  options.insert(options.begin(), {rank_option("topics", std::nullopt, kMaxRank),
                                   iterations_option(15), seed_option()});
  options.insert(
      options.end(),
      {integer_option("lda-iterations", "Sweeps of the LDA that it starts from", 300, 1, 1e9),
       real_option("smoothing", "Prior count of each topic in an item", 1, 0, 1e4),
       flag_option("fixed-topics", "Keep the topics and proportions that LDA found")});
  return {{"ctr",
           "Topics and recommendations from text with likes or ratings, new items included",
           {{.documents = true, .likes = true}, {.documents = true, .ratings = true}},
           options,
           ctr_aliases()},
          make_trainer,
          infer,
          vectors_of_new_users,
          vectors_of_new_items};
}

}  // namespace topick
