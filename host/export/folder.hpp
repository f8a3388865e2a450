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

  const std::filesystem::path& path() const { return path_; }
  AtomicFile& add(const std::string& name);
  /// Names a file of an earlier export, which goes unless this one replaces it.
  void supersede(const std::string& name) { superseded_.push_back(name); }
  std::vector<std::string> commit();

 private:
  std::filesystem::path path_;
  std::list<AtomicFile> files_;
  std::vector<std::string> names_, superseded_;
};

}  // namespace topick
