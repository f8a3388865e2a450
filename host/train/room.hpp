// Whether a job fits the memory and the disk.
#pragma once

#include <filesystem>
#include <string>

#include "models/model_spec.hpp"

namespace topick {

/// How much more of something this process may take, and what sets that limit.
struct Room {
  double bytes;
  std::string limit;
};

/// The tightest of the machine's free memory, the control groups' limits and the process's own.
/// It reads /proc and /sys under `root`.
Room room_in_system(const std::filesystem::path& root);
/// That of this system, and what the allocator holds free.
Room room_in_memory();

/// These throw Error, with the need and a remedy, if there is too little.
void require_memory(const ModelInfo& model, const Footprint& need, Backend& backend,
                    const Notes& notes);
/// `freed` is what the caller will have removed by then.
void require_disk(const std::filesystem::path& path, double bytes, double freed);

}  // namespace topick
