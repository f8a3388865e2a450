#pragma once

#include <filesystem>
#include <list>
#include <string>
#include <vector>

#include "core/files.hpp"

namespace topick {

/// The files of one export. None takes its name until all are written, so a failure does not mix
/// two models in a folder.
class ExportFolder {
 public:
  explicit ExportFolder(std::filesystem::path path);

  AtomicFile& add(const std::string& name);
  std::vector<std::string> commit();

 private:
  std::filesystem::path path_;
  std::list<AtomicFile> files_;
  std::vector<std::string> names_;
};

}  // namespace topick
