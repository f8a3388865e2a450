#include "topick/recommend.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "algebra/panel.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/tensor_names.hpp"
#include "cpu/shortlist.hpp"
#include "models/common.hpp"
#include "models/model_spec.hpp"
#include "topick/error.hpp"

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

/// Queries x items, with the bits that the CPU's ranker gives.
Matrix inner_products(MatrixView queries, MatrixView items) {
  constexpr std::int64_t kRunItems = 384;
  static_assert(Scoring::kBatch <= kLanes);
  const Panel panel = panel_of(queries);
  Matrix scores(queries.rows, items.rows);
  for (std::int64_t first = 0; first < items.rows; first += kRunItems) {
    const Panel run = product(items.slice(first, std::min(kRunItems, items.rows - first)), panel);
    for (std::int64_t query = 0; query < queries.rows; ++query)
      std::ranges::transform(run, &scores[query][first],
                             [&](const Lanes& item) { return item.of[query]; });
  }
  return scores;
}

}  // namespace

struct Recommender::Batch {
  Queries queries() const { return {likes, users, vectors}; }

  SparseRows likes;
  std::vector<std::int32_t> users;
  Matrix vectors;
};

Recommender::Recommender(Model model, const Catalogue& catalogue, Device device, const Notes& notes)
    : scorer_(std::move(model)),
      device_(std::move(device)),
      items_(scorer_.items),
      titles_(scorer_.item_titles),
      vectors_(scorer_.item_vectors) {
  if (catalogue.new_items) add_items(*catalogue.new_items, notes);
  if (catalogue.candidates) keep_candidates(*catalogue.candidates, notes);
  if (const auto make_scoring = model_spec(scorer_.model.kind()).make_scoring) {
    scoring_ = make_scoring(scorer_.model, vectors_, new_bags_);
    return;
  }
  tensor::require(scorer_.has_vectors(), tensor::kItemVectors);
  candidate_vectors_ = select_rows(vectors_, candidates_);
  ranker_ = device_.backend().ranker(candidates_.empty() ? vectors_ : candidate_vectors_);
}

Recommender::~Recommender() = default;

void Recommender::add_items(const Corpus& documents, const Notes& notes) {
  check_bags(documents.bags, vocabulary_of(scorer_.model).size());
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
  items_ = all_items_;
  titles_ = all_titles_;
  new_bags_ = select_rows(documents.bags, fresh);
  if (!scorer_.has_vectors()) return;

  const ModelSpec::FoldIn vectors_of = model_spec(scorer_.model.kind()).vectors_of_new_items;
  if (vectors_of == nullptr)
    throw InputError(scorer_.model.kind() + " cannot score an item by its text");
  const Matrix added = vectors_of(scorer_.model, new_bags_, device_.backend());
  tensor::require(added.columns == vectors_.columns, tensor::kItemVectors);
  all_vectors_.columns = vectors_.columns;
  all_vectors_.append(vectors_);
  all_vectors_.append(added);
  vectors_ = all_vectors_;
}

