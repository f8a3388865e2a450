// The runtime on a real card, and the module's one exported symbol.
#include <cublas_v2.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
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
  throw Error(std::string("CUDA: ") + cudaGetErrorString(status));
}

namespace {

constexpr std::int64_t kPinnedBytes = 8 << 20;
constexpr std::size_t kBlasBytes = 32 << 20;  // what cuBLAS asks for on Hopper and later
constexpr int kGraphsAhead = 8;  // of the card, or progress and Ctrl-C would lag by any amount

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw Error(std::string("cuBLAS: ") + cublasGetStatusString(status));
}
using cuda::check;

/// Owns what one of CUDA's calls writes through its first argument.
template <class Handle, auto kDestroy>
class Owned {
 public:
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (handle_ != nullptr) kDestroy(handle_);
  }

  Handle* out() { return &handle_; }
  operator Handle() const { return handle_; }

 private:
  Handle handle_ = nullptr;
};

/// A place in the stream that the host can wait for.
class Fence {
 public:
  void set(cudaStream_t stream) {
    if (event_ == nullptr) check(cudaEventCreateWithFlags(event_.out(), cudaEventDisableTiming));
    check(cudaEventRecord(event_, stream));
  }
  void wait() const {
    if (event_ != nullptr) check(cudaEventSynchronize(event_));
  }

 private:
  Owned<cudaEvent_t, cudaEventDestroy> event_;
};

// cublasDestroy waits for the whole card, which spoils a graph that another thread is recording.
std::mutex recording;

void destroy_blas(cublasHandle_t blas) {
  const std::scoped_lock lock(recording);
  cublasDestroy(blas);
}

class CardGraph final : public Graph {
 public:
  CardGraph(Runtime& runtime, const std::function<void()>& work) : runtime_(runtime) {
    const cudaStream_t stream = runtime.queue().stream;
    Owned<cudaGraph_t, cudaGraphDestroy> graph;
    const std::scoped_lock lock(recording);
    // Relaxed, so that other threads may go on using their own cards and streams.
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    try {
      work();
    } catch (...) {
      cudaStreamEndCapture(stream, graph.out());
      cudaGetLastError();
      throw;
    }
    check(cudaStreamEndCapture(stream, graph.out()));
    check(cudaGraphInstantiateWithFlags(ready_.out(), graph, 0));
  }

  void launch() override {
    Fence& fence = launched_[launches_++ % kGraphsAhead];
    fence.wait();
    const cudaStream_t stream = runtime_.queue().stream;
    check(cudaGraphLaunch(ready_, stream));
    fence.set(stream);
  }

 private:
  Runtime& runtime_;
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> ready_;
  std::array<Fence, kGraphsAhead> launched_;
  std::size_t launches_ = 0;
};

__global__ void probe() {}

class CardRuntime final : public Runtime {
 public:
  explicit CardRuntime(int ordinal) : ordinal_(ordinal) {
    check(cudaSetDevice(ordinal));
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
    check(cudaStreamCreateWithFlags(stream_.out(), cudaStreamNonBlocking));
    queue_ = {stream_, card_.shared_bytes};
    for (Pinned& buffer : pinned_) check(cudaMallocHost(buffer.memory.out(), kPinnedBytes));

    // With a workspace of its own, cuBLAS allocates nothing while a graph is recorded. Setting the
    // stream resets the workspace, so that comes first.
    check(cudaMalloc(blas_memory_.out(), kBlasBytes));
    check(cublasCreate(blas_.out()));
    check(cublasSetStream(blas_, stream_));
    check(cublasSetWorkspace(blas_, blas_memory_, kBlasBytes));
  }
  ~CardRuntime() override { finish(); }

  const Card& card() const override { return card_; }

  /// Every call comes through here, perhaps on a thread that is new to this card.
  Queue& queue() override {
    check(cudaSetDevice(ordinal_));
    return queue_;
  }
  void synchronize() override { check(cudaStreamSynchronize(queue().stream)); }

  std::size_t free_bytes() override {
    queue();
    std::size_t free = 0, total = 0;
    check(cudaMemGetInfo(&free, &total));
    return free;
  }

