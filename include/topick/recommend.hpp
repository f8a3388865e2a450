#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "topick/dataset.hpp"
#include "topick/device.hpp"
#include "topick/notes.hpp"
#include "topick/scorer.hpp"

namespace topick {

class Ranker;
class Scoring;

struct Recommendation {
  std::int32_t item;  ///< a position in Recommender::items()
  float score;
};

/// Best first. Equal scores come in the order of Recommender::items().
using Recommendations = std::vector<Recommendation>;

/// What may be recommended. By default, every item of the model.
struct Catalogue {
  /// Items to add, known by their text alone: from read_new_documents.
  std::optional<Corpus> new_items;
  /// If set, only these may be recommended.
  std::optional<Labels> candidates;
};

/// Ranks a catalogue for batches of users, and never lists what a user already likes.
class Recommender {
 public:
  explicit Recommender(Model model, const Catalogue& catalogue = {}, Device device = Device("cpu"),
                       const Notes& notes = ignore_notes);
  Recommender(const Recommender&) = delete;
  Recommender& operator=(const Recommender&) = delete;
  ~Recommender();

  LabelsView users() const { return scorer_.users; }
  LabelsView items() const { return items_; }
  LabelsView item_titles() const { return titles_; }  ///< one for each item, or none

  /// Positions in users(). Throws InputError for an id that the model does not have.
  std::vector<std::int32_t> find_users(LabelsView ids) const;

  std::vector<Recommendations> for_users(std::span<const std::int32_t> users, std::int32_t n) const;

  /// For someone that the model has not seen. Unknown items are counted in a note, but at least
  /// one must be known.
  Recommendations for_likes(LabelsView liked, std::int32_t n,
                            const Notes& notes = ignore_notes) const;

  /// For a batch of new users. `likes` has a column for each of items(), and weights or ratings.
  std::vector<Recommendations> for_likes(SparseView likes, std::int32_t n) const;

  /// The score of every one of items(), liked or not, candidate or not: keep the batches small.
  Matrix scores(std::span<const std::int32_t> users) const;
  Matrix scores(SparseView likes) const;

  /// The same rows, of any number of users, lent to `visit` on several threads at once.
  using Visit = std::function<void(std::int64_t row, std::span<const float> scores)>;
  void visit_scores(std::span<const std::int32_t> users, const Visit& visit) const;
  void visit_scores(SparseView likes, const Visit& visit) const;

 private:
  struct Batch;
  Batch batch_of(std::span<const std::int32_t> users) const;
  Batch batch_of(SparseView likes) const;
  void add_items(const Corpus& documents, const Notes& notes);
  void keep_candidates(LabelsView ids, const Notes& notes);
  std::vector<Recommendations> rank(const Batch& batch, std::int32_t n) const;
  std::vector<std::uint64_t> rank_by_scoring(const Batch& batch, SparseView excluded,
                                             std::int32_t n) const;
  void score(const Batch& batch, const Visit& visit) const;
  Matrix score(const Batch& batch) const;

  Scorer scorer_;
  Device device_;

  // These view the model, until new items make it necessary to own a longer copy.
  LabelsView items_, titles_;
  MatrixView vectors_;
  Labels all_items_, all_titles_;
  Matrix all_vectors_;

  // Empty when every item is a candidate.
  std::vector<std::int32_t> candidates_, candidate_of_item_;
  Matrix candidate_vectors_;

  SparseRows new_bags_;
  std::unique_ptr<Ranker> ranker_;    // for an inner product
  std::unique_ptr<Scoring> scoring_;  // for any other model
};

}  // namespace topick
