// The boundary of the CUDA module, which is loaded on first use: cuBLAS alone would add 0.2 s to
// every start, and would keep the program from starting where CUDA is not installed.
#pragma once

#include <memory>

#include "backend/backend.hpp"

namespace topick {

/// Both functions throw Error with the driver's reason.
struct CudaModule {
  const char* version;
  int (*count_cards)();
  std::unique_ptr<Backend> (*open_card)(int ordinal);
};

inline constexpr auto kCudaModuleFile = "libtopick_cuda.so";
inline constexpr auto kCudaModuleSymbol = "topick_cuda_module";

}  // namespace topick
