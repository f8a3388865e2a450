#include "topick/labels.hpp"

#include <tsl/robin_map.h>

namespace topick {

// Indexes `wanted`, not `labels`: one user among millions then costs one pass and no memory.
std::vector<std::int32_t> find_labels(LabelsView labels, LabelsView wanted) {
  tsl::robin_map<std::string_view, std::int32_t> position;
  position.reserve(wanted.size());
  for (std::int32_t i = 0; i < wanted.size(); ++i) position.emplace(wanted[i], -1);
  std::size_t missing = position.size();
  for (std::int32_t i = 0; i < labels.size() && missing > 0; ++i) {
    const auto found = position.find(labels[i]);
    if (found == position.end() || found->second >= 0) continue;
    found.value() = i;
    --missing;
  }
  std::vector<std::int32_t> result(wanted.size());
  for (std::int32_t i = 0; i < wanted.size(); ++i) result[i] = position.at(wanted[i]);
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
