#pragma once

#include <cstdint>
#include <vector>

#include "topick/dataset.hpp"

namespace topick {

/// Liked items first, then those that have only text.
struct Items {
  Items(const Corpus& documents, LabelsView liked_ids)
      : ids(liked_ids),
        liked(ids.size()),
        document_of(find_labels(documents.ids, ids)),
        item_of(documents.ids.size(), -1) {
    for (std::int32_t item = 0; item < liked; ++item) {
      if (document_of[item] >= 0) item_of[document_of[item]] = item;
    }
    for (std::int32_t document = 0; document < documents.ids.size(); ++document) {
      if (item_of[document] >= 0) continue;
      item_of[document] = ids.size();
      ids.push_back(documents.ids[document]);
      document_of.push_back(document);
    }
  }

  std::int32_t cold() const { return ids.size() - liked; }
  std::int32_t with_both() const { return static_cast<std::int32_t>(item_of.size()) - cold(); }

  Labels ids;
  std::int32_t liked;
  std::vector<std::int32_t> document_of;  ///< -1 for an item without text
  std::vector<std::int32_t> item_of;
};

}  // namespace topick
