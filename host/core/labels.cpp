#include "topick/labels.hpp"

#include <tsl/robin_map.h>

#include "core/parallel.hpp"

namespace topick {
namespace {

class Positions {
 public:
  explicit Positions(LabelsView labels) {
    for (std::int32_t i = 0; i < labels.size(); ++i) first_.emplace(labels[i], i);
  }

  /// The first position of each, or -1.
  std::vector<std::int32_t> of(LabelsView wanted) const {
    std::vector<std::int32_t> positions(wanted.size());
    parallel_runs(wanted.size(), 1 << 14, [&](std::int32_t first, std::int32_t last) {
      for (std::int32_t i = first; i < last; ++i) {
        const auto found = first_.find(wanted[i]);
        positions[i] = found == first_.end() ? -1 : found->second;
      }
    });
    return positions;
  }

 private:
  tsl::robin_map<std::string_view, std::int32_t> first_;
};

}  // namespace

// Only the shorter list is indexed: one user among millions costs one pass, and millions of pairs
// cost a table of the users.
std::vector<std::int32_t> find_labels(LabelsView labels, LabelsView wanted) {
  if (wanted.size() >= labels.size()) return Positions(labels).of(wanted);
  std::vector<std::int32_t> found(wanted.size(), -1);
  if (wanted.empty()) return found;
  const Positions among_wanted(wanted);
  const std::vector<std::int32_t> seekers = among_wanted.of(labels);
  for (std::int32_t i = labels.size() - 1; i >= 0; --i) {
    if (seekers[i] >= 0) found[seekers[i]] = i;
  }
  std::vector<std::int32_t> result = among_wanted.of(wanted);
  for (std::int32_t& first_seeker : result) first_seeker = found[first_seeker];
  return result;
}

Labels as_labels(const std::vector<std::string>& strings) {
  Labels labels;
  for (const std::string& string : strings) labels.push_back(string);
  return labels;
}

Labels numbered_labels(std::int32_t count) {
  Labels labels;
  for (std::int32_t i = 0; i < count; ++i) labels.push_back(std::to_string(i));
  return labels;
}

}  // namespace topick
