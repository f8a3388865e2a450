#include "simt/emulated_backend.hpp"

#include <Eigen/Core>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "simt/emulator.hpp"

namespace simt {
namespace {

using topick::DeviceRows;
using topick::cuda::Operand;
using topick::cuda::Precision;

/// Row-major, and rounded as tensor cores round.
std::vector<float> elements_of(Operand operand, Precision precision) {
  std::vector<float> elements;
  elements.reserve(operand.rows() * operand.columns());
  for (std::int64_t i = 0; i < operand.rows(); ++i) {
    for (std::int64_t j = 0; j < operand.columns(); ++j) {
      const float x = operand.transposed ? operand.matrix[j][i] : operand.matrix[i][j];
      const bool rounds = precision == Precision::kTf32 && std::isfinite(x);
      elements.push_back(
          rounds ? std::bit_cast<float>((std::bit_cast<std::uint32_t>(x) + 0x1000) & ~0x1FFFU) : x);
    }
  }
  return elements;
}

/// out += scale * in. Callers have touched every element already, so it can go unchecked and fast.
__attribute__((no_sanitize("address", "undefined"), noinline)) void add_row(float* out, float scale,
                                                                            const float* in,
                                                                            std::int64_t size) {
#pragma omp simd
  for (std::int64_t j = 0; j < size; ++j) out[j] += scale * in[j];
}

class EmulatedRuntime final : public topick::cuda::Runtime {
 public:
  const topick::cuda::Card& card() const override { return card_; }
  void synchronize() override {}

  void* allocate(std::size_t bytes) override {
    ++round_trips;
    return std::memset(::operator new(bytes), 0xFF, bytes);  // NaN until written.
  }
  void release(void* memory) noexcept override { ::operator delete(memory); }
  void clear(void* memory, std::size_t bytes) override { std::memset(memory, 0, bytes); }

  void copy(void* to, std::size_t to_stride, const void* from, std::size_t from_stride,
            std::size_t width, std::size_t rows) override {
    ++round_trips;
    for (std::size_t row = 0; row < rows; ++row) {
      std::memcpy(static_cast<char*>(to) + row * to_stride,
                  static_cast<const char*>(from) + row * from_stride, width);
    }
  }

  void multiply(Operand left, Operand right, float scale, Precision precision,
                DeviceRows out) override {
    if (left.columns() != right.rows() || out.rows != left.rows() ||
        out.columns != right.columns()) {
      throw Error("a product's sizes do not match");
    }
    const std::vector<float> a = elements_of(left, precision);
    const std::vector<float> b = elements_of(right, precision);
    for (std::int64_t i = 0; i < out.rows; ++i) {
      std::fill_n(out[i], out.columns, 0);
      for (std::int64_t k = 0; k < left.columns(); ++k) {
        add_row(out[i], scale * a[i * left.columns() + k], &b[k * out.columns], out.columns);
      }
    }
  }

  void solve_lower(DeviceRows lower, DeviceRows square) override {
    for (std::int64_t i = 0; i < lower.rows; ++i) {
      for (std::int64_t k = 0; k < i; ++k)
        add_row(square[i], -lower[i][k], square[k], square.columns);
      for (std::int64_t j = 0; j < square.columns; ++j) square[i][j] /= lower[i][i];
    }
  }

 private:
  topick::cuda::Card card_{"emulated cuda", 2, kSharedBytes};
};

}  // namespace

std::uint16_t to_half(float value) {
  return Eigen::numext::bit_cast<std::uint16_t>(Eigen::half(value));
}
float from_half(std::uint16_t bits) {
  return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(bits));
}

std::unique_ptr<topick::Backend> make_emulated_backend(topick::cuda::Cuts cuts) {
  return topick::cuda::make_backend(std::make_unique<EmulatedRuntime>(), cuts);
}

}  // namespace simt
