// How each subject of each model becomes unit vectors.
#pragma once

#include <string>
#include <vector>

#include "topick/explore.hpp"

namespace topick {

/// Throws InputError for an id that is not among the names, and helps if it was a title.
std::vector<std::int32_t> find_names(const Names& names, LabelsView wanted, std::string_view noun);

struct Points {
  Model model;
  Subject subject;
  Names names;
  /// The likes of each item or user; the tokens of each document or word.
  std::vector<float> counts;
  /// Rows of unit length, or zero. Where these have no columns, the sparse ones serve.
  Matrix vectors;
  SparseRows sparse_vectors;
  bool has_sparse_topics = false;  ///< the sparse ones have few enough columns to make dense
  /// Members x what describes them: the words of texts, or the items of users. May have no rows.
  SparseRows traits;
  Names trait_names;

  /// Such an item is placed well however few like it.
  bool is_item_with_text(std::int32_t member) const {
    return subject == Subject::kItems && traits.rows() > 0 && traits.view().length(member) > 0;
  }
};

Points points_of(const Model& model, Subject subject);

/// Whether the model's documents are its users, and its words its items.
bool has_topics_of_likes(const Model& model);

}  // namespace topick
