#include "models/model_spec.hpp"

namespace topick {

Footprint footprint_of_data(const Dataset& data, const Options& /*options*/) {
  const auto& pairs = data.likes     ? data.likes->by_user
                      : data.ratings ? data.ratings->by_user
                                     : data.documents->bags;
  const double bytes = 8.0 * pairs.view().entries();
  return {bytes, bytes};
}

}  // namespace topick
