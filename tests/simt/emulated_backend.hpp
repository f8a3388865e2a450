#pragma once

#include <cstddef>
#include <memory>

#include "cuda_backend.hpp"

namespace simt {

/// The CUDA backend, with its own kernels and launch code, on the emulator.
std::unique_ptr<topick::Backend> make_emulated_backend(topick::cuda::Cuts cuts = {});

/// Calls that would have made a card wait for the host: copies and allocations.
inline std::size_t round_trips = 0;

}  // namespace simt
