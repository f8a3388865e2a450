// The hybrid learns its blend by a rehearsal: it hides some training likes, and all likes of some
// items, trains on the rest, and sees which signals would have found them.
#pragma once

#include <cstdint>
#include <vector>

#include "models/hybrid/blend.hpp"
#include "models/hybrid/signals.hpp"

namespace topick::hybrid {

/// The data set less the hidden likes, and less the users and items that then have none.
Dataset hide_likes(const Dataset& data, std::uint64_t seed);

class Rehearsal {
 public:
  /// `model` was trained on hide_likes, and `all` has the likes that were hidden from it too.
  Rehearsal(const Model& model, const Likes& all, std::uint64_t seed);

  /// The hidden likes, many of the pairs that `blend` puts near the top, and few of the rest.
  Examples examples(MatrixView blend) const;

  /// Mean recall@20 of the hidden likes, by the blend and by the vectors alone.
  std::vector<float> recalls(MatrixView blend) const;

 private:
  struct Batch;
  template <class Visit>
  void for_each_batch(std::int32_t users, MatrixView blend, Visit visit) const;

  Scorer scorer_;
  Signals signals_;
  std::uint64_t seed_;
  std::vector<std::int32_t> users_;
  SparseRows known_, hidden_;  ///< a row for each of `users_`
};

}  // namespace topick::hybrid
