// What `split`, `compare` and `tune` share.
#pragma once

#include <string>

#include "flags.hpp"
#include "topick/split.hpp"

namespace topick::cli {

/// Adds --by, the seed under the given name, and --test-share, which it returns.
Flag declare_split(Flags group, SplitSettings& settings, const std::string& seed_name);

void add_contests(Flags program);  ///< compare, tune

}  // namespace topick::cli
