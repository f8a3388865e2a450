#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/parallel.hpp"
#include "core/tensor_names.hpp"
#include "cpu/shortlist.hpp"
#include "explore/heaviest.hpp"
#include "explore/kmeans.hpp"
#include "explore/points.hpp"
#include "models/neighbours.hpp"
#include "text/vocabulary.hpp"
#include "topick/error.hpp"

namespace topick {
namespace {

constexpr float kEnoughTokensOfAWord = 10;
constexpr float kEnoughOfOthers = 5;
constexpr double kMostShareOfTheRare = 0.25;
constexpr float kCentrality = 4;  // How much it counts against renown in a cluster's examples.
constexpr std::int64_t kMostClustersByDefault = 50;

std::vector<std::int32_t> positions(std::int64_t count) {
  std::vector<std::int32_t> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::vector<std::int32_t> commonest_first(std::span<const float> counts) {
  std::vector<RankKey> keys(counts.size());
  for (std::int32_t i = 0; i < std::ssize(counts); ++i) keys[i] = rank_key(counts[i], i);
  cpu::sort_best_first(keys);
  std::vector<std::int32_t> members(keys.size());
  std::ranges::transform(keys, members.begin(), item_of);
  return members;
}

/// Moves row `order[i]` to row i, cycle by cycle: the matrix may be too large to copy.
void reorder_rows(Matrix& matrix, std::vector<std::int32_t> order) {
  for (std::int32_t start = 0; start < matrix.rows; ++start) {
    std::int32_t row = start;
    for (; order[row] != start; row = std::exchange(order[row], row))
      std::ranges::swap_ranges(matrix[row], matrix[order[row]]);
    order[row] = row;
  }
}

Matrix dense_rows(SparseView rows, std::span<const std::int32_t> order) {
  Matrix dense(std::ssize(order), rows.columns);
  for (std::int64_t i = 0; i < dense.rows; ++i) add_row(rows, order[i], 1, dense[i].data());
  return dense;
}

/// A handful, or less on data so thin that rarer members hold much of it.
float min_count_for(const Points& points, std::span<const std::int32_t> by_count) {
  double left =
      (1 - kMostShareOfTheRare) * std::accumulate(points.counts.begin(), points.counts.end(), 0.0);
  const float enough = points.subject == Subject::kWords ? kEnoughTokensOfAWord : kEnoughOfOthers;
  for (const std::int32_t member : by_count) {
    left -= points.counts[member];
    if (left <= 0) return std::min(enough, points.counts[member]);
  }
  return 0;
}

/// Renumbers the clusters by size, leaving out the empty ones, and returns the members of each.
std::vector<std::vector<std::int32_t>> number_by_size(std::span<Weighted> members, std::int32_t k) {
  std::vector<std::vector<std::int32_t>> groups(k);
  for (std::int32_t i = 0; i < std::ssize(members); ++i) groups[members[i].index].push_back(i);
  std::erase_if(groups, [](const auto& group) { return group.empty(); });
  std::ranges::sort(groups, {},
                    [](const auto& group) { return std::pair(-std::ssize(group), group[0]); });
  for (std::int32_t number = 0; number < std::ssize(groups); ++number) {
    for (const std::int32_t member : groups[number]) members[member].index = number;
  }
  return groups;
}

/// Among the traits that these members have, the share of each.
std::vector<float> trait_shares(SparseView traits, std::span<const std::int32_t> members) {
  std::vector<float> shares(traits.columns);
  for (const std::int32_t member : members) {
    for (std::int64_t i = traits.offsets[member]; i < traits.offsets[member + 1]; ++i)
      shares[traits.indices[i]] += traits.values[i] > 0 ? 1 : 0;
  }
  const double total = std::max(1.0, std::accumulate(shares.begin(), shares.end(), 0.0));
  for (float& share : shares) share /= total;
  return shares;
}

/// `usual` holds the shares of the traits among all members.
Cluster describe(const Points& points, std::span<const std::int32_t> group,
                 std::span<const Weighted> members, std::span<const float> usual, std::int32_t n) {
  double similarities = 0;
  std::vector<float> merits;
  for (const std::int32_t member : group) {
    similarities += members[member].weight;
    merits.push_back(std::log(2 + points.counts[member]) *
                     std::exp(kCentrality * members[member].weight));
  }
  Cluster cluster{static_cast<std::int32_t>(group.size()),
                  static_cast<float>(similarities / group.size())};
  for (const Weighted example : heaviest(merits, n))
    cluster.examples.push_back(group[example.index]);
  if (usual.empty()) return cluster;

  // The terms of the Kullback-Leibler divergence: traits that are frequent here and rarer
  // elsewhere.
  std::vector<float> terms = trait_shares(points.traits, group);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (terms[i] > 0) terms[i] *= std::log(terms[i] / usual[i]);
  }
  for (const Weighted trait : heaviest(terms, n))
    cluster.traits.emplace_back(points.trait_names[trait.index]);
  return cluster;
}

}  // namespace

/// The points, in an order that starts with those that are common enough to be found.
struct Space::Index {
  Index(Points all, std::optional<std::int32_t> given_min_count)
      : points(std::move(all)),
        order(commonest_first(points.counts)),
        place(order.size()),
        min_count(given_min_count ? *given_min_count : min_count_for(points, order)),
        vectors(std::exchange(points.vectors, {})) {
    const auto rare = std::ranges::stable_partition(order, [&](std::int32_t i) {
      return points.counts[i] >= min_count || (!given_min_count && points.is_item_with_text(i));
    });
    common = std::span(order.begin(), rare.begin());
    for (std::int32_t i = 0; i < std::ssize(order); ++i) place[order[i]] = i;
    if (vectors.columns > 0) {
      reorder_rows(vectors, order);
    } else {
      sparse.emplace(select_rows(points.sparse_vectors, common));
    }
  }

