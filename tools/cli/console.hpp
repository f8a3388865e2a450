// Standard error: notes and progress.
#pragma once

#include <string>
#include <string_view>

#include "commands.hpp"

namespace topick::cli {

/// Users' text with a space for each control character, so that it cannot steer a terminal.
std::string printable(std::string_view text);

Notes notes_for(const Common& common);
Observer observer_for(const Common& common);

/// Opens --device, and says what `auto` chose. `operations` is a rough count for the job.
Device open_device(const Common& common, double operations);

}  // namespace topick::cli
