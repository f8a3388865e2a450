#include <array>
#include <atomic>
#include <cmath>
#include <numeric>

#include "core/parallel.hpp"
#include "cpu/shortlist.hpp"
#include "eval/audience.hpp"
#include "eval/quality.hpp"
#include "models/model_spec.hpp"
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
  Ranking(const Audience& audience, Scope scope, std::vector<std::int32_t> pool,
          std::int32_t length)
      : audience_(audience),
        scope_(scope),
        pool_(std::move(pool)),
        position_(audience.recommender.items().size(), -1),
        length_(std::min<std::int64_t>(length, std::ssize(pool_))),
        likes_(audience.users.size()),
        takes_part_(likes_.size()),
        aucs_(likes_.size()),
        hit_ranks_(likes_.size()),
        best_ranks_(position_.size(), INT32_MAX) {
    for (std::int32_t i = 0; i < std::ssize(pool_); ++i) position_[pool_[i]] = i;
    for (std::int32_t user = 0; user < audience.users.size(); ++user) {
      for (const std::int32_t item : audience.by_user.indices_of(user)) {
        if (!audience.covers(scope, item)) continue;
        ++likes_[user];
        const std::int32_t place = audience.place_of[item];
        if (place >= 0 && position_[place] >= 0 &&
            !std::ranges::binary_search(audience.history(user), place))
          findable_.add(place, 1);
      }
      std::sort(findable_.indices.begin() + findable_.offsets.back(), findable_.indices.end());
      findable_.end_row();
      takes_part_[user] = likes_[user] > 0;
      aucs_[user] = takes_part_[user] / 2;  // until scores break the ties
    }
  }

  /// Leaves the search for inner products to the device.
  void make_lists(const Catalogue& catalogue, const Device& device) {
    if (pool_.empty()) return;
    std::optional<Recommender> own;
    if (scope_ != Scope::kAll) {
      Labels ids;
      for (const std::int32_t place : pool_) ids.push_back(audience_.recommender.items()[place]);
      own.emplace(audience_.scorer.model, Catalogue{catalogue.new_items, std::move(ids)}, device);
    }
    const Recommender& recommender = own ? *own : audience_.recommender;
    audience_.in_batches(
        length_ + audience_.scorer.user_vectors.columns, [&](auto users, auto query) {
          const std::vector<Recommendations> lists = lists_for(recommender, query, length_);
          parallel_runs(std::ssize(users), 256, [&](std::int64_t first, std::int64_t last) {
            for (std::int64_t i = first; i < last; ++i) take_list(users[i], lists[i]);
          });
        });
  }

  /// In place of make_lists, from the score of every place.
  void take_scores(std::int32_t user, std::span<const float> scores, bool wants_auc) {
    if (likes_[user] == 0 || pool_.empty()) return;
    std::vector<float> gathered(pool_.size() < scores.size() ? pool_.size() : 0);
    for (std::size_t i = 0; i < gathered.size(); ++i) gathered[i] = scores[pool_[i]];
    const std::span<const float> pooled = gathered.empty() ? scores : gathered;
    std::vector<std::int32_t> known;
    for (const std::int32_t place : audience_.history(user)) {
      if (position_[place] >= 0) known.push_back(position_[place]);
    }

    cpu::Shortlist shortlist(length_, known);
    shortlist.offer(pooled);
    const std::span<RankKey> best = shortlist.best();
    cpu::sort_best_first(best);
    Recommendations list;
    for (const RankKey key : best)
      list.push_back({pool_[item_of(key)], finite_score(score_of(key))});
    take_list(user, list);
    if (wants_auc) take_auc(user, pooled, known);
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

    const std::int64_t pool = std::ssize(pool_);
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
      const std::atomic_ref best(best_ranks_[place]);
      for (std::int32_t seen = best; rank < seen && !best.compare_exchange_weak(seen, rank);) {
      }
      if (std::ranges::binary_search(findable_.view().indices_of(user), place))
        hit_ranks_[user].push_back(rank);
    }
  }

  /// A like that cannot be recommended loses to every item.
  void take_auc(std::int32_t user, std::span<const float> pooled,
                std::span<const std::int32_t> known) {
    std::vector<float> own;  // of the pool, and no rivals: first the test's likes
    for (const std::int32_t place : findable_.view().indices_of(user))
      own.push_back(pooled[position_[place]]);
    const std::size_t liked = own.size();
    for (const std::int32_t position : known) own.push_back(pooled[position]);
    std::int64_t half_wins = 0;
    for (const float score : std::span(own).first(liked))
      half_wins += cpu::half_wins(score, pooled) - cpu::half_wins(score, own);
    if (const std::size_t rivals = pooled.size() - own.size(); rivals > 0)
      aucs_[user] = 0.5 * half_wins / (rivals * likes_[user]);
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
  std::vector<std::int32_t> pool_;      ///< places, ascending
  std::vector<std::int32_t> position_;  ///< of each place in the pool, or -1
  std::int32_t length_;
  SparseRows findable_;  ///< users x places: the likes that a list could hold
  std::vector<double> likes_, takes_part_, aucs_;
  std::vector<std::vector<std::int32_t>> hit_ranks_;
  std::vector<std::int32_t> best_ranks_;  ///< by place, in any list
};

/// The candidates, or the warm or cold ones among them. Unless candidates are named, cold likes
/// compete only with the other cold items of the test.
std::vector<std::int32_t> pool_of(const Audience& audience, const Catalogue& catalogue,
                                  Scope scope) {
  const LabelsView places = audience.recommender.items();
  const bool is_listed = catalogue.candidates || scope == Scope::kCold;
  std::vector<bool> is_candidate(places.size(), !is_listed);
  if (is_listed) {
    for (const std::int32_t place :
         catalogue.candidates ? find_labels(places, *catalogue.candidates) : audience.place_of) {
      if (place >= 0) is_candidate[place] = true;
    }
  }
  std::vector<std::int32_t> pool;
  for (std::int32_t place = 0; place < places.size(); ++place) {
    if (is_candidate[place] &&
        (scope == Scope::kAll || audience.is_warm[place] == (scope == Scope::kWarm)))
      pool.push_back(place);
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
  for (const Scope scope : audience.scopes())
    rankings.emplace_back(audience, scope, pool_of(audience, test.catalogue, scope), length);
  if (settings.auc || model_spec(model.kind()).make_scoring != nullptr) {
    audience.visit_scores([&](std::int32_t user, std::span<const float> scores) {
      for (Ranking& ranking : rankings) ranking.take_scores(user, scores, settings.auc);
    });
  } else {
    for (Ranking& ranking : rankings) ranking.make_lists(test.catalogue, device);
  }
  for (const Ranking& ranking : rankings) ranking.report(settings, result);
}

}  // namespace topick
