// The evidence that the hybrid weighs, for each user and item.
#pragma once

#include <optional>
#include <vector>

#include "algebra/panel.hpp"
#include "models/model_spec.hpp"
#include "models/neighbours.hpp"
#include "topick/scorer.hpp"

namespace topick::hybrid {

inline constexpr std::int32_t kNeighboursByLikes = 200;

/// The order is part of the model file. Scores are standardised for each user.
enum Signal {
  kVector,          // the product of the user's and the item's vectors
  kRawVector,       // the same, not standardised: it says how sure the factors are
  kUserNeighbours,  // likes by the users nearest to this one
  kItemNeighbours,  // the user's likes among the items nearest to this one
  kItemLikes,       // ln(1 + count)
  kUserLikes,       // likewise
  kSignalsOfLikes,
  // A text neighbour is one of the liked items whose words are nearest.
  kIsCold = kSignalsOfLikes,
  kNeighboursVector,  // three of the above, averaged over the item's text neighbours
  kNeighboursUsers,
  kNeighboursLikes,
  kTextNeighbours,  // the user's likes among them
  kProfile,         // tf-idf products with the user's likes
  kRidge,           // a regression of the user's likes on tf-idf
  kTextLength,      // ln(1 + tokens)
  kSignalsOfText,
};

/// Adds to a model of `ctr` or `als` what the signals need, and gives items without likes the
/// mean vector of their text neighbours.
void add_signal_tensors(ModelParts& parts);

/// That same vector, for items that the model has not seen.
Matrix vectors_of_new_items(const Model& model, SparseView bags, Backend& backend);

class Signals {
 public:
  /// `item_vectors` goes on with the new items'.
  Signals(const Model& model, MatrixView item_vectors, SparseView new_bags);

  int count() const { return text_ ? kSignalsOfText : kSignalsOfLikes; }
  /// A panel for each signal, with a lane for each query and a row for each item.
  std::vector<Panel> of(const Queries& queries) const;

 private:
  struct Text {
    SparseRows by_item, trained_by_word;
    SparseRows neighbours, neighbour_shares;
    Panel neighbours_likes, lengths;
  };

  Panel user_neighbours(const Queries& queries) const;
  void add_text_signals(const Panel& own, std::vector<Panel>& signals) const;

  Scorer scorer_;
  MatrixView item_vectors_;
  SparseRows likes_;
  NeighbourIndex users_;
  SparseView neighbour_of_;
  Panel item_likes_;
  std::optional<Text> text_;
};

}  // namespace topick::hybrid
