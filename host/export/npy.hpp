#pragma once

#include "export/folder.hpp"
#include "topick/model.hpp"
#include "topick/notes.hpp"

namespace topick {

/// NumPy arrays of float32, JSON lists of ids, and a manifest.
void export_npy(const Model& model, ExportFolder& folder, const Notes& notes);

}  // namespace topick
