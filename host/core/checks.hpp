// Checks on what callers build in memory. Kernels trust their input, so it all passes here first.
#pragma once

#include "topick/dataset.hpp"

namespace topick {

/// Whether offsets and indices are as SparseView says.
bool is_well_formed(SparseView matrix);

/// Whether every value is a count of words: a whole number from 1 to 2^24.
bool has_word_counts(SparseView bags);

/// These throw InputError.
void check_bags(SparseView bags, std::int32_t words);
void check_dataset(const Dataset& data);

}  // namespace topick
