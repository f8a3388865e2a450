#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "topick/model.hpp"
#include "topick/notes.hpp"

namespace topick {

std::vector<std::string> export_formats();

/// Writes the model into a folder, which is made if need be. Returns the names of the files.
std::vector<std::string> export_model(const Model& model, std::string_view format,
                                      const std::filesystem::path& folder,
                                      const Notes& notes = ignore_notes);

}  // namespace topick
