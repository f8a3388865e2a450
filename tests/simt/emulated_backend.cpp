#include "simt/emulated_backend.hpp"

#include <Eigen/Core>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "simt/emulator.hpp"
#include "simt/queue.hpp"

namespace simt {
namespace {

using topick::DeviceRows;
using topick::cuda::Operand;
using topick::cuda::Precision;
using topick::cuda::Queue;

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

void multiply_now(Operand left, Operand right, float scale, Precision precision, DeviceRows out) {
  if (left.columns() != right.rows() || out.rows != left.rows() || out.columns != right.columns())
    throw Error("a product's sizes do not match");
  const std::vector<float> a = elements_of(left, precision);
  const std::vector<float> b = elements_of(right, precision);
  for (std::int64_t i = 0; i < out.rows; ++i) {
    std::fill_n(out[i], out.columns, 0);
    for (std::int64_t k = 0; k < left.columns(); ++k)
      add_row(out[i], scale * a[i * left.columns() + k], &b[k * out.columns], out.columns);
  }
}

struct EmulatedGraph final : topick::cuda::Graph {
  void launch() override {
    ++graph_launches;
    for (const Queue::Work& node : nodes) node();
  }

  std::vector<Queue::Work> nodes;
};

class EmulatedRuntime final : public topick::cuda::Runtime {
 public:
  const topick::cuda::Card& card() const override { return card_; }
  Queue& queue() override { return queue_; }
  void synchronize() override { refuse_if_recording(); }

  std::size_t free_bytes() override { return std::size_t{16} << 30; }
  void* allocate(std::size_t bytes) override {
    make_round_trip();
    return simt::allocate(bytes);
  }
  void release(void* memory) noexcept override { simt::release(memory); }
  void clear(void* memory, std::size_t bytes) override {
    queue_.add([=] { std::memset(memory, 0, bytes); });
  }

  void upload(void* to, std::int64_t count, int element_bytes, const Piece& write) override {
    for_each_piece(count, element_bytes, [&](void* pinned, std::int64_t first, std::int64_t size) {
      write(pinned, first, size);
      std::memcpy(static_cast<char*>(to) + first * element_bytes, pinned, size * element_bytes);
    });
  }

  void download(const void* from, std::int64_t count, int element_bytes,
                const Piece& read) override {
    for_each_piece(count, element_bytes, [&](void* pinned, std::int64_t first, std::int64_t size) {
      std::memcpy(pinned, static_cast<const char*>(from) + first * element_bytes,
                  size * element_bytes);
      read(pinned, first, size);
    });
  }

  void multiply(Operand left, Operand right, float scale, Precision precision,
                DeviceRows out) override {
    queue_.add([=] { multiply_now(left, right, scale, precision, out); });
  }

  std::unique_ptr<topick::cuda::Graph> record(const std::function<void()>& work) override {
    refuse_if_recording();
    auto graph = std::make_unique<EmulatedGraph>();
    const std::unique_ptr<Queue, void (*)(Queue*)> stop(
        &queue_, [](Queue* queue) { queue->recording = nullptr; });
    queue_.recording = &graph->nodes;
    work();
    return graph;
  }

 private:
  void refuse_if_recording() const {
    if (queue_.recording != nullptr) throw Error("a graph cannot allocate, transfer or wait");
  }

  void make_round_trip() const {
    refuse_if_recording();
    ++round_trips;
  }

  /// Pieces are small and odd, so that their seams fall within rows and documents.
  void for_each_piece(std::int64_t count, int element_bytes, const Piece& visit) const {
    constexpr std::int64_t kStep = 1021;
    make_round_trip();
    for (std::int64_t first = 0; first < count; first += kStep) {
      const std::int64_t size = std::min(kStep, count - first);
      std::vector<unsigned char> pinned(size * element_bytes, 0xFF);
      visit(pinned.data(), first, size);
    }
  }

  topick::cuda::Card card_{"emulated cuda", 2, kSharedBytes};
  Queue queue_;
};

}  // namespace

std::uint16_t to_half(float value) {
  return Eigen::numext::bit_cast<std::uint16_t>(Eigen::half(value));
}
float from_half(std::uint16_t bits) {
  return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(bits));
}

std::unique_ptr<topick::cuda::Runtime> make_emulated_runtime() {
  return std::make_unique<EmulatedRuntime>();
}

std::unique_ptr<topick::Backend> make_emulated_backend(const topick::cuda::Shapes& shapes) {
  return topick::cuda::make_backend(make_emulated_runtime(), shapes);
}

}  // namespace simt