  void* allocate(std::size_t bytes) override {
    queue();
    void* memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, bytes);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      throw Error(card_.name + " needs " + std::to_string((bytes >> 20) + 1) +
                  " MiB more and has " + std::to_string(free_bytes() >> 20) +
                  " free: use fewer topics or factors, or --device cpu");
    }
    check(status);
    return memory;
  }
  void release(void* memory) noexcept override {
    finish();
    cudaFree(memory);
  }
  void clear(void* memory, std::size_t bytes) override {
    check(cudaMemsetAsync(memory, 0, bytes, queue().stream));
  }

  void upload(void* to, std::int64_t count, int element_bytes, const Piece& write) override {
    const std::int64_t step = kPinnedBytes / element_bytes;
    for (std::int64_t first = 0; first < count; first += step) {
      const std::int64_t size = std::min(step, count - first);
      Pinned& buffer = next_buffer();
      buffer.copied.wait();
      write(buffer.memory, first, size);
      copy(static_cast<char*>(to) + first * element_bytes, buffer.memory, size * element_bytes,
           buffer);
    }
  }

  void download(const void* from, std::int64_t count, int element_bytes,
                const Piece& read) override {
    const std::int64_t step = kPinnedBytes / element_bytes;
    const auto ask_for = [&](std::int64_t first) {
      Pinned& buffer = next_buffer();
      copy(buffer.memory, static_cast<const char*>(from) + first * element_bytes,
           std::min(step, count - first) * element_bytes, buffer);
      return &buffer;
    };
    Pinned* coming = ask_for(0);
    for (std::int64_t first = 0; first < count; first += step) {
      const Pinned& buffer = *coming;
      if (first + step < count) coming = ask_for(first + step);
      buffer.copied.wait();
      read(buffer.memory, first, std::min(step, count - first));
    }
  }

  // cuBLAS is column-major, so it sees each matrix transposed: it is asked for out' = right' left'.
  void multiply(Operand left, Operand right, float scale, Precision precision,
                DeviceRows out) override {
    queue();
    const float zero = 0;
    check(cublasSetMathMode(
        blas_, precision == Precision::kTf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH));
    check(cublasSgemm(blas_, operation(right), operation(left), out.columns,
                      static_cast<int>(out.rows), static_cast<int>(left.columns()), &scale,
                      right.matrix.data, right.matrix.stride, left.matrix.data, left.matrix.stride,
                      &zero, out.data, out.stride));
  }

  std::unique_ptr<Graph> record(const std::function<void()>& work) override {
    return std::make_unique<CardGraph>(*this, work);
  }

 private:
  struct Pinned {
    Owned<void*, cudaFreeHost> memory;
    Fence copied;
  };

  static cublasOperation_t operation(Operand operand) {
    return operand.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  }

  Pinned& next_buffer() { return pinned_[pieces_++ % pinned_.size()]; }

  void copy(void* to, const void* from, std::size_t bytes, Pinned& buffer) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, queue().stream));
    buffer.copied.set(stream_);
  }

  /// A kernel's failure is sticky, so the next call that can throw reports it.
  void finish() const noexcept {
    cudaSetDevice(ordinal_);
    cudaStreamSynchronize(stream_);
  }

  int ordinal_;
  Card card_;
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
  Queue queue_{};
  std::array<Pinned, 2> pinned_;
  std::size_t pieces_ = 0;
  Owned<void*, cudaFree> blas_memory_;
  Owned<cublasHandle_t, destroy_blas> blas_;
};

int count_cards() {
  int cards = 0;
  check(cudaGetDeviceCount(&cards));
  return cards;
}

std::unique_ptr<Backend> open_card(int ordinal) {
  const char* const list = std::getenv("TOPICK_SHAPES");
  const Shapes shapes = Shapes::parse(list != nullptr ? list : "");
  return make_backend(std::make_unique<CardRuntime>(ordinal), shapes);
}

}  // namespace
}  // namespace topick::cuda

extern "C" __attribute__((visibility("default"))) const topick::CudaModule topick_cuda_module{
    TOPICK_VERSION, topick::cuda::count_cards, topick::cuda::open_card};
