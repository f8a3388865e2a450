#pragma once

#include <cstddef>
#include <memory>

#include "cuda_backend.hpp"

namespace simt {

/// The CUDA backend, with its own kernels and launch code, on the emulator.
std::unique_ptr<topick::Backend> make_emulated_backend(const topick::cuda::Shapes& shapes = {});
std::unique_ptr<topick::cuda::Runtime> make_emulated_runtime();

/// Calls that would have made a card wait for the host: copies and allocations.
inline std::size_t round_trips = 0;
inline std::size_t graph_launches = 0;

}  // namespace simt
