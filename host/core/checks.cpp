#include "core/checks.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/parallel.hpp"
#include "topick/error.hpp"

namespace topick {
namespace {

void require(bool holds, const std::string& problem) {
  if (!holds) throw InputError(problem);
}

template <class Holds>
bool all_values(SparseView matrix, Holds holds) {
  return std::ranges::all_of(matrix.values.subspan(matrix.offsets.front(), matrix.entries()),
                             holds);
}

/// One flat pass counts where the indices fail to rise. That may be only where a row starts.
bool has_ordered_indices(SparseView matrix) {
  const std::int32_t* const indices = matrix.indices.data();
  const std::int64_t begin = matrix.offsets.front(), end = matrix.offsets.back();
  std::int64_t falls = 0;
  for (std::int64_t i = begin + 1; i < end; ++i) falls += indices[i] <= indices[i - 1] ? 1 : 0;
  for (std::int32_t row = 0; row < matrix.rows(); ++row) {
    const std::int64_t first = matrix.offsets[row], last = matrix.offsets[row + 1];
    if (first == last) continue;
    if (indices[first] < 0 || indices[last - 1] >= matrix.columns) return false;
    falls -= first > begin && indices[first] <= indices[first - 1] ? 1 : 0;
  }
  return falls == 0;
}

void check_pairs(LabelsView users, LabelsView items, SparseView matrix, const std::string& noun) {
  require(is_well_formed(matrix) && matrix.entries() == std::ssize(matrix.values),
          "the " + noun + " are not sorted, compressed rows");
  require(matrix.entries() > 0, "there are no " + noun);
  require(users.size() == matrix.rows() && items.size() == matrix.columns,
          "each user and each item needs an id");
}

}  // namespace

bool is_well_formed(SparseView matrix) {
  if (matrix.columns < 0 || matrix.offsets.empty() || matrix.offsets.front() < 0 ||
      !std::ranges::is_sorted(matrix.offsets) ||
      matrix.offsets.back() > std::ssize(matrix.indices) ||
      matrix.indices.size() != matrix.values.size()) {
    return false;
  }
  std::atomic<bool> ordered = true;
  parallel_runs(matrix.rows(), 4096, [&](std::int32_t first, std::int32_t last) {
    if (!has_ordered_indices(matrix.slice(first, last - first))) ordered = false;
  });
  return ordered;
}

bool has_word_counts(SparseView bags) {
  return all_values(bags,
                    [](float n) { return n >= 1 && n <= 0x1p24F && n == static_cast<int>(n); });
}

void check_bags(SparseView bags, std::int32_t words) {
  require(is_well_formed(bags), "the bags of words are not sorted, compressed rows");
  require(bags.columns == words, "the bags of words do not have a column for each word");
  require(has_word_counts(bags), "word counts must be whole numbers from 1 to 16,777,216");
}

void check_dataset(const Dataset& data) {
  if (const std::optional<Corpus>& corpus = data.documents) {
    check_bags(corpus->bags, corpus->vocabulary.size());
    require(!corpus->ids.empty(), "there are no documents");
    require(corpus->ids.size() == corpus->bags.rows(), "each document needs an id");
    require(corpus->titles.empty() || corpus->titles.size() == corpus->ids.size(),
            "each document needs a title, or none does");
  }
  if (const std::optional<Likes>& likes = data.likes) {
    check_pairs(likes->users, likes->items, likes->by_user, "likes");
    require(all_values(likes->by_user,
                       [](float weight) { return weight > 0 && std::isfinite(weight); }),
            "the weights of likes must be positive and finite");
  }
  if (const std::optional<Ratings>& ratings = data.ratings) {
    check_pairs(ratings->users, ratings->items, ratings->by_user, "ratings");
    require(all_values(ratings->by_user, [](float rating) { return std::isfinite(rating); }),
            "ratings must be finite");
  }
  require(data.titles.titles.empty() || data.titles.titles.size() == data.titles.ids.size(),
          "each title needs an id");
}

}  // namespace topick
