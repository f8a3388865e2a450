#pragma once

#include "backend/backend.hpp"
#include "common/memory.hpp"
#include "factor/card_sparse.hpp"

namespace topick::cuda {

/// Backend::solve_rows, with the scratch memory that it keeps between calls.
class LeastSquares {
 public:
  explicit LeastSquares(Context& context)
      : context_(context),
        squares_(context),
        rotated_(context),
        priors_(context),
        grams_(context),
        whitened_(context) {}

  void solve(const CardSparse& confidences, DeviceRows fixed, DeviceRows prior, const Ridge& ridge,
             DeviceRows solved);

 private:
  void launch_all(const CardSparse& confidences, DeviceRows fixed, DeviceRows prior,
                  const Ridge& ridge, DeviceRows solved);

  Context& context_;
  Workspace<float> squares_, rotated_, priors_, grams_;
  Workspace<std::uint16_t> whitened_;
};

}  // namespace topick::cuda
