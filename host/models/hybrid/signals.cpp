#include "models/hybrid/signals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/parallel.hpp"
#include "core/tensor_names.hpp"
#include "models/common.hpp"
#include "models/tfidf_weights.hpp"

namespace topick::hybrid {
namespace {

constexpr auto kNeighbourOf = "neighbour_of";
constexpr auto kTextNeighbourRows = "text_neighbours";

// These bounds keep training linear in the data, and a user's scores linear in the items.
constexpr std::int32_t kNeighboursByText = 50;
constexpr std::int64_t kMostRowsOfColumn = 1000;
constexpr std::int64_t kMostWordsOfItem = 128;
constexpr int kRidgeSteps = 8;
constexpr float kRidgePenalty = 4;

SparseRows squared(SparseRows rows) {
  for (float& value : rows.values) value *= value;
  return rows;
}

/// Each row scaled to sum to 1.
SparseRows shares_of(SparseRows rows) {
  for (std::int32_t row = 0; row < rows.rows(); ++row) {
    const std::span values =
        std::span(rows.values).subspan(rows.offsets[row], rows.view().length(row));
    const float sum = std::accumulate(values.begin(), values.end(), 1e-30F);
    for (float& value : values) value /= sum;
  }
  return rows;
}

SparseRows weighted_words(const Model& model, SparseView bags) {
  const std::vector<float> idf = inverse_document_frequencies(model.sparse(tensor::kBags));
  return unit_rows(heaviest_of_rows(tfidf_rows(bags, idf), kMostWordsOfItem));
}

/// Squared cosines between the items from `first` on and the `liked` leading ones.
SparseRows text_neighbours(SparseView words, std::int32_t liked, std::int32_t first) {
  if (first == words.rows()) return {liked};
  const NeighbourIndex index(words.slice(0, liked), kMostRowsOfColumn);
  return squared(
      index.nearest(words.slice(first, words.rows() - first), kNeighboursByText, first == 0));
}

Matrix mean_vectors(SparseView neighbours, MatrixView vectors) {
  const SparseRows shares = shares_of(copy_of(neighbours));
  Matrix means(shares.rows(), vectors.columns);
  parallel_for(shares.rows(), [&](std::int32_t row) {
    for (std::int64_t i = shares.offsets[row]; i < shares.offsets[row + 1]; ++i) {
      for (std::int64_t k = 0; k < vectors.columns; ++k)
        means[row][k] += shares.values[i] * vectors[shares.indices[i]][k];
    }
  });
  return means;
}

}  // namespace

void add_signal_tensors(ModelParts& parts) {
  const Scorer scorer{Model(parts)};
  const SparseRows by_item = unit_rows(transposed(ones_of(scorer.likes)));
  parts.put(
      kNeighbourOf,
      transposed(
          NeighbourIndex(by_item, kMostRowsOfColumn).nearest(by_item, kNeighboursByLikes, true)));
  if (!scorer.model.has(tensor::kBags)) return;

  const std::int32_t liked = scorer.likes.columns;
  SparseRows neighbours = text_neighbours(
      weighted_words(scorer.model, item_bags(scorer.model, SparseRows())), liked, 0);
  Matrix vectors(0, scorer.item_vectors.columns);
  vectors.append(scorer.item_vectors.slice(0, liked));
  vectors.append(mean_vectors(neighbours.view().slice(liked, scorer.items.size() - liked),
                              scorer.item_vectors));
  parts.put(tensor::kItemVectors, std::move(vectors));
  parts.put(kTextNeighbourRows, std::move(neighbours));
}

Matrix vectors_of_new_items(const Model& model, SparseView bags, Backend& /*backend*/) {
  const Scorer scorer(model);
  return mean_vectors(text_neighbours(weighted_words(model, item_bags(model, bags)),
                                      scorer.likes.columns, scorer.items.size()),
                      scorer.item_vectors);
}

Signals::Signals(const Model& model, MatrixView item_vectors, SparseView new_bags)
    : scorer_(model),
      item_vectors_(item_vectors),
      likes_(ones_of(scorer_.likes)),
      users_(unit_rows(likes_), kMostRowsOfColumn),
      neighbour_of_(model.sparse(kNeighbourOf)),
      item_likes_(item_vectors.rows) {
  const std::int32_t liked = likes_.columns;
  tensor::require(
      scorer_.has_vectors() && neighbour_of_.rows() == liked && neighbour_of_.columns == liked,
      kNeighbourOf);
  const std::vector<std::int32_t> counts = column_counts(likes_);
  for (std::int32_t item = 0; item < liked; ++item)
    std::ranges::fill(item_likes_[item].of, std::log1p(counts[item]));
  if (!model.has(tensor::kBags)) return;

  const SparseRows bags = item_bags(model, new_bags);
  Text& text = text_.emplace(Text{weighted_words(model, bags)});
  const std::int32_t trained = scorer_.items.size();
  text.trained_by_word = transposed(text.by_item.view().slice(0, trained));
  text.neighbours = copy_of(model.sparse(kTextNeighbourRows));
  tensor::require(text.neighbours.rows() == trained && text.neighbours.columns == liked,
                  kTextNeighbourRows);
  append_rows(text.neighbours, text_neighbours(text.by_item, liked, trained));
  const std::vector<std::int64_t> first_token = token_offsets(bags);
  text.lengths.resize(item_vectors.rows);
  for (std::size_t item = 0; item < text.lengths.size(); ++item) {
    std::ranges::fill(text.lengths[item].of, std::log1p(first_token[item + 1] - first_token[item]));
  }
  text.neighbour_shares = shares_of(text.neighbours);
  text.neighbours_likes = product(text.neighbour_shares, item_likes_);
}

Panel Signals::user_neighbours(const Queries& queries) const {
  const SparseRows units = unit_rows(ones_of(queries.likes));
  NeighbourIndex::Search search(users_);
  Matrix sums(units.rows(), item_vectors_.rows);
  for (std::int32_t row = 0; row < units.rows(); ++row) {
    for (const auto [other, cosine] :
         search.nearest(units, row, kNeighboursByLikes, queries.users[row])) {
      add_row(likes_, other, cosine * cosine, sums[row].data());
    }
  }
  return panel_of(sums);
}

void Signals::add_text_signals(const Panel& own, std::vector<Panel>& signals) const {
  const Text& text = *text_;
  signals[kIsCold].resize(own.size());
  for (std::size_t item = likes_.columns; item < own.size(); ++item)
    std::ranges::fill(signals[kIsCold][item].of, 1);
  signals[kNeighboursVector] = product(text.neighbour_shares, signals[kVector]);
  signals[kNeighboursUsers] = product(text.neighbour_shares, signals[kUserNeighbours]);
  signals[kNeighboursLikes] = text.neighbours_likes;
  signals[kTextLength] = text.lengths;
  signals[kTextNeighbours] = product(text.neighbours, own);

  // Summed from the likes themselves, which may include new items.
  Panel liked_words(text.by_item.columns);
  for (std::int32_t item = 0; item < text.by_item.rows(); ++item) {
    for (int lane = 0; lane < kLanes; ++lane) {
      if (own[item].of[lane] == 0) continue;
      for (std::int64_t i = text.by_item.offsets[item]; i < text.by_item.offsets[item + 1]; ++i) {
        liked_words[text.by_item.indices[i]].of[lane] += text.by_item.values[i];
      }
    }
  }
  signals[kProfile] = product(text.by_item, liked_words);
  const SparseView trained = text.by_item.view().slice(0, scorer_.items.size());
  signals[kRidge] =
      product(text.by_item, ridge_regression(trained, text.trained_by_word, std::move(liked_words),
                                             kRidgePenalty, kRidgeSteps));
}

std::vector<Panel> Signals::of(const Queries& queries) const {
  static_assert(Scoring::kBatch <= kLanes);
  const SparseRows own = ones_of(queries.likes);
  std::vector<Panel> signals(count());
  signals[kVector] = signals[kRawVector] = product(item_vectors_, panel_of(queries.vectors));
  signals[kUserNeighbours] = user_neighbours(queries);
  signals[kItemNeighbours] = panel_of(product_of(own, neighbour_of_));
  signals[kItemNeighbours].resize(item_vectors_.rows);
  signals[kItemLikes] = item_likes_;
  Lanes user_likes;
  for (std::int32_t row = 0; row < own.rows(); ++row)
    user_likes.of[row] = std::log1p(own.view().length(row));
  signals[kUserLikes].assign(item_vectors_.rows, user_likes);
  if (text_) add_text_signals(panel_of(own), signals);

  // Neither a user's own likes nor items added at query time may set the scale for the rest.
  for (const Signal signal : {kVector, kUserNeighbours, kItemNeighbours, kNeighboursVector,
                              kNeighboursUsers, kTextNeighbours, kProfile, kRidge}) {
    if (signal < count()) standardize(signals[signal], scorer_.items.size(), own);
  }
  return signals;
}

}  // namespace topick::hybrid
