// All that the backend asks of the CUDA runtime and cuBLAS. cuda/runtime.cu implements it on a
// card; the tests implement it on their emulator. Everything is queued on one stream.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "backend/device_matrix.hpp"

namespace topick::cuda {

struct Card {
  std::string name;
  int multiprocessors;
  int shared_bytes;  ///< the most that one block can ask for: 64 KB on Turing, 227 on Hopper
};

/// How a product treats its inputs. TF32 keeps ten bits of each mantissa and uses tensor cores.
enum class Precision { kFloat, kTf32 };

/// An operand of a product.
struct Operand {
  DeviceRows matrix;
  bool transposed = false;

  std::int64_t rows() const { return transposed ? matrix.columns : matrix.rows; }
  std::int64_t columns() const { return transposed ? matrix.rows : matrix.columns; }
};
inline Operand transpose(DeviceRows matrix) { return {matrix, true}; }

/// The stream, as platform.cuh defines it.
struct Queue;

/// Launches, with the arguments that they had when they were recorded.
class Graph {
 public:
  virtual ~Graph() = default;
  virtual void launch() = 0;
};

class Runtime {
 public:
  /// Writes or reads `count` elements of a transfer, from `first` on, in pinned memory.
  using Piece = std::function<void(void* pinned, std::int64_t first, std::int64_t count)>;

  virtual ~Runtime() = default;

  virtual const Card& card() const = 0;
  virtual Queue& queue() = 0;
  virtual void synchronize() = 0;

  virtual std::size_t free_bytes() = 0;
  virtual void* allocate(std::size_t bytes) = 0;
  /// Waits for the work that is queued.
  virtual void release(void* memory) noexcept = 0;
  virtual void clear(void* memory, std::size_t bytes) = 0;

  /// The host works on one piece while the one beside it crosses the bus.
  virtual void upload(void* to, std::int64_t count, int element_bytes, const Piece& write) = 0;
  virtual void download(const void* from, std::int64_t count, int element_bytes,
                        const Piece& read) = 0;

  /// out = scale * left * right
  virtual void multiply(Operand left, Operand right, float scale, Precision precision,
                        DeviceRows out) = 0;

  /// Runs nothing. `work` may launch, clear and multiply, but not allocate, transfer or wait.
  virtual std::unique_ptr<Graph> record(const std::function<void()>& work) = 0;
};

}  // namespace topick::cuda
