#include "topick/scorer.hpp"

#include "core/tensor_names.hpp"
#include "topick/error.hpp"

namespace topick {

bool Scorer::offered_by(const Model& model) { return model.has(tensor::kItemVectors); }

Scorer::Scorer(Model source) : model(std::move(source)) {
  using namespace tensor;
  if (!offered_by(model)) {
    throw InputError("this " + model.kind() +
                     " model was trained without --likes, so it cannot recommend");
  }
  users = model.labels(kUsers);
  items = model.labels(kItems);
  item_titles = optional_titles(model, kItemTitles, items.size());
  user_vectors = model.matrix(kUserVectors);
  item_vectors = model.matrix(kItemVectors);
  likes = model.sparse(kLikes);
  require(user_vectors.rows == users.size() && user_vectors.columns > 0, kUserVectors);
  require(item_vectors.rows == items.size() && item_vectors.columns == user_vectors.columns,
          kItemVectors);
  require(likes.rows() == users.size() && likes.columns <= items.size(), kLikes);
}

}  // namespace topick
