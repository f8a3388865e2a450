// All that the backend asks of the CUDA runtime and cuBLAS. cuda/runtime.cu implements it on a
// card; the tests implement it on their emulator. Everything is queued on one stream.
#pragma once

#include <cstddef>
#include <cstdint>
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

class Runtime {
 public:
  virtual ~Runtime() = default;

  virtual const Card& card() const = 0;
  virtual void synchronize() = 0;

  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  virtual void clear(void* memory, std::size_t bytes) = 0;
  /// Copies `rows` runs of `width` bytes, in any direction. The host's side is free on return.
  virtual void copy(void* to, std::size_t to_stride, const void* from, std::size_t from_stride,
                    std::size_t width, std::size_t rows) = 0;

  /// out = scale * left * right
  virtual void multiply(Operand left, Operand right, float scale, Precision precision,
                        DeviceRows out) = 0;
  /// square = inverse(lower) * square
  virtual void solve_lower(DeviceRows lower, DeviceRows square) = 0;
};

}  // namespace topick::cuda
