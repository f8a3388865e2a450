#include <array>
#include <cmath>
#include <numeric>

#include "core/parallel.hpp"
#include "eval/audience.hpp"
#include "eval/quality.hpp"
#include "topick/error.hpp"

namespace topick {
namespace {

constexpr std::array kHitCutoffs{1, 5, 10};

/// How one user's list did, down to a cut-off.
struct Outcome {
  std::span<const std::int32_t> ranks;  ///< of the hits, from 1
  double likes;
  double cutoff;
};

double hits(const Outcome& outcome) { return outcome.ranks.size(); }
double recall(const Outcome& outcome) { return hits(outcome) / outcome.likes; }
double precision(const Outcome& outcome) { return hits(outcome) / outcome.cutoff; }

double ndcg(const Outcome& outcome) {
  double gain = 0, ideal = 0;
  for (const std::int32_t rank : outcome.ranks) gain += 1 / std::log2(rank + 1.0);
  for (std::int64_t rank = 1; rank <= std::min(outcome.likes, outcome.cutoff); ++rank)
    ideal += 1 / std::log2(rank + 1.0);
  return gain / ideal;
}

double average_precision(const Outcome& outcome) {
  double sum = 0;
  for (double found = 0; const std::int32_t rank : outcome.ranks) sum += ++found / rank;
  return sum / std::min(outcome.likes, outcome.cutoff);
}

/// The test likes of one scope, and how they rank in its pool of places.
class Ranking {
 public:
  Ranking(const Audience& audience, Scope scope, std::vector<bool> pool)
      : audience_(audience),
        scope_(scope),
        pool_(std::move(pool)),
        likes_(audience.users.size()),
        takes_part_(likes_.size()),
        aucs_(likes_.size()),
        hit_ranks_(likes_.size()),
        best_ranks_(pool_.size(), INT32_MAX) {
    for (std::int32_t user = 0; user < audience.users.size(); ++user) {
      for (const std::int32_t item : audience.by_user.indices_of(user)) {
        if (!audience.covers(scope, item)) continue;
        ++likes_[user];
        const std::int32_t place = audience.place_of[item];
        if (place >= 0 && pool_[place] &&
            !std::ranges::binary_search(audience.history(user), place))
          findable_.add(place, 1);
      }
      std::sort(findable_.indices.begin() + findable_.offsets.back(), findable_.indices.end());
      findable_.end_row();
      takes_part_[user] = likes_[user] > 0;
      aucs_[user] = takes_part_[user] / 2;  // until scores break the ties
    }
  }

  void make_lists(const Catalogue& catalogue, std::int32_t length, const Device& device) {
    Labels ids;
    for (std::int32_t place = 0; place < std::ssize(pool_); ++place) {
      if (pool_[place]) ids.push_back(audience_.recommender.items()[place]);
    }
    if (ids.empty()) return;
    length = std::min(length, ids.size());
    std::optional<Recommender> own;
    if (scope_ != Scope::kAll)
      own.emplace(audience_.scorer.model, Catalogue{catalogue.new_items, std::move(ids)}, device);
    const Recommender& recommender = own ? *own : audience_.recommender;
    const std::int64_t width = 4 * std::int64_t{length} + audience_.scorer.user_vectors.columns;
    audience_.in_batches(width, [&](auto users, auto query) {
      const std::vector<Recommendations> lists = lists_for(recommender, query, length);
      for (std::size_t i = 0; i < users.size(); ++i) take_list(users[i], lists[i]);
    });
  }

  /// A like that cannot be recommended loses to every item.
  void take_scores(std::int32_t user, std::span<const float> scores) {
    if (likes_[user] == 0) return;
    std::vector<bool> is_rival = pool_;
    std::vector<float> liked;
    for (const std::int32_t place : audience_.history(user)) is_rival[place] = false;
    for (const std::int32_t place : findable_.view().indices_of(user)) {
      is_rival[place] = false;
      liked.push_back(scores[place]);
    }
    std::ranges::sort(liked);
    std::int64_t rivals = 0, half_wins = 0;
    for (std::size_t place = 0; place < scores.size(); ++place) {
      if (!is_rival[place]) continue;
      const auto ties = std::ranges::equal_range(liked, scores[place]);
      half_wins += 2 * (liked.end() - ties.end()) + std::ssize(ties);
      ++rivals;
    }
    if (rivals > 0) aucs_[user] = 0.5 * half_wins / (rivals * likes_[user]);
  }

