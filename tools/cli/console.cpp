#include "console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

namespace topick::cli {
namespace {

constexpr double kSecondsOnTerminal = 0.5;
constexpr double kSecondsInLog = 10;

// A closed standard error must not end a run.
void tell(const std::string& text) { std::fputs(text.c_str(), stderr); }

std::string duration(double seconds) {
  if (seconds < 100) return fmt::format("{:.1f} s", seconds);
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

void show(const Progress& progress, bool on_terminal) {
  const Stage& stage = progress.stage;
  const bool last = progress.steps_done == stage.steps;
  const double per_step = progress.seconds / progress.steps_done;
  const std::string objective =
      stage.objective_name.empty()
          ? ""
          : fmt::format(" {} {:.4f},", stage.objective_name, progress.objective);
  const std::string line =
      fmt::format("{}: sweep {}/{}, {:.1f} M {}/s,{} {}", stage.name, progress.steps_done,
                  stage.steps, 1e-6 * stage.work_per_step / per_step, stage.work_unit, objective,
                  last ? "took " + duration(progress.seconds)
                       : duration(per_step * (stage.steps - progress.steps_done)) + " left");
  tell(on_terminal ? "\r" + line + "\x1b[K" + (last ? "\n" : "") : line + "\n");
}

}  // namespace

int exit_status_of(const std::function<void()>& work) noexcept {
  const auto fail = [](const char* message, int status) {
    tell("topick: " + printable(message) + "\n");
    return status;
  };
  try {
    work();
    return 0;
  } catch (const InputError& failure) {
    return fail(failure.what(), 2);
  } catch (const std::bad_alloc&) {
    return fail("out of memory: use fewer topics or factors, less data, or more memory", 1);
  } catch (const std::exception& failure) {
    return fail(failure.what(), 1);
  }
}

std::string printable(std::string_view text) {
  std::string result;
  for (const char byte : text) {
    const auto code = static_cast<unsigned char>(byte);
    if (code >= 0x80 && code < 0xA0 && result.ends_with('\xC2')) {
      result.back() = ' ';  // U+0080 to U+009F
    } else {
      result += code < 0x20 || code == 0x7F ? ' ' : byte;
    }
  }
  return result;
}

Notes notes_for(const Common& common) {
  if (common.quiet) return ignore_notes;
  return [](const std::string& note) { tell(printable(note) + "\n"); };
}

Observer observer_for(const Common& common) {
  if (common.quiet) return {};
  const bool on_terminal = isatty(STDERR_FILENO) != 0;
  return {notes_for(common), [=](const Progress& progress) { show(progress, on_terminal); },
          on_terminal ? kSecondsOnTerminal : kSecondsInLog};
}

Device open_device(const Common& common, const Job& job) {
  Device device = device_for(common.device, job);
  if (!device.reason().empty()) {
    notes_for(common)(fmt::format("device: {}, because {}", device.name(), device.reason()));
  }
  return device;
}

}  // namespace topick::cli
