// What kernels need from CUDA that has no spelling in standard C++. The tests put a header of the
// same name on the include path, and so run the same kernels and launch code on their emulator.
#pragma once

#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <cuda_runtime.h>
#include <mma.h>

#include <cstddef>
#include <cstdint>

namespace topick::cuda {

namespace wmma = nvcuda::wmma;

/// Throws Error unless the call succeeded.
void check(cudaError_t status);

struct Queue {
  cudaStream_t stream;
  int shared_bytes;  ///< as in Card
};

template <class T>
__device__ T* dynamic_shared() {
  extern __shared__ __align__(128) uint4 shared_memory[];
  return reinterpret_cast<T*>(shared_memory);
}

template <class... Parameters, class... Arguments>
void launch_grid(Queue& queue, void (*kernel)(Parameters...), unsigned blocks, unsigned threads,
                 std::size_t shared_bytes, Arguments... arguments) {
  // Beyond 48 KB, static memory included, a kernel has to ask. It asks for all that there is, or a
  // later launch could take away what a recorded one needs.
  if (shared_bytes > (32 << 10)) {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel));
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               queue.shared_bytes - static_cast<int>(attributes.sharedSizeBytes)));
  }
  kernel<<<blocks, threads, shared_bytes, queue.stream>>>(arguments...);
  check(cudaGetLastError());
}

}  // namespace topick::cuda
