#pragma once

#include "topick/device.hpp"
#include "topick/model.hpp"

namespace topick {

/// Topic proportions, a row for each bag of words. Bags index Topics::words(), as those of
/// read_new_documents do. A row depends on its own bag alone, not on the rest of the batch.
Matrix infer(const Model& model, SparseView bags, const Device& device = Device("cpu"));

}  // namespace topick
