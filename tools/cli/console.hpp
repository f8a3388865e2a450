// Standard error: notes, progress and failures.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "topick/error.hpp"
#include "topick/job.hpp"
#include "topick/train.hpp"

namespace topick::cli {

/// What every command takes.
struct Common {
  std::string device = "auto";
  std::optional<int> threads;
  bool json = false;
  bool quiet = false;
};

/// Runs a program's work, and reports what it throws: 2 for a wrong call or bad input, else 1.
int exit_status_of(const std::function<void()>& work) noexcept;

/// Users' text with a space for each control character, so that it cannot steer a terminal.
std::string printable(std::string_view text);

Notes notes_for(const Common& common);
Observer observer_for(const Common& common);

/// Opens --device, and says what `auto` chose.
Device open_device(const Common& common, const Job& job);
inline Device open_device(const Common& common, double operations) {
  return open_device(common, Job{operations});
}

}  // namespace topick::cli
