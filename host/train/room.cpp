#include "train/room.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "core/files.hpp"
#include "topick/error.hpp"

namespace topick {
namespace {

namespace fs = std::filesystem;

constexpr double kKibibyte = 1024;
constexpr double kUnlimited = INFINITY;
// Footprints are lower bounds, so a job above this share of the room may yet run out.
constexpr double kTightShare = 0.7;

std::string in_words(double bytes) {
  std::string_view units = "kMGTP";
  for (bytes /= 1000; bytes >= 1000 && units.size() > 1; bytes /= 1000) units.remove_prefix(1);
  return fmt::format("{:.1f} {}B", std::max(bytes, 0.0), units.front());
}

/// The number after the word `key` in a kernel's file, or the first if there is no key.
double number_in(const fs::path& path, std::string_view key, double otherwise) {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) continue;
  double number = 0;
  return file >> number ? number : otherwise;
}

/// Cached files do not count as used, since the kernel drops them when it must.
double room_in_group(const fs::path& group, bool is_first_version, double free_swap) {
  const auto limit = [&](const char* name) { return number_in(group / name, "", kUnlimited); };
  const auto used = [&](const char* key) { return number_in(group / "memory.stat", key, 0); };
  if (!is_first_version)
    return limit("memory.max") + std::min(limit("memory.swap.max"), free_swap) - used("anon");
  return std::min(limit("memory.limit_in_bytes") + free_swap,
                  limit("memory.memsw.limit_in_bytes")) -
         used("total_rss");
}

/// The least that the process's groups and their ancestors leave.
double room_in_groups(const fs::path& root, double free_swap) {
  double room = kUnlimited;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    if (!controllers.empty() && controllers != "memory") continue;
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      room = std::min(room, room_in_group(root / "sys/fs/cgroup" / controllers / group,
                                          !controllers.empty(), free_swap));
      if (group.empty()) break;
    }
  }
  return room;
}

double limit_on(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY
             ? kUnlimited
             : static_cast<double>(limit.rlim_cur);
}

std::string remedy_for(const ModelInfo& model) {
  for (const OptionSpec& option : model.options) {
    if (option.name == "topics" || option.name == "factors")
      return fmt::format("use fewer --{}, less data", option.name);
  }
  return "use less data, another model";
}

}  // namespace

Room room_in_system(const fs::path& root) {
  const fs::path machine = root / "proc/meminfo", process = root / "proc/self/status";
  const double swap = kKibibyte * number_in(machine, "SwapFree:", 0);
  return std::ranges::min(
      {Room{kKibibyte * number_in(machine, "MemAvailable:", kUnlimited) + swap, "on this machine"},
       Room{room_in_groups(root, swap), "under the container's or the job's limit"},
       Room{limit_on(RLIMIT_AS) - kKibibyte * number_in(process, "VmSize:", 0), "under ulimit -v"},
       Room{limit_on(RLIMIT_DATA) - kKibibyte * number_in(process, "VmData:", 0),
            "under ulimit -d"}},
      {}, &Room::bytes);
}

Room room_in_memory() {
  Room room = room_in_system("/");
  room.bytes += static_cast<double>(mallinfo2().fordblks);  // freed, but still this process's
  return room;
}

void require_memory(const ModelInfo& model, const Footprint& need, Backend& backend,
                    const Notes& notes) {
  const auto require = [&](double bytes, const Room& room, std::string_view way_out) {
    if (bytes <= std::max(kTightShare * room.bytes, 0.0)) return;
    const std::string facts =
        fmt::format("{} needs at least {} more memory, and {} is free {}", model.name,
                    in_words(bytes), in_words(room.bytes), room.limit);
    if (bytes <= room.bytes) return notes(facts + ", which may be too little");
    throw Error(fmt::format("{}; {} or {}", facts, remedy_for(model), way_out));
  };
  const std::optional<std::size_t> on_card = backend.free_bytes();
  if (on_card)
    require(need.card, {static_cast<double>(*on_card), "on " + backend.name()}, "--device cpu");
  require(on_card ? need.model : need.cpu, room_in_memory(), "more memory");
}

void require_disk(const fs::path& path, double bytes, double freed) {
  Room room{limit_on(RLIMIT_FSIZE), "ulimit -f allows"};
  // Some network file systems report no size at all.
  if (struct statvfs disk{};
      statvfs(writable_path(path).parent_path().c_str(), &disk) == 0 && disk.f_blocks > 0) {
    const double free =
        freed + static_cast<double>(geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize;
    if (free < room.bytes) room = {free, "its disk has"};
  }
  if (bytes <= room.bytes) return;
  throw Error(
      fmt::format("cannot write {}: it needs at least {}, and {} {}; make room or choose "
                  "another output",
                  path.string(), in_words(bytes), room.limit, in_words(room.bytes)));
}

}  // namespace topick
