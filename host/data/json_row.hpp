#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "topick/labels.hpp"

namespace topick {

/// A JSON object as text. Numbers stay as typed, null is empty, and whatever a list or an inner
/// object holds is joined by newlines.
struct JsonRow {
  Labels keys;
  Labels values;

  /// Replaces the row by the object in `line`, or returns what is wrong with it.
  std::optional<std::string> parse(std::string_view line);
};

}  // namespace topick
