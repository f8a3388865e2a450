#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "text/wording.hpp"
#include "topick/evaluate.hpp"

namespace topick {

/// Test likes or ratings, matched by id with what a model knows. "Users" and "items" are the
/// test's; "places" are positions in Recommender::items().
class Audience {
 public:
  template <class Data>
  Audience(const Model& model, const Data& held_out, const TestData& test, const Device& device,
           const Notes& notes)
      : scorer(model),
        recommender(model, test.catalogue, device, notes),
        users(held_out.users),
        items(held_out.items),
        by_user(held_out.by_user),
        place_of(find_labels(recommender.items(), items)),
        is_warm(recommender.items().size()),
        positions_(find_labels(scorer.users, users)) {
    for (const std::int32_t place : scorer.likes.indices) is_warm[place] = true;
    if (test.known.likes) add_known(*test.known.likes, notes);
    if (test.known.ratings) add_known(*test.known.ratings, notes);
    for (std::int32_t user = 0; user < users.size(); ++user) {
      (positions_[user] >= 0   ? trained_
       : history(user).empty() ? unknown_
                               : folded_)
          .push_back(user);
    }
  }

  /// The places that a user is known to have liked or rated.
  std::span<const std::int32_t> history(std::int32_t user) const {
    if (positions_[user] >= 0) return scorer.likes.indices_of(positions_[user]);
    return known_.rows() == 0 ? std::span<const std::int32_t>() : known_.view().indices_of(user);
  }

  bool covers(Scope scope, std::int32_t item) const {
    const bool warm = place_of[item] >= 0 && is_warm[place_of[item]];
    return scope == Scope::kAll || warm == (scope == Scope::kWarm);
  }

  /// All; and if any test item or place is cold, those of warm and cold that have test items.
  std::vector<Scope> scopes() const {
    std::int32_t warm = 0;
    for (std::int32_t item = 0; item < items.size(); ++item) warm += covers(Scope::kWarm, item);
    const bool has_cold = warm < items.size();
    std::vector found{Scope::kAll};
    if (warm > 0 && (has_cold || std::ranges::count(is_warm, false) > 0))
      found.push_back(Scope::kWarm);
    if (has_cold) found.push_back(Scope::kCold);
    return found;
  }

  /// Calls `serve(users, query)` for the users that the model can serve, in batches that make
  /// about kBatchValues results of `width` each. The query is their positions or their likes.
  template <class Serve>
  void in_batches(std::int64_t width, Serve serve) const {
    const std::size_t size = std::max(kBatchValues / width, kLeastBatch);
    for (const std::vector<std::int32_t>* group : {&trained_, &folded_}) {
      for (std::size_t first = 0; first < group->size(); first += size) {
        const auto some = std::span(*group).subspan(first, std::min(size, group->size() - first));
        if (group == &folded_) {
          serve(some, select_rows(known_, some).view());
          continue;
        }
        std::vector<std::int32_t> positions;
        for (const std::int32_t user : some) positions.push_back(positions_[user]);
        serve(some, std::span<const std::int32_t>(positions));
      }
    }
  }

  /// Calls `visit(user, the score of each place)` for those users, on several threads at once.
  template <class Visit>
  void visit_scores(Visit visit) const {
    in_batches(kUsualHistory + scorer.user_vectors.columns, [&](auto some, auto query) {
      recommender.visit_scores(query, [&](std::int64_t row, std::span<const float> scores) {
        visit(some[row], scores);
      });
    });
  }

  /// Counts and notes what the model does not know, or knows only too well.
  void report(std::string_view noun, const Notes& notes, Evaluation& result) const {
    const auto count = [&](std::string name, std::int64_t value, const std::string& note) {
      result.counts.push_back({Scope::kAll, std::move(name), value});
      if (value > 0) notes(note);
    };
    count("unknown_users", std::ssize(unknown_),
          fmt::format("the model does not know {} of the {}, such as {}; --known folds users in",
                      unknown_.size(), count_of(users.size(), "test user"),
                      excerpt(users[unknown_.empty() ? 0 : unknown_[0]])));
    count("folded_in_users", std::ssize(folded_),
          fmt::format("folded in {}", count_of(std::ssize(folded_), "user")));

    const std::int64_t unknown = std::ranges::count(place_of, -1);
    count("unknown_items", unknown,
          fmt::format("the model does not know {} of the {}, such as {}", unknown,
                      count_of(items.size(), "test item"),
                      excerpt(items[std::ranges::min_element(place_of) - place_of.begin()])));

    std::int64_t seen = 0;
    for (std::int32_t user = 0; user < users.size(); ++user) {
      for (const std::int32_t item : by_user.indices_of(user))
        seen += std::ranges::binary_search(history(user), place_of[item]);
    }
    count(
        "already_seen", seen,
        fmt::format("the model has already seen {} of the {}: the test overlaps the training data",
                    seen, count_of(by_user.entries(), noun)));
  }

  const Scorer scorer;
  const Recommender recommender;
  const LabelsView users, items;
  const SparseView by_user;
  const std::vector<std::int32_t> place_of;  ///< -1 for an unknown item
  std::vector<bool> is_warm;                 ///< by place

 private:
  static constexpr std::int64_t kBatchValues = 1 << 22;
  static constexpr std::int64_t kUsualHistory = 256;
  static constexpr std::int64_t kLeastBatch = 16;

  template <class Data>
  void add_known(const Data& known, const Notes& notes) {
    const std::vector<std::int32_t> places = find_labels(recommender.items(), known.items);
    if (const std::int64_t unknown = std::ranges::count(places, -1); unknown > 0)
      notes(fmt::format("the model does not know {} of the {} in --known", unknown,
                        count_of(known.items.size(), "item")));
    known_ = rename_columns(select_rows(known.by_user, find_labels(known.users, users)), places,
                            recommender.items().size());
  }

  std::vector<std::int32_t> positions_;  ///< among the model's users, or -1
  SparseRows known_;                     ///< users x places, or no rows
  std::vector<std::int32_t> trained_, folded_, unknown_;
};

}  // namespace topick
