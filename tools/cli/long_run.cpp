#include "long_run.hpp"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <mutex>
#include <tuple>

namespace topick::cli {
namespace {

using Clock = std::chrono::steady_clock;

// `timeout` and other wrappers deliver one signal twice: to the program and to its group.
constexpr std::chrono::milliseconds kEcho{200};

std::atomic<int> caught = 0;
std::atomic<Clock::time_point> caught_at = Clock::time_point::max();

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void on_signal(int signal) {
  const int interrupted_errno = errno;
  if (int none = 0; caught.compare_exchange_strong(none, signal)) {
    caught_at = Clock::now();
    constexpr std::string_view kNote = "\nstopping after this sweep; do that again to quit now\n";
    std::ignore = write(STDERR_FILENO, kNote.data(), kNote.size());
  } else if (signal != SIGHUP && Clock::now() - kEcho > caught_at.load()) {
    die_of(signal);
  }
  errno = interrupted_errno;
}

/// Signals end the program as usual until the first call.
bool is_asked_to_stop() {
  static std::once_flag listening;
  std::call_once(listening, [] {
    std::signal(SIGPIPE, SIG_IGN);  // Ctrl-C also ends the `tee` that reads the progress.
    std::signal(SIGINT, on_signal);
    std::signal(SIGTERM, on_signal);
    if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) std::signal(SIGHUP, on_signal);  // for nohup
  });
  return caught != 0;
}

}  // namespace

void LongRun::declare(Flags flags) {
  using Start = RunSettings::Start;
  Flags group = flags.group("Long runs");
  const Flag resume = group.on_flag(
      "--resume", [this] { settings.start = Start::kResume; },
      "Go on from the checkpoint, if there is one");
  group.on_flag(
           "--restart", [this] { settings.start = Start::kRestart; }, "Discard the checkpoint")
      .excludes(resume);
  group.path("--checkpoint", settings.checkpoint, "Where to keep it (the output + .checkpoint)");
  const Flag every =
      group
          .value("--checkpoint-every", settings.interval,
                 "Seconds between checkpoints (60, or more if they are slow to save)")
          .within(0, 1e9);
  group.on_flag(
           "--no-checkpoints", [this] { settings.saves_checkpoints = false; }, "Save none")
      .excludes(every);
  group.on_flag(
      "--no-room-check", [this] { settings.checks_room = false; },
      "Train even if the memory or the disk seems too small");
}

void LongRun::carry_out(const std::filesystem::path& output, const DataFiles& inputs,
                        const Notes& notes, const std::function<void(Run&)>& work) const {
  inputs.refuse_to_overwrite(output);
  inputs.refuse_to_overwrite(settings.checkpoint);
  RunSettings chosen = settings;
  chosen.output = output;
  if (chosen.saves_checkpoints) chosen.should_stop = is_asked_to_stop;
  try {
    Run run(std::move(chosen), notes);
    work(run);
  } catch (const Stopped&) {
    exit_status_of([] { throw; });
    die_of(caught);  // as a shell expects, or its loop would go on to the next command
    throw;
  }
}

}  // namespace topick::cli
