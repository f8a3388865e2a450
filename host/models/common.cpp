#include "models/common.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/tensor_names.hpp"
#include "topick/error.hpp"

namespace topick {

OptionSpec integer_option(std::string name, std::string help, std::optional<std::int64_t> fallback,
                          double least, double most) {
  return {std::move(name), OptionType::kInteger, std::move(help), fallback, least, most};
}

OptionSpec real_option(std::string name, std::string help, std::optional<double> fallback,
                       double least, double most) {
  return {std::move(name), OptionType::kReal, std::move(help), fallback, least, most};
}

OptionSpec flag_option(std::string name, std::string help) {
  return {std::move(name), OptionType::kFlag, std::move(help), false};
}

OptionSpec rank_option(const std::string& name, std::optional<std::int64_t> fallback,
                       std::int32_t most) {
  OptionSpec spec = integer_option(name, "Number of " + name, fallback, 1, most);
  spec.alias = name == "topics" ? "factors" : "topics";
  return spec;
}

OptionSpec iterations_option(std::int64_t fallback) {
  return integer_option("iterations", "Sweeps over the data", fallback, 1, 1e9);
}

OptionSpec seed_option() {
  return integer_option("seed", "Seed of the random numbers", 1, 0, 1e18);
}

std::int64_t topics_for(std::int32_t documents) {
  return std::clamp<std::int64_t>(10 * std::lround(std::sqrt(documents) / 10), 10, 200);
}

Labels titles_of(LabelsView ids, const Dataset& data) {
  std::vector<std::string_view> found(ids.size());
  const auto take_from = [&](LabelsView known_ids, LabelsView known_titles) {
    if (known_titles.empty()) return;
    const std::vector<std::int32_t> places = find_labels(known_ids, ids);
    for (std::int32_t i = 0; i < ids.size(); ++i) {
      if (found[i].empty() && places[i] >= 0) found[i] = known_titles[places[i]];
    }
  };
  if (data.documents) take_from(data.documents->ids, data.documents->titles);
  take_from(data.titles.ids, data.titles.titles);

  Labels titles;
  for (const std::string_view title : found) titles.push_back(title);
  return titles.bytes.empty() ? Labels() : titles;
}

double chance_singular_value(SparseView likes) {
  const auto entries = static_cast<double>(likes.entries());
  return std::sqrt(entries / likes.rows()) + std::sqrt(entries / likes.columns);
}

void require_shared_items(std::int32_t shared, const Dataset& data) {
  if (shared > 0) return;
  throw InputError(fmt::format(
      "no {} item has a document: the items have ids such as '{}', the documents such as '{}'; "
      "see --id-column",
      data.ratings ? "rated" : "liked", (data.ratings ? data.ratings->items : data.likes->items)[0],
      data.documents->ids[0]));
}

void append_rows(SparseRows& rows, SparseView more) {
  for (std::int32_t row = 0; row < more.rows(); ++row) {
    for (std::int64_t i = more.offsets[row]; i < more.offsets[row + 1]; ++i)
      rows.add(more.indices[i], more.values[i]);
    rows.end_row();
  }
}

std::vector<std::int32_t> column_counts(SparseView matrix) {
  std::vector<std::int32_t> counts(matrix.columns);
  for (const std::int32_t column : matrix.indices.subspan(matrix.offsets.front(), matrix.entries()))
    ++counts[column];
  return counts;
}

float value_of_a_like(const Scorer& scorer) {
  const bool rated = scorer.of_ratings && !scorer.likes.values.empty();
  return rated ? std::ranges::max(scorer.likes.values) : 1;
}

SparseRows bags_of(const Model& model, std::span<const std::int32_t> documents) {
  const SparseView bags = model.sparse(tensor::kBags);
  tensor::require(bags.rows() == model.labels(tensor::kDocuments).size() &&
                      bags.columns == vocabulary_of(model).size(),
                  tensor::kBags);
  return select_rows(bags, documents);
}

SparseRows item_bags(const Model& model, SparseView new_bags) {
  SparseRows result =
      bags_of(model, find_labels(model.labels(tensor::kDocuments), model.labels(tensor::kItems)));
  append_rows(result, new_bags);
  return result;
}

void put_corpus_labels(ModelParts& parts, const Dataset& data) {
  parts.text = data.documents->text;
  parts.put(tensor::kWords, data.documents->vocabulary);
  parts.put(tensor::kBags, data.documents->bags);
  parts.put(tensor::kDocuments, data.documents->ids);
  parts.put(tensor::kDocumentTitles, titles_of(data.documents->ids, data));
}

void put_scorer(ModelParts& parts, const Dataset& data, Labels items, Matrix user_vectors,
                Matrix item_vectors) {
  parts.put(tensor::kUsers, data.ratings ? data.ratings->users : data.likes->users);
  parts.put(data.ratings ? tensor::kRatings : tensor::kLikes,
            copy_of(data.ratings ? data.ratings->by_user : data.likes->by_user));
  parts.put(tensor::kItemTitles, titles_of(items, data));
  parts.put(tensor::kItems, std::move(items));
  if (item_vectors.columns == 0) return;
  parts.put(tensor::kUserVectors, std::move(user_vectors));
  parts.put(tensor::kItemVectors, std::move(item_vectors));
}

}  // namespace topick