  /// These two give n keys for each member, as Ranker does, of places in `common`.
  std::vector<RankKey> nearest_dense(std::span<const std::int32_t> members, std::int32_t n,
                                     Backend& backend) const {
    SparseRows themselves{static_cast<std::int32_t>(common.size())};
    std::vector<std::int32_t> rows;
    for (const std::int32_t member : members) {
      rows.push_back(place[member]);
      if (place[member] < themselves.columns) themselves.add(place[member], 1);
      themselves.end_row();
    }
    return backend.ranker(vectors.view().slice(0, themselves.columns))
        ->best(select_rows(vectors, rows), themselves, n);
  }

  std::vector<RankKey> nearest_sparse(std::span<const std::int32_t> members, std::int32_t n) const {
    std::vector<RankKey> keys(members.size() * n, kNoItem);
    parallel_for(
        std::ssize(members), [&] { return NeighbourIndex::Search(*sparse); },
        [&](NeighbourIndex::Search& search, std::int64_t i) {
          std::ranges::transform(
              search.nearest(points.sparse_vectors, members[i], n, place[members[i]]), &keys[i * n],
              [](Weighted found) { return rank_key(found.weight, found.index); });
        });
    return keys;
  }

  Points points;
  std::vector<std::int32_t> order;  ///< commonest first, so that they win ties
  std::span<const std::int32_t> common;
  std::vector<std::int32_t> place;  ///< of each member in `order`
  float min_count;
  Matrix vectors;  ///< taken from the points, and put in that order
  std::optional<NeighbourIndex> sparse;
};

Space::Space(const Model& model, Subject subject, std::optional<std::int32_t> min_count,
             const Notes& notes)
    : index_(std::make_shared<Index>(points_of(model, subject), min_count)) {
  const Subject taken = index_->points.subject;
  const char* const unit = taken == Subject::kDocuments || taken == Subject::kWords ? "tokens"
                           : model.has(tensor::kRatings)                            ? "ratings"
                                                                                    : "likes";
  if (index_->common.empty()) {
    throw InputError(
        fmt::format("no {} has {} {}; lower --min-count", noun(), index_->min_count, unit));
  }
  if (const std::int64_t rare = ids().size() - std::ssize(index_->common); rare > 0) {
    notes(fmt::format("{} of {} {}s have fewer than {} {}, and count as too rare; see --min-count",
                      rare, ids().size(), noun(), index_->min_count, unit));
  }
}

std::string_view Space::noun() const {
  return std::array{"item", "user", "document", "word"}[static_cast<int>(index_->points.subject)];
}
LabelsView Space::ids() const { return index_->points.names.ids; }
LabelsView Space::titles() const { return index_->points.names.titles; }
std::int64_t Space::dimensions() const {
  const Points& points = index_->points;
  return points.has_sparse_topics ? points.sparse_vectors.columns : index_->vectors.columns;
}

std::vector<std::int32_t> Space::find(LabelsView wanted) const {
  const Points& points = index_->points;
  if (points.subject != Subject::kWords) return find_names(points.names, wanted, noun());
  // A vocabulary that came with bags of words was never folded, so the exact spelling goes first.
  const std::vector<std::int32_t> exact = find_labels(ids(), wanted);
  Tokenizer tokenizer;
  Labels spellings;
  for (std::int32_t i = 0; i < wanted.size(); ++i) {
    std::string spelling(tokenizer.spelling(wanted[i]));
    std::ranges::replace(spelling, ' ', '_');  // as in a name or a phrase
    spellings.push_back(exact[i] >= 0 ? wanted[i] : spelling);
  }
  std::vector<std::int32_t> found = find_words(ids(), spellings, points.model.parts().text);
  if (const auto unknown = std::ranges::find(found, -1); unknown != found.end()) {
    throw InputError(fmt::format(
        "the model has no word '{}'; training drops stop words, and very rare and very common ones",
        wanted[unknown - found.begin()]));
  }
  return found;
}

std::vector<std::vector<Weighted>> Space::similar(std::span<const std::int32_t> members,
                                                  std::int32_t n, const Device& device) const {
  if (n < 1) throw InputError("-n must be at least 1");
  for (const std::int32_t member : members) {
    if (member < 0 || member >= ids().size())
      throw InputError(fmt::format("there is no {} at position {}", noun(), member));
  }
  n = std::min<std::int64_t>(n, std::ssize(index_->common));
  std::vector<RankKey> keys = index_->sparse ? index_->nearest_sparse(members, n)
                                             : index_->nearest_dense(members, n, device.backend());
  std::vector<std::vector<Weighted>> lists(members.size());
  parallel_runs(std::ssize(members), 64, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t i = first; i < last; ++i) {
      const std::span<RankKey> best = std::span(keys).subspan(i * n, n);
      cpu::sort_best_first(best);
      for (const RankKey key : best) {
        if (key == kNoItem || score_of(key) <= 0) break;
        lists[i].push_back({index_->common[item_of(key)], std::min(score_of(key), 1.0F)});
      }
    }
  });
  return lists;
}

