// What kernels need from CUDA that has no spelling in standard C++. The tests put a header of the
// same name on the include path, and so run the same kernels and launch code on their emulator.
#pragma once

#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

namespace topick::cuda {

/// Throws Error unless the call succeeded.
void check(cudaError_t status);

template <class T>
__device__ T* dynamic_shared() {
  extern __shared__ uint4 shared_memory[];
  return reinterpret_cast<T*>(shared_memory);
}

template <class... Parameters, class... Arguments>
void launch_grid(void (*kernel)(Parameters...), unsigned blocks, unsigned threads,
                 std::size_t shared_bytes, Arguments... arguments) {
  // Beyond 48 KB, static memory included, a kernel has to ask.
  if (shared_bytes > (32 << 10)) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(shared_bytes)));
  }
  kernel<<<blocks, threads, shared_bytes>>>(arguments...);
  check(cudaGetLastError());
}

}  // namespace topick::cuda
