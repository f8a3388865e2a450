// What the models in the table take. Each counts only the arrays that are sure to be held at once,
// so that a job that fits is never refused.
#pragma once

#include "models/model_spec.hpp"

namespace topick {

Footprint footprint_of_lda(const Dataset& data, const Options& options);
Footprint footprint_of_als(const Dataset& data, const Options& options);
Footprint footprint_of_ctr(const Dataset& data, const Options& options);
Footprint footprint_of_hybrid(const Dataset& data, const Options& options);
Footprint footprint_of_item_knn(const Dataset& data, const Options& options);
Footprint footprint_of_sgd(const Dataset& data, const Options& options);

}  // namespace topick
