#include "explore/points.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/parallel.hpp"
#include "core/tensor_names.hpp"
#include "models/common.hpp"
#include "models/neighbours.hpp"
#include "models/tfidf_weights.hpp"
#include "topick/error.hpp"
#include "topick/scorer.hpp"

namespace topick {
namespace {

constexpr std::int64_t kSparseCostInCells = 32;  // of an entry, in a search for neighbours

template <class Work>
void for_each_row(std::int64_t rows, Work work) {
  parallel_runs(rows, 256, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t row = first; row < last; ++row) work(row);
  });
}

double total(std::span<const float> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

void normalize(std::span<float> row) {
  double squares = 0;
#pragma omp simd reduction(+ : squares)
  for (std::size_t i = 0; i < row.size(); ++i)  // NOLINT(modernize-loop-convert): for the pragma
    squares += double{row[i]} * row[i];
  if (squares == 0) return;
  const double scale = 1 / std::sqrt(squares);
  for (float& x : row) x *= scale;
}

float root_of(float weight) { return std::sqrt(std::max(weight, 0.0F)); }

/// The product of two results is 1 - H^2, for the Hellinger distance H of the rows' proportions.
Matrix roots_of(Matrix weights) {
  for_each_row(weights.rows, [&](std::int64_t row) {
    for (float& weight : weights[row]) weight = root_of(weight);
    normalize(weights[row]);
  });
  return weights;
}

bool is_constant(MatrixView vectors, std::int64_t column) {
  for (std::int64_t row = 1; row < vectors.rows; ++row) {
    if (vectors[row][column] != vectors[0][column]) return false;
  }
  return vectors.rows > 1;
}

/// A bias is a column whose partner on the other side is constant. Neither says what a member is
/// like, so both are left out.
Matrix directions_of(MatrixView vectors, MatrixView partners) {
  std::vector<std::int32_t> kept;
  for (std::int32_t column = 0; column < vectors.columns; ++column) {
    if (!is_constant(vectors, column) && !is_constant(partners, column)) kept.push_back(column);
  }
  Matrix directions(vectors.rows, std::ssize(kept));
  for_each_row(vectors.rows, [&](std::int64_t row) {
    for (std::size_t i = 0; i < kept.size(); ++i) directions[row][i] = vectors[row][kept[i]];
    normalize(directions[row]);
  });
  return directions;
}

Matrix document_roots(const Topics& topics) {
  return roots_of(topics.document_proportions(0, topics.documents().size()));
}

/// A rating counts by how far it is from its user's mean.
SparseRows preferences_of(const Scorer& scorer) {
  SparseRows likes = copy_of(scorer.likes);
  likes.columns = scorer.items.size();
  if (!scorer.of_ratings) return likes;
  for_each_row(likes.rows(), [&](std::int32_t user) {
    const std::span own(likes.values.data() + likes.offsets[user], likes.view().length(user));
    const double mean = total(own) / own.size();
    for (float& rating : own) rating -= mean;
  });
  return likes;
}

/// The members' texts, where they have any, describe them, and place them if nothing else has.
void add_texts(Points& points) {
  const Model& model = points.model;
  if (!model.has(tensor::kBags)) return;
  points.traits = bags_of(model, find_labels(model.labels(tensor::kDocuments), points.names.ids));
  points.trait_names = {vocabulary_of(model)};
  if (points.vectors.columns > 0) return;
  points.sparse_vectors =
      tfidf_rows(points.traits, inverse_document_frequencies(model.sparse(tensor::kBags)));
}

Points item_points(const Scorer& scorer) {
  Points points{scorer.model,
                Subject::kItems,
                {scorer.items, scorer.item_titles},
                std::vector<float>(scorer.items.size())};
  for (const std::int32_t item : scorer.likes.indices) ++points.counts[item];
  points.vectors = has_topics_of_likes(scorer.model)
                       ? roots_of(Topics(scorer.model).counts_by_word())
                       : directions_of(scorer.item_vectors, scorer.user_vectors);
  add_texts(points);
  if (points.vectors.columns == 0 && !scorer.model.has(tensor::kBags))
    points.sparse_vectors = unit_rows(transposed(preferences_of(scorer)));
  return points;
}

Points user_points(const Scorer& scorer) {
  Points points{scorer.model, Subject::kUsers, {scorer.users}};
  for (std::int32_t user = 0; user < scorer.users.size(); ++user)
    points.counts.push_back(scorer.likes.length(user));
  points.vectors = has_topics_of_likes(scorer.model)
                       ? document_roots(Topics(scorer.model))
                       : directions_of(scorer.user_vectors, scorer.item_vectors);
  points.traits = preferences_of(scorer);
  if (points.vectors.columns == 0)
    points.sparse_vectors = unit_rows(std::exchange(points.traits, {}));
  points.trait_names = {scorer.items, scorer.item_titles};
  return points;
}

Points document_points(const Model& model) {
  Points points{model, Subject::kDocuments};
  // Of a model with neither text nor topics, Topics says what is wrong.
  if (Topics::offered_by(model) || !model.has(tensor::kBags))
    points.vectors = document_roots(Topics(model));
  const LabelsView ids = model.labels(tensor::kDocuments);
  points.names = {ids, tensor::optional_titles(model, tensor::kDocumentTitles, ids.size())};
  points.counts.resize(ids.size());
  add_texts(points);
  for (std::int32_t document = 0; document < points.traits.rows(); ++document)
    points.counts[document] = total(points.traits.view().values_of(document));
  return points;
}

/// By their counts: the prior would make all rare words alike.
Points word_points(const Model& model) {
  const Topics topics(model);
  Points points{model, Subject::kWords, {topics.words()}};
  if (!model.has(tensor::kWordTopics)) {
    const SparseView counts = model.sparse(tensor::kWordTopicCounts);
    points.has_sparse_topics =
        kSparseCostInCells * counts.entries() < std::int64_t{counts.rows()} * counts.columns;
  }
  if (points.has_sparse_topics) {
    SparseRows counts = copy_of(model.sparse(tensor::kWordTopicCounts));
    for (std::int32_t word = 0; word < counts.rows(); ++word)
      points.counts.push_back(std::round(total(counts.view().values_of(word))));
    std::ranges::transform(counts.values, counts.values.begin(), root_of);
    points.sparse_vectors = unit_rows(std::move(counts));
    return points;
  }
  Matrix counts = topics.counts_by_word();
  for (std::int64_t word = 0; word < counts.rows; ++word)
    points.counts.push_back(std::round(total(counts[word])));
  points.vectors = roots_of(std::move(counts));
  return points;
}

}  // namespace

