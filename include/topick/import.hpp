// Models of other programs.
#pragma once

#include <filesystem>

#include "topick/model.hpp"
#include "topick/notes.hpp"

namespace topick {

/// The `lda` model with the words, assignments and priors that MALLET's `--output-state` wrote.
/// `update` trains it on. Throws InputError with file, line and cause.
Model import_mallet_state(const std::filesystem::path& path, const Notes& notes = ignore_notes);

}  // namespace topick
