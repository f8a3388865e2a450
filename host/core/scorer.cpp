#include "topick/scorer.hpp"

#include "core/tensor_names.hpp"
#include "topick/error.hpp"

namespace topick {

bool Scorer::offered_by(const Model& model) { return model.has(tensor::kItems); }

Scorer::Scorer(Model source) : model(std::move(source)), of_ratings(model.has(tensor::kRatings)) {
  using namespace tensor;
  if (!offered_by(model)) {
    throw InputError("this " + model.kind() +
                     " model was trained without --likes, so it cannot recommend");
  }
  users = model.labels(kUsers);
  items = model.labels(kItems);
  item_titles = optional_titles(model, kItemTitles, items.size());
  likes = model.sparse(of_ratings ? kRatings : kLikes);
  require(likes.rows() == users.size() && likes.columns <= items.size() && !items.empty(), kLikes);
  if (!model.has(kItemVectors)) return;
  user_vectors = model.matrix(kUserVectors);
  item_vectors = model.matrix(kItemVectors);
  require(user_vectors.rows == users.size() && user_vectors.columns > 0, kUserVectors);
  require(item_vectors.rows == items.size() && item_vectors.columns == user_vectors.columns,
          kItemVectors);
}

}  // namespace topick
