// An item's score is its number of likes, for everyone.
#include "models/closed_form.hpp"
#include "models/common.hpp"

namespace topick {
namespace {

std::unique_ptr<Trainer> make_trainer(const TrainingContext& context, Options& /*options*/) {
  return std::make_unique<ClosedForm>(
      "popularity", context.data, [&data = context.data](ModelParts& parts) {
        const std::vector<std::int32_t> counts = column_counts(data.likes->by_user);
        Matrix items(std::ssize(counts), 1);
        items.values.assign(counts.begin(), counts.end());
        put_scorer(parts, data, data.likes->items, Matrix(data.likes->users.size(), 1, 1),
                   std::move(items));
      });
}

Matrix anyone(const Model& /*model*/, MatrixView /*items*/, SparseView likes,
              Backend& /*backend*/) {
  return {likes.rows(), 1, 1};
}

}  // namespace

ModelSpec popularity_spec() {
  return {{"popularity", "Baseline: the most liked items", {{.likes = true}}},
          make_trainer,
          nullptr,
          anyone};
}

}  // namespace topick
