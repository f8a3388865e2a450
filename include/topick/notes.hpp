#pragma once

#include <functional>
#include <string>

namespace topick {

/// Receives what a user should know but that is no error: the columns taken, the words pruned.
/// The library itself never prints.
using Notes = std::function<void(const std::string&)>;

inline void ignore_notes(const std::string& /*note*/) {}

}  // namespace topick
