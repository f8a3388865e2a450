// Which side of a split each like, rating or document is on.
#pragma once

#include <cstdint>
#include <vector>

#include "topick/split.hpp"

namespace topick {

enum class Part : std::uint8_t { kTrain, kTest, kKnown };

struct EntryParts {
  std::vector<Part> entries;
  std::vector<Part> items;  ///< kTest for those held out whole
};

/// Both throw InputError for wrong settings, or if training or the test would get nothing.
EntryParts assign_entries(SparseView by_user, LabelsView times, const SplitSettings& settings,
                          std::int32_t fold);
std::vector<Part> assign_documents(std::int32_t count, const SplitSettings& settings,
                                   std::int32_t fold);

}  // namespace topick
