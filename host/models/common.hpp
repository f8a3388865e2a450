// What several models' drivers share: options, and the tensors that name things.
#pragma once

#include <optional>
#include <string>

#include "models/model_spec.hpp"
#include "topick/scorer.hpp"

namespace topick {

OptionSpec integer_option(std::string name, std::string help, std::optional<std::int64_t> fallback,
                          double least, double most);
OptionSpec real_option(std::string name, std::string help, std::optional<double> fallback,
                       double least, double most);
OptionSpec flag_option(std::string name, std::string help);

/// --topics and --factors are two names for it.
OptionSpec rank_option(const std::string& name, std::optional<std::int64_t> fallback,
                       std::int32_t most);
OptionSpec iterations_option(std::int64_t fallback);
OptionSpec seed_option();

/// A number of topics that so many documents can fill.
std::int64_t topics_for(std::int32_t documents);

/// The data set's titles for `ids`, or none if it has a title for none of them.
Labels titles_of(LabelsView ids, const Dataset& data);

/// The largest singular value that likes of these numbers would have if they fell at random.
double chance_singular_value(SparseView likes);

/// Throws InputError if no item has both likes and text.
void require_shared_items(std::int32_t shared, const Dataset& data);

void append_rows(SparseRows& rows, SparseView more);

/// How many rows have each column: an item's likes, or the documents with a word.
std::vector<std::int32_t> column_counts(SparseView matrix);

/// 1, or to a model of ratings the best rating that it has seen.
float value_of_a_like(const Scorer& scorer);

/// The words of these training documents; -1 stands for an empty one.
SparseRows bags_of(const Model& model, std::span<const std::int32_t> documents);

/// A bag for each of a model's items, empty for one without text, and then `new_bags`.
SparseRows item_bags(const Model& model, SparseView new_bags);

/// Adds the documents: their ids, titles, words and bags.
void put_corpus_labels(ModelParts& parts, const Dataset& data);

/// Adds a Scorer of the likes or ratings. `items` starts with theirs, in their order.
void put_scorer(ModelParts& parts, const Dataset& data, Labels items, Matrix user_vectors = {},
                Matrix item_vectors = {});

}  // namespace topick
