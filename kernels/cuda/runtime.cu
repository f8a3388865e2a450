// The runtime on a real card, and the module's one exported symbol.
#include <cublas_v2.h>

#include <string>

#include "backend/cuda_module.hpp"
#include "common/runtime.hpp"
#include "cuda_backend.hpp"
#include "platform.cuh"
#include "topick/error.hpp"

namespace topick::cuda {

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears it, or the next launch would report it again.
  if (status == cudaErrorMemoryAllocation) {
    throw Error("the card is out of memory: use fewer topics or factors, or --device cpu");
  }
  throw Error(std::string("CUDA: ") + cudaGetErrorString(status));
}

namespace {

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw Error(std::string("cuBLAS: ") + cublasGetStatusString(status));
}
using cuda::check;

__global__ void probe() {}

class CardRuntime final : public Runtime {
 public:
  explicit CardRuntime(int ordinal) : ordinal_(ordinal) {
    select();
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, ordinal));
    card_ = {"cuda:" + std::to_string(ordinal) + " (" + properties.name + ")",
             properties.multiProcessorCount, static_cast<int>(properties.sharedMemPerBlockOptin)};
    if (cudaFuncAttributes unused; cudaFuncGetAttributes(&unused, probe) != cudaSuccess) {
      throw Error(card_.name + " cannot run this build's kernels (" +
                  cudaGetErrorString(cudaGetLastError()) +
                  "): build with TOPICK_CUDA_ARCHITECTURES=" +
                  std::to_string(10 * properties.major + properties.minor));
    }
  }
  ~CardRuntime() override {
    if (blas_ != nullptr) cublasDestroy(blas_);
  }

  const Card& card() const override { return card_; }
  void synchronize() override { check(cudaDeviceSynchronize()); }

  void* allocate(std::size_t bytes) override {
    select();  // Every job starts by allocating, perhaps on a thread that is new to this card.
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    return memory;
  }
  void release(void* memory) noexcept override { cudaFree(memory); }
  void clear(void* memory, std::size_t bytes) override { check(cudaMemsetAsync(memory, 0, bytes)); }

  void copy(void* to, std::size_t to_stride, const void* from, std::size_t from_stride,
            std::size_t width, std::size_t rows) override {
    // A pitch is limited to 2 GB; a plain copy is not.
    check(to_stride == width && from_stride == width
              ? cudaMemcpy(to, from, width * rows, cudaMemcpyDefault)
              : cudaMemcpy2D(to, to_stride, from, from_stride, width, rows, cudaMemcpyDefault));
  }

  // cuBLAS is column-major, so it sees each matrix transposed: it is asked for out' = right' left'.
  void multiply(Operand left, Operand right, float scale, Precision precision,
                DeviceRows out) override {
    const float zero = 0;
    check(cublasSgemm(blas(precision), operation(right), operation(left), out.columns,
                      static_cast<int>(out.rows), static_cast<int>(left.columns()), &scale,
                      right.matrix.data, right.matrix.stride, left.matrix.data, left.matrix.stride,
                      &zero, out.data, out.stride));
  }

  // Likewise X' lower' = square', in which lower' is upper triangular.
  void solve_lower(DeviceRows lower, DeviceRows square) override {
    const float one = 1;
    check(cublasStrsm(blas(Precision::kFloat), CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER,
                      CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, square.columns, lower.columns, &one,
                      lower.data, lower.stride, square.data, square.stride));
  }

 private:
  void select() const { check(cudaSetDevice(ordinal_)); }

  static cublasOperation_t operation(Operand operand) {
    return operand.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  }

  /// Made on first use: LDA never needs it.
  cublasHandle_t blas(Precision precision) {
    if (blas_ == nullptr) check(cublasCreate(&blas_));
    check(cublasSetMathMode(
        blas_, precision == Precision::kTf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH));
    return blas_;
  }

  int ordinal_;
  Card card_;
  cublasHandle_t blas_ = nullptr;
};

int count_cards() {
  int cards = 0;
  check(cudaGetDeviceCount(&cards));
  return cards;
}

std::unique_ptr<Backend> open_card(int ordinal) {
  return make_backend(std::make_unique<CardRuntime>(ordinal));
}

}  // namespace
}  // namespace topick::cuda

extern "C" __attribute__((visibility("default"))) const topick::CudaModule topick_cuda_module{
    TOPICK_VERSION, topick::cuda::count_cards, topick::cuda::open_card};
