#include "topick/export.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "export/folder.hpp"
#include "export/npy.hpp"
#include "topick/error.hpp"

namespace topick {
namespace {

struct Format {
  std::string_view name;
  void (*write)(const Model&, ExportFolder&, const Notes&);
};

constexpr std::array kFormats{Format{"npy", export_npy}};

}  // namespace

ExportFolder::ExportFolder(std::filesystem::path path) : path_(std::move(path)) {}

AtomicFile& ExportFolder::add(const std::string& name) {
  std::error_code failure;
  std::filesystem::create_directories(path_, failure);
  if (failure) {
    throw InputError(
        fmt::format("cannot make the folder '{}': {}", path_.string(), failure.message()));
  }
  names_.push_back(name);
  return files_.emplace_back(path_ / name);
}

std::vector<std::string> ExportFolder::commit() {
  for (AtomicFile& file : files_) file.commit();
  for (const std::string& name : superseded_) {
    if (std::error_code ignored; std::ranges::count(names_, name) == 0)
      std::filesystem::remove(path_ / name, ignored);
  }
  return names_;
}

std::vector<std::string> export_formats() {
  std::vector<std::string> names;
  names.reserve(kFormats.size());
  for (const Format& format : kFormats) names.emplace_back(format.name);
  return names;
}

std::vector<std::string> export_model(const Model& model, std::string_view format,
                                      const std::filesystem::path& folder, const Notes& notes) {
  for (const Format& known : kFormats) {
    if (known.name != format) continue;
    ExportFolder files(folder);
    known.write(model, files, notes);
    return files.commit();
  }
  throw InputError(
      fmt::format("--to must be {}, not '{}'", fmt::join(export_formats(), " or "), format));
}

}  // namespace topick
