// The cosine between an item's tf-idf vector and the sum of those that the user likes.
#include "core/build_rows.hpp"
#include "core/tensor_names.hpp"
#include "models/closed_form.hpp"
#include "models/common.hpp"
#include "models/items.hpp"
#include "models/neighbours.hpp"
#include "models/tfidf_weights.hpp"
#include "topick/scorer.hpp"

namespace topick {
namespace {

class TfidfScoring final : public Scoring {
 public:
  TfidfScoring(const Model& model, SparseView new_bags)
      : by_item_(tfidf_rows(item_bags(model, new_bags),
                            inverse_document_frequencies(model.sparse(tensor::kBags)))),
        by_word_(transposed(by_item_)) {}

  Matrix score(const Queries& queries) const override {
    RowAccumulator sum(by_item_.columns);
    SparseRows profiles{by_item_.columns};
    for (std::int32_t row = 0; row < queries.likes.rows(); ++row) {
      for (const std::int32_t item : queries.likes.indices_of(row)) sum.add(by_item_, item);
      sum.flush(profiles);
    }
    return product_of(unit_rows(std::move(profiles)), by_word_);
  }

 private:
  SparseRows by_item_, by_word_;
};

std::unique_ptr<Trainer> make_trainer(const TrainingContext& context, Options& /*options*/) {
  const Dataset& data = context.data;
  const Items items(*data.documents, data.likes->items);
  require_shared_items(items.with_both(), data);
  return std::make_unique<ClosedForm>("tfidf", data, [&data, ids = items.ids](ModelParts& parts) {
    put_corpus_labels(parts, data);
    put_scorer(parts, data, ids);
  });
}

}  // namespace

ModelSpec tfidf_spec() {
  ModelSpec spec{{"tfidf",
                  "Baseline: items whose words are like those of a user's own",
                  {{.documents = true, .likes = true}}},
                 make_trainer};
  spec.make_scoring = [](const Model& model, MatrixView,
                         SparseView new_bags) -> std::unique_ptr<Scoring> {
    return std::make_unique<TfidfScoring>(model, new_bags);
  };
  return spec;
}

}  // namespace topick