  void report(const EvaluationSettings& settings, Evaluation& result) const {
    const auto add = [&](std::string_view name, double (*metric)(const Outcome&),
                         std::span<const std::int32_t> cutoffs) {
      for (const std::int32_t cutoff : cutoffs) {
        result.measures.push_back(ratio_of(scope_, fmt::format("{}@{}", name, cutoff),
                                           by_user(metric, cutoff), takes_part_));
      }
    };
    add("recall", recall, settings.cutoffs);
    add("precision", precision, settings.cutoffs);
    add("ndcg", ndcg, settings.cutoffs);
    add("map", average_precision, settings.cutoffs);
    add("hits", hits, kHitCutoffs);
    if (settings.auc) result.measures.push_back(ratio_of(scope_, "auc", aucs_, takes_part_));

    const std::int64_t pool = std::ranges::count(pool_, true);
    for (const std::int32_t cutoff : settings.cutoffs) {
      const double listed =
          std::ranges::count_if(best_ranks_, [&](std::int32_t rank) { return rank <= cutoff; });
      result.measures.push_back(
          {scope_, fmt::format("coverage@{}", cutoff), pool == 0 ? 0 : listed / pool});
    }
    const std::int64_t likes = std::llround(std::accumulate(likes_.begin(), likes_.end(), 0.0));
    result.counts.push_back({scope_, "users", std::ranges::count(takes_part_, 1)});
    result.counts.push_back({scope_, "likes", likes});
    result.counts.push_back({scope_, "unreachable_likes", likes - findable_.view().entries()});
    result.counts.push_back({scope_, "candidates", pool});
  }

 private:
  static auto lists_for(const Recommender& recommender, std::span<const std::int32_t> users,
                        std::int32_t length) {
    return recommender.for_users(users, length);
  }
  static auto lists_for(const Recommender& recommender, SparseView likes, std::int32_t length) {
    return recommender.for_likes(likes, length);
  }

  void take_list(std::int32_t user, const Recommendations& list) {
    if (likes_[user] == 0) return;
    for (std::int32_t rank = 1; rank <= std::ssize(list); ++rank) {
      const std::int32_t place = list[rank - 1].item;
      best_ranks_[place] = std::min(best_ranks_[place], rank);
      if (std::ranges::binary_search(findable_.view().indices_of(user), place))
        hit_ranks_[user].push_back(rank);
    }
  }

  std::vector<double> by_user(double (*metric)(const Outcome&), std::int32_t cutoff) const {
    std::vector<double> values(likes_.size());
    for (std::size_t user = 0; user < values.size(); ++user) {
      const std::vector<std::int32_t>& ranks = hit_ranks_[user];
      const std::span within(ranks.begin(), std::ranges::upper_bound(ranks, cutoff));
      if (!within.empty())
        values[user] = metric({within, likes_[user], static_cast<double>(cutoff)});
    }
    return values;
  }

  const Audience& audience_;
  Scope scope_;
  std::vector<bool> pool_;
  SparseRows findable_;  ///< users x places: the likes that a list could hold
  std::vector<double> likes_, takes_part_, aucs_;
  std::vector<std::vector<std::int32_t>> hit_ranks_;
  std::vector<std::int32_t> best_ranks_;  ///< by place, in any list
};

/// The candidates, or the warm or cold ones among them. Unless candidates are named, cold likes
/// compete only with the other cold items of the test.
std::vector<bool> pool_of(const Audience& audience, const Catalogue& catalogue, Scope scope) {
  const LabelsView places = audience.recommender.items();
  const bool is_listed = catalogue.candidates || scope == Scope::kCold;
  std::vector<bool> pool(places.size(), !is_listed);
  if (is_listed) {
    for (const std::int32_t place :
         catalogue.candidates ? find_labels(places, *catalogue.candidates) : audience.place_of) {
      if (place >= 0) pool[place] = true;
    }
  }
  for (std::int32_t place = 0; place < places.size() && scope != Scope::kAll; ++place) {
    if (audience.is_warm[place] != (scope == Scope::kWarm)) pool[place] = false;
  }
  return pool;
}

}  // namespace

void measure_likes(const Model& model, const TestData& test, const EvaluationSettings& settings,
                   const Device& device, const Notes& notes, Evaluation& result) {
  if (settings.cutoffs.empty() || std::ranges::min(settings.cutoffs) < 1)
    throw InputError("--at needs cut-offs of 1 or more");
  const Audience audience(model, *test.held_out.likes, test, device, notes);
  audience.report("test like", notes, result);

  const std::int32_t length = std::max(std::ranges::max(settings.cutoffs), kHitCutoffs.back());
  std::vector<Ranking> rankings;
  for (const Scope scope : audience.scopes()) {
    rankings.emplace_back(audience, scope, pool_of(audience, test.catalogue, scope))
        .make_lists(test.catalogue, length, device);
  }
  if (settings.auc) {
    audience.in_batches(audience.recommender.items().size(), [&](auto users, auto query) {
      const Matrix scores = audience.recommender.scores(query);
      parallel_for(scores.rows, [&](std::int64_t row) {
        for (Ranking& ranking : rankings) ranking.take_scores(users[row], scores[row]);
      });
    });
  }
  for (const Ranking& ranking : rankings) ranking.report(settings, result);
}

}  // namespace topick
