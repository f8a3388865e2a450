// How each subject of each model becomes unit vectors.
#pragma once

#include <string>
#include <vector>

#include "topick/explore.hpp"

namespace topick {

/// Ids, and the titles to show in their place.
struct Names {
  LabelsView ids, titles;

  std::string_view title(std::int32_t i) const { return titles.empty() ? "" : titles[i]; }
  std::string_view operator[](std::int32_t i) const { return title(i).empty() ? ids[i] : title(i); }
  /// Throws InputError for an id that is not here, and helps if it was a title.
  std::vector<std::int32_t> find(LabelsView wanted, std::string_view noun) const;
};

struct Points {
  Model model;
  Subject subject;
  Names names;
  /// The likes of each item or user; the tokens of each document or word.
  std::vector<float> counts;
  /// Rows of unit length, or zero. Where these have no columns, the sparse ones serve.
  Matrix vectors;
  SparseRows sparse_vectors;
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
