#include "topick/recommend.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/tensor_names.hpp"
#include "models/model_spec.hpp"
#include "topick/error.hpp"
#include "topick/topics.hpp"

namespace topick {
namespace {

/// The known items among `ids`, sorted and without repeats.
std::vector<std::int32_t> known_items(LabelsView items, LabelsView ids, std::string_view noun,
                                      const Notes& notes) {
  std::vector<std::int32_t> found = find_labels(items, ids);
  if (found.empty()) throw InputError(fmt::format("there are no {}", noun));
  const auto first_unknown = std::ranges::find(found, -1) - found.begin();
  if (const std::size_t unknown = std::erase(found, -1); found.empty()) {
    throw InputError(
        fmt::format("the model knows none of the {}, such as '{}'; its ids look like '{}'", noun,
                    ids[0], items[0]));
  } else if (unknown > 0) {
    notes(fmt::format("the model does not know {} of the {}, such as '{}'", unknown, noun,
                      ids[first_unknown]));
  }
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

}  // namespace

Recommender::Recommender(Model model, const Catalogue& catalogue, Device device, const Notes& notes)
    : scorer_(std::move(model)),
      device_(std::move(device)),
      items_(scorer_.items),
      titles_(scorer_.item_titles),
      vectors_(scorer_.item_vectors) {
  if (catalogue.new_items) add_items(*catalogue.new_items, notes);
  if (catalogue.candidates) keep_candidates(*catalogue.candidates, notes);
  ranker_ = device_.backend().ranker(candidates_.empty() ? vectors_ : candidate_vectors_);
}

Recommender::~Recommender() = default;

void Recommender::add_items(const Corpus& documents, const Notes& notes) {
  const ModelSpec::FoldIn vectors_of = model_spec(scorer_.model.kind()).vectors_of_new_items;
  if (vectors_of == nullptr) {
    throw InputError(scorer_.model.kind() + " cannot score an item by its text; ctr can");
  }
  check_bags(documents.bags, Topics(scorer_.model).words().size());
  const std::vector<std::int32_t> places = find_labels(items_, documents.ids);
  const bool titled = !titles_.empty() || !documents.titles.empty();
  all_items_ = Labels(items_);
  all_titles_ = Labels(titles_);
  while (titled && all_titles_.size() < all_items_.size()) all_titles_.push_back("");
  std::vector<std::int32_t> fresh;
  for (std::int32_t document = 0; document < documents.ids.size(); ++document) {
    if (places[document] >= 0) continue;
    fresh.push_back(document);
    all_items_.push_back(documents.ids[document]);
    if (titled) all_titles_.push_back(documents.titles.empty() ? "" : documents.titles[document]);
  }
  if (fresh.size() < places.size()) {
    notes(fmt::format("{} of the {} new items have ids that the model knows, and keep its vectors",
                      places.size() - fresh.size(), places.size()));
  }
  const Matrix added =
      vectors_of(scorer_.model, select_rows(documents.bags, fresh), device_.backend());
  tensor::require(added.columns == vectors_.columns, tensor::kItemVectors);
  all_vectors_.columns = vectors_.columns;
  all_vectors_.append(vectors_);
  all_vectors_.append(added);
  items_ = all_items_;
  titles_ = all_titles_;
  vectors_ = all_vectors_;
}

void Recommender::keep_candidates(LabelsView ids, const Notes& notes) {
  candidates_ = known_items(items_, ids, "candidates", notes);
  candidate_vectors_ = select_rows(vectors_, candidates_);
  candidate_of_item_.assign(items_.size(), -1);
  for (std::int32_t i = 0; i < std::ssize(candidates_); ++i) candidate_of_item_[candidates_[i]] = i;
}

std::vector<std::int32_t> Recommender::find_users(LabelsView ids) const {
  std::vector<std::int32_t> found = find_labels(users(), ids);
  if (const auto unknown = std::ranges::find(found, -1); unknown != found.end()) {
    throw InputError(
        fmt::format("the model has no user '{}'; for a new user, give their items with --liked",
                    ids[unknown - found.begin()]));
  }
  return found;
}

std::vector<Recommendations> Recommender::for_users(std::span<const std::int32_t> users,
                                                    std::int32_t n) const {
  for (const std::int32_t user : users) {
    if (user < 0 || user >= scorer_.users.size())
      throw InputError(fmt::format("there is no user at position {}", user));
  }
  return rank(select_rows(scorer_.user_vectors, users), select_rows(scorer_.likes, users), n);
}

Recommendations Recommender::for_likes(LabelsView liked, std::int32_t n, const Notes& notes) const {
  const auto vectors_of = model_spec(scorer_.model.kind()).vectors_of_new_users;
  if (vectors_of == nullptr) throw InputError(scorer_.model.kind() + " cannot serve new users");
  SparseRows likes{items_.size()};
  for (const std::int32_t item : known_items(items_, liked, "liked items", notes))
    likes.add(item, 1);
  likes.end_row();
  const Matrix vector = vectors_of(scorer_.model, vectors_, likes, device_.backend());
  tensor::require(vector.columns == vectors_.columns, tensor::kItemVectors);
  return rank(vector, std::move(likes), n).front();
}

std::vector<Recommendations> Recommender::rank(MatrixView vectors, SparseRows liked,
                                               std::int32_t n) const {
  if (n < 1) throw InputError("-n must be at least 1");
  const std::int32_t pool = candidates_.empty() ? items_.size() : std::ssize(candidates_);
  if (!candidates_.empty()) liked = rename_columns(liked, candidate_of_item_, pool);
  n = std::min(n, pool);
  std::vector<RankKey> keys = ranker_->best(vectors, liked, n);

  std::vector<Recommendations> lists(vectors.rows);
  parallel_runs(vectors.rows, 64, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t row = first; row < last; ++row) {
      const std::span<RankKey> best = std::span(keys).subspan(row * n, n);
      std::ranges::sort(best, std::greater());
      lists[row].reserve(n);
      for (const RankKey key : best) {
        if (key == kNoItem) break;
        if (!std::isfinite(score_of(key))) throw Error("a score overflows: the model is unusable");
        lists[row].push_back(
            {candidates_.empty() ? item_of(key) : candidates_[item_of(key)], score_of(key)});
      }
    }
  });
  return lists;
}

}  // namespace topick