Clustering Space::cluster(const ClusterSettings& settings, const Device& device) const {
  const Points& points = index_->points;
  if (index_->sparse && !points.has_sparse_topics) {
    throw InputError(
        fmt::format("this {} model has no vectors to cluster {}s by; ctr, als, mf and lda have",
                    points.model.kind(), noun()));
  }
  const Matrix made_dense =
      index_->sparse ? dense_rows(points.sparse_vectors, index_->order) : Matrix();
  const MatrixView vectors = index_->sparse ? made_dense : index_->vectors;
  const MatrixView common = vectors.slice(0, std::ssize(index_->common));
  const std::int32_t k = settings.clusters.value_or(std::clamp<std::int64_t>(
      std::lround(std::sqrt(common.rows / 2.0)), 1, kMostClustersByDefault));
  if (k < 1 || k > common.rows) {
    throw InputError(fmt::format("--clusters must be from 1 to {}, the number of {}s{}",
                                 common.rows, noun(),
                                 common.rows < ids().size() ? " above --min-count" : ""));
  }
  const Matrix centres =
      refine_centres(common, seed_centres(common, k, settings.seed), device.backend());

  const std::vector<Weighted> nearest = nearest_centres(vectors, centres, device.backend());
  Clustering result;
  for (const std::int32_t place : index_->place)
    result.members.push_back({nearest[place].index, std::min(nearest[place].weight, 1.0F)});
  const auto groups = number_by_size(result.members, k);
  const std::vector<float> usual = trait_shares(points.traits, positions(points.traits.rows()));
  result.clusters.resize(groups.size());
  parallel_for(std::ssize(groups), [&](std::int64_t i) {
    result.clusters[i] = describe(points, groups[i], result.members, usual, settings.examples);
  });
  return result;
}

}  // namespace topick