void Recommender::keep_candidates(LabelsView ids, const Notes& notes) {
  candidates_ = known_items(items_, ids, "candidates", notes);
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

Recommender::Batch Recommender::batch_of(std::span<const std::int32_t> users) const {
  for (const std::int32_t user : users) {
    if (user < 0 || user >= scorer_.users.size())
      throw InputError(fmt::format("there is no user at position {}", user));
  }
  Batch batch{select_rows(scorer_.likes, users),
              {users.begin(), users.end()},
              select_rows(scorer_.user_vectors, users)};
  batch.likes.columns = items_.size();
  return batch;
}

Recommender::Batch Recommender::batch_of(SparseView likes) const {
  if (!is_well_formed(likes) || likes.columns != items_.size()) {
    throw InputError(
        "new users' likes must be sorted, compressed rows, with a column for each item");
  }
  Batch batch{copy_of(likes), std::vector<std::int32_t>(likes.rows(), -1)};
  if (!scorer_.has_vectors()) return batch;
  const auto vectors_of = model_spec(scorer_.model.kind()).vectors_of_new_users;
  if (vectors_of == nullptr) throw InputError(scorer_.model.kind() + " cannot serve new users");
  batch.vectors = vectors_of(scorer_.model, vectors_, batch.likes, device_.backend());
  tensor::require(batch.vectors.columns == vectors_.columns, tensor::kItemVectors);
  return batch;
}

std::vector<Recommendations> Recommender::for_users(std::span<const std::int32_t> users,
                                                    std::int32_t n) const {
  return rank(batch_of(users), n);
}

std::vector<Recommendations> Recommender::for_likes(SparseView likes, std::int32_t n) const {
  return rank(batch_of(likes), n);
}

Recommendations Recommender::for_likes(LabelsView liked, std::int32_t n, const Notes& notes) const {
  const float value = value_of_a_like(scorer_);
  SparseRows likes{items_.size()};
  for (const std::int32_t item : known_items(items_, liked, "liked items", notes))
    likes.add(item, value);
  likes.end_row();
  return for_likes(likes, n).front();
}

Matrix Recommender::scores(std::span<const std::int32_t> users) const {
  return score(batch_of(users));
}
Matrix Recommender::scores(SparseView likes) const { return score(batch_of(likes)); }

void Recommender::visit_scores(std::span<const std::int32_t> users, const Visit& visit) const {
  score(batch_of(users), visit);
}
void Recommender::visit_scores(SparseView likes, const Visit& visit) const {
  score(batch_of(likes), visit);
}

void Recommender::score(const Batch& batch, const Visit& visit) const {
  parallel_runs(batch.likes.rows(), Scoring::kBatch, [&](std::int32_t first, std::int32_t last) {
    const Queries some = batch.queries().slice(first, last - first);
    const Matrix scores = scoring_ ? scoring_->score(some) : inner_products(some.vectors, vectors_);
    for (std::int32_t row = first; row < last; ++row) visit(row, scores[row - first]);
  });
}

Matrix Recommender::score(const Batch& batch) const {
  Matrix result(batch.likes.rows(), items_.size());
  score(batch, [&](std::int64_t row, std::span<const float> scores) {
    std::ranges::copy(scores, result[row].begin());
  });
  return result;
}

std::vector<RankKey> Recommender::rank_by_scoring(const Batch& batch, SparseView excluded,
                                                  std::int32_t n) const {
  std::vector<RankKey> keys(std::int64_t{excluded.rows()} * n, kNoItem);
  score(batch, [&](std::int64_t row, std::span<const float> scores) {
    std::vector<float> of_candidates(candidates_.size());
    for (std::size_t i = 0; i < candidates_.size(); ++i) of_candidates[i] = scores[candidates_[i]];
    cpu::Shortlist list(n, excluded.indices_of(row));
    list.offer(candidates_.empty() ? scores : of_candidates);
    std::ranges::copy(list.best(), &keys[row * n]);
  });
  return keys;
}

std::vector<Recommendations> Recommender::rank(const Batch& batch, std::int32_t n) const {
  if (n < 1) throw InputError("-n must be at least 1");
  const std::int32_t pool = candidates_.empty() ? items_.size() : std::ssize(candidates_);
  const SparseRows renamed =
      candidates_.empty() ? SparseRows() : rename_columns(batch.likes, candidate_of_item_, pool);
  const SparseView excluded = candidates_.empty() ? batch.likes : renamed;
  n = std::min(n, pool);
  std::vector<RankKey> keys =
      scoring_ ? rank_by_scoring(batch, excluded, n) : ranker_->best(batch.vectors, excluded, n);

  std::vector<Recommendations> lists(excluded.rows());
  parallel_runs(excluded.rows(), 64, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t row = first; row < last; ++row) {
      const std::span<RankKey> best = std::span(keys).subspan(row * n, n);
      cpu::sort_best_first(best);
      lists[row].reserve(n);
      for (const RankKey key : best) {
        if (key == kNoItem) break;
        lists[row].push_back({candidates_.empty() ? item_of(key) : candidates_[item_of(key)],
                              finite_score(score_of(key))});
      }
    }
  });
  return lists;
}

}  // namespace topick