std::vector<std::int32_t> find_names(const Names& names, LabelsView wanted, std::string_view noun) {
  const auto& [ids, titles] = names;
  std::vector<std::int32_t> found = find_labels(ids, wanted);
  const auto unknown = std::ranges::find(found, -1);
  if (unknown == found.end()) return found;
  const std::string_view id = wanted[unknown - found.begin()];
  const std::int32_t titled = find_labels(titles, Labels{id})[0];
  throw InputError(fmt::format("the model has no {} '{}'; {} '{}'", noun, id,
                               titled >= 0 ? "that is the title of" : "its own look like",
                               ids.empty() ? "" : ids[std::max(titled, 0)]));
}

bool has_topics_of_likes(const Model& model) {
  return Topics::offered_by(model) && Scorer::offered_by(model) && !model.has(tensor::kBags) &&
         model.labels(tensor::kWords).size() == model.labels(tensor::kItems).size() &&
         model.labels(tensor::kDocuments).size() == model.labels(tensor::kUsers).size();
}

Points points_of(const Model& model, Subject subject) {
  if (subject == Subject::kItems && !Scorer::offered_by(model)) subject = Subject::kDocuments;
  if (has_topics_of_likes(model)) {
    if (subject == Subject::kDocuments) subject = Subject::kUsers;
    if (subject == Subject::kWords) subject = Subject::kItems;
  }
  if (subject == Subject::kDocuments) return document_points(model);
  if (subject == Subject::kWords) return word_points(model);
  if (!Scorer::offered_by(model))
    throw InputError("this " + model.kind() +
                     " model has no users: it was trained without --likes");
  return subject == Subject::kItems ? item_points(Scorer(model)) : user_points(Scorer(model));
}

}  // namespace topick
