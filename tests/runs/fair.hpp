#pragma once

#include <string>

#include "topick/dataset.hpp"

namespace topick::test {

/// Data by a formula. The sample checkpoints were made from it, so it must never change.
inline Dataset fair(Inputs inputs, int users = 240) {
  constexpr int kItems = 30, kWords = 24;
  const auto table = [](int rows, int columns) {
    SparseRows cells{columns};
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; ++column) {
        const int noise = (row * 7919 + column * column * 31 + row * column) % 101;
        const bool is_kin = (row + column) % 2 == 0;
        if (noise < (is_kin ? 50 : 10)) cells.add(column, (is_kin ? 3 : 1) + noise % 3);
      }
      cells.end_row();
    }
    return cells;
  };
  const Labels people = numbered_labels(users), items = numbered_labels(kItems);
  Dataset data;
  if (inputs.documents)
    data.documents = Corpus{items, {}, numbered_labels(kWords), table(kItems, kWords)};
  if (inputs.likes) data.likes = Likes{people, items, table(users, kItems)};
  if (inputs.ratings) data.ratings = Ratings{people, items, table(users, kItems)};
  return data;
}

}  // namespace topick::test
