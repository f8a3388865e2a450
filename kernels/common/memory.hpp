#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "common/runtime.hpp"
#include "core/parallel.hpp"
#include "topick/matrix.hpp"

namespace topick::cuda {

/// One card, and an account of its memory. It outlives every array on it.
class Context {
 public:
  explicit Context(std::unique_ptr<Runtime> runtime) : runtime_(std::move(runtime)) {}

  Runtime& runtime() const { return *runtime_; }
  const Card& card() const { return runtime_->card(); }

  void* allocate(std::size_t bytes) {
    void* const memory = runtime_->allocate(bytes);
    held_ += bytes;
    peak_ = std::max(peak_, held_);
    return memory;
  }
  void release(void* memory, std::size_t bytes) noexcept {
    runtime_->release(memory);
    held_ -= bytes;
  }
  std::size_t take_peak_bytes() { return std::exchange(peak_, held_); }

 private:
  std::unique_ptr<Runtime> runtime_;
  std::size_t held_ = 0, peak_ = 0;
};

/// An array on the card, with one owner. Every transfer is a visible call.
template <class T>
class Array {
 public:
  Array() = default;
  /// Uninitialised.
  Array(Context& context, std::size_t size)
      : data_(size == 0 ? nullptr : static_cast<T*>(context.allocate(size * sizeof(T))),
              Release{&context, size}) {}
  Array(Context& context, const std::vector<T>& host) : Array(context, host.size()) {
    upload(host);
  }

  static Array zeros(Context& context, std::size_t size) {
    Array array(context, size);
    array.clear();
    return array;
  }

  T* data() const { return data_.get(); }
  std::size_t size() const { return data_ ? data_.get_deleter().size : 0; }

  void clear() {
    if (data_) runtime().clear(data(), size() * sizeof(T));
  }
  void upload(std::span<const T> host) { copy(data(), host.data(), host.size()); }
  std::vector<T> download() const { return download(size()); }
  std::vector<T> download(std::size_t count) const {
    std::vector<T> host(count);
    copy(host.data(), data(), count);
    return host;
  }

 private:
  struct Release {
    Context* context;
    std::size_t size;
    void operator()(T* memory) const { context->release(memory, size * sizeof(T)); }
  };

  Runtime& runtime() const { return data_.get_deleter().context->runtime(); }
  void copy(T* to, const T* from, std::size_t count) const {
    const std::size_t bytes = count * sizeof(T);
    if (bytes > 0) runtime().copy(to, bytes, from, bytes, bytes, 1);
  }

  std::unique_ptr<T, Release> data_{nullptr, Release{}};
};

/// Scratch memory that only grows, so that a steady loop allocates nothing.
template <class T>
class Workspace {
 public:
  explicit Workspace(Context& context) : context_(context) {}

  T* reserve(std::size_t size) {
    if (size > array_.size()) {
      array_ = {};
      array_ = Array<T>(context_, size);
    }
    return array_.data();
  }
  std::vector<T> download(std::size_t count) const { return array_.download(count); }

 private:
  Context& context_;
  Array<T> array_;
};

/// Kernels read rows eight floats at a time.
inline constexpr std::int32_t kSliceFloats = 8;

inline DeviceMatrix zeros(Context& context, std::int64_t rows, std::int32_t columns) {
  struct Storage : DeviceMatrix::Storage {
    Array<float> values;
  };
  const auto stride = static_cast<std::int32_t>(round_up(columns, kSliceFloats));
  auto storage = std::make_unique<Storage>();
  storage->values = Array<float>::zeros(context, rows * stride);
  const DeviceRows view{storage->values.data(), rows, columns, stride};
  return {view, std::move(storage)};
}

inline void upload(Context& context, MatrixView from, DeviceRows to) {
  if (from.rows == 0) return;
  const std::size_t width = from.columns * sizeof(float);
  context.runtime().copy(to.data, to.stride * sizeof(float), from.data, width, width, from.rows);
}

inline Matrix download(Context& context, DeviceRows from) {
  Matrix to(from.rows, from.columns);
  if (from.rows == 0) return to;
  const std::size_t width = to.columns * sizeof(float);
  context.runtime().copy(to.values.data(), width, from.data, from.stride * sizeof(float), width,
                         from.rows);
  return to;
}

}  // namespace topick::cuda
