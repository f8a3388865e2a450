#include "models/hybrid/rehearsal.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/parallel.hpp"
#include "core/philox.hpp"

namespace topick::hybrid {
namespace {

constexpr float kHiddenLikes = 0.15F;
constexpr float kHiddenItems = 0.1F;
constexpr std::int32_t kMostUsers = 4000;
constexpr std::int32_t kMostUsersForRecall = 1000;
constexpr std::int64_t kTop = 500;
constexpr float kSampledFromTop = 100;
constexpr float kSampledFromRest = 60;

enum Use : std::uint32_t { kHideItem, kHideLike, kChooseUser, kSamplePair };

float chance(std::uint64_t seed, Use use, std::uint64_t element) {
  return unit_float(Random{seed, Stream::kRehearsal, use}(element).word[0]);
}

/// Sinks the user's known likes, and returns the n-th best score of the rest.
float nth_best(std::span<float> scores, std::span<const std::int32_t> known, std::int64_t n) {
  for (const std::int32_t item : known) scores[item] = -std::numeric_limits<float>::infinity();
  std::vector<float> sorted(scores.begin(), scores.end());
  const auto nth = sorted.begin() + std::min(n, std::ssize(sorted)) - 1;
  std::ranges::nth_element(sorted, nth, std::greater());
  return *nth;
}

}  // namespace

Dataset hide_likes(const Dataset& data, std::uint64_t seed) {
  const Likes& all = *data.likes;
  std::vector<std::int32_t> new_index(all.items.size(), -1);
  std::vector<bool> is_hidden(all.items.size());
  if (data.documents) {
    const std::vector<std::int32_t> document_of = find_labels(data.documents->ids, all.items);
    for (std::int32_t item = 0; item < all.items.size(); ++item) {
      is_hidden[item] = document_of[item] >= 0 && chance(seed, kHideItem, item) < kHiddenItems;
    }
  }
  Likes kept{.by_user = {all.items.size()}};
  for (std::int32_t user = 0; user < all.users.size(); ++user) {
    for (std::int64_t i = all.by_user.offsets[user]; i < all.by_user.offsets[user + 1]; ++i) {
      const std::int32_t item = all.by_user.indices[i];
      if (is_hidden[item] || chance(seed, kHideLike, i) < kHiddenLikes) continue;
      kept.by_user.add(item, all.by_user.values[i]);
      new_index[item] = 0;
    }
    if (std::ssize(kept.by_user.indices) == kept.by_user.offsets.back()) continue;
    kept.by_user.end_row();
    kept.users.push_back(all.users[user]);
  }
  for (std::int32_t item = 0; item < all.items.size(); ++item) {
    if (new_index[item] < 0) continue;
    new_index[item] = kept.items.size();
    kept.items.push_back(all.items[item]);
  }
  kept.by_user = rename_columns(kept.by_user, new_index, kept.items.size());
  return {data.documents, std::move(kept)};
}

struct Rehearsal::Batch {
  std::int32_t number, first, count;
  std::vector<Panel> signals;
  Matrix blended;
};

Rehearsal::Rehearsal(const Model& model, const Likes& all, std::uint64_t seed)
    : scorer_(model),
      signals_(model, scorer_.item_vectors, SparseRows()),
      seed_(seed),
      users_(scorer_.users.size()) {
  std::iota(users_.begin(), users_.end(), 0);
  std::ranges::sort(users_, {}, [&](std::int32_t user) {
    return std::pair(chance(seed, kChooseUser, user), user);
  });
  users_.resize(std::min(scorer_.users.size(), kMostUsers));
  known_ = select_rows(scorer_.likes, users_);
  known_.columns = scorer_.items.size();

  Labels ids;
  for (const std::int32_t user : users_) ids.push_back(scorer_.users[user]);
  const SparseRows whole = rename_columns(select_rows(all.by_user, find_labels(all.users, ids)),
                                          find_labels(scorer_.items, all.items), known_.columns);
  for (std::int32_t row = 0; row < whole.rows(); ++row) {
    for (const std::int32_t item : whole.view().indices_of(row)) {
      if (!std::ranges::binary_search(known_.view().indices_of(row), item)) hidden_.add(item, 1);
    }
    hidden_.end_row();
  }
}

template <class Visit>
void Rehearsal::for_each_batch(std::int32_t users, MatrixView blend, Visit visit) const {
  const Matrix vectors = select_rows(scorer_.user_vectors, users_);
  parallel_runs(users, Scoring::kBatch, [&](std::int32_t first, std::int32_t last) {
    Batch batch{first / Scoring::kBatch, first, last - first,
                signals_.of(Queries{known_, users_, vectors}.slice(first, last - first))};
    batch.blended = rows_of(run_network(blend, batch.signals), batch.count);
    visit(batch);
  });
}

Examples Rehearsal::examples(MatrixView blend) const {
  const std::int64_t items = known_.columns;
  const float top_rate = std::min(1.0F, kSampledFromTop / std::min(items, kTop));
  const float rest_rate = std::min(top_rate, kSampledFromRest / items);
  const Examples none{Matrix(0, signals_.count())};
  std::vector<Examples> parts(ceil_div(known_.rows(), Scoring::kBatch), none);
  for_each_batch(known_.rows(), blend, [&](Batch& batch) {
    Examples& part = parts[batch.number];
    for (std::int32_t lane = 0; lane < batch.count; ++lane) {
      const std::int32_t row = batch.first + lane;
      const std::span<float> scores = batch.blended[lane];
      const float bar = nth_best(scores, known_.view().indices_of(row), kTop);
      std::span<const std::int32_t> hidden = hidden_.view().indices_of(row);
      Random{seed_, Stream::kRehearsal, kSamplePair}.for_each(
          row * items, (row + 1) * items, [&](std::int64_t pair, std::uint32_t word) {
            const std::int64_t item = pair - row * items;
            const bool liked = !hidden.empty() && hidden.front() == item;
            if (liked) hidden = hidden.subspan(1);
            const float rate = scores[item] >= bar ? top_rate : rest_rate;
            if (std::isinf(scores[item]) || (!liked && unit_float(word) >= rate)) return;
            for (const Panel& signal : batch.signals)
              part.signals.values.push_back(signal[item].of[lane]);
            ++part.signals.rows;
            part.liked.push_back(liked ? 1 : 0);
            part.offsets.push_back(-std::log(rate));
          });
    }
  });
  Examples all = none;
  for (const Examples& part : parts) all.append(part);
  return all;
}

std::vector<float> Rehearsal::recalls(MatrixView blend) const {
  const std::int32_t users = std::min(known_.rows(), kMostUsersForRecall);
  Matrix recalls(2, users);
  for_each_batch(users, blend, [&](Batch& batch) {
    std::array ways{std::move(batch.blended), rows_of(batch.signals[kRawVector], batch.count)};
    for (std::size_t way = 0; way < ways.size(); ++way) {
      for (std::int32_t lane = 0; lane < batch.count; ++lane) {
        const std::int32_t row = batch.first + lane;
        const float bar = nth_best(ways[way][lane], known_.view().indices_of(row), 21);
        for (const std::int32_t item : hidden_.view().indices_of(row)) {
          if (ways[way][lane][item] > bar) recalls[way][row] += 1.0F / hidden_.view().length(row);
        }
      }
    }
  });
  float tested = 0;
  for (std::int32_t row = 0; row < users; ++row) tested += hidden_.view().length(row) > 0 ? 1 : 0;
  std::vector<float> means(recalls.rows);
  for (std::int64_t way = 0; way < recalls.rows; ++way) {
    means[way] =
        std::accumulate(recalls[way].begin(), recalls[way].end(), 0.0) / std::max(tested, 1.0F);
  }
  return means;
}

}  // namespace topick::hybrid
