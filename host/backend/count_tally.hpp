#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backend/gibbs.hpp"

namespace topick {

/// How backends tally a table's counts: small ones in a histogram of `bins` for each topic, and
/// the few large ones in a list.
struct CountTally {
  struct Large {
    std::int32_t topic, count;
  };

  static std::int32_t bins_for(std::int32_t topics);

  void add_cell(std::int32_t topic, std::int32_t count) {
    if (count < bins) {
      ++small[topic * bins + count];
    } else {
      large.push_back({topic, count});
    }
  }
  /// Adds the tally of a part of the same table.
  void add(const CountTally& other);

  std::int32_t bins;
  std::vector<std::uint32_t> small;  ///< topics x bins
  std::vector<Large> large;          ///< in any order
};

GibbsStatistics summarize(const CountTally& documents, const CountTally& words);

}  // namespace topick
