#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "common/context.hpp"
#include "core/parallel.hpp"
#include "topick/matrix.hpp"

namespace topick::cuda {

/// Shares a transfer's pieces among the host's threads: `work(pinned, first, last)`.
template <class T, class Work>
Runtime::Piece on_all_threads(Work work) {
  return [work](void* pinned, std::int64_t first, std::int64_t count) {
    parallel_runs(count, (128 << 10) / sizeof(T), [&](std::int64_t from, std::int64_t to) {
      work(static_cast<T*>(pinned) + from, first + from, first + to);
    });
  };
}

/// `write(out, first, last)` makes elements [first, last), so the host never holds them all.
template <class T, class Write>
void upload_with(Context& context, T* to, std::int64_t count, Write write) {
  if (count > 0) context.runtime().upload(to, count, sizeof(T), on_all_threads<T>(write));
}

template <class T, class Read>
void download_with(Context& context, const T* from, std::int64_t count, Read read) {
  if (count > 0) context.runtime().download(from, count, sizeof(T), on_all_threads<const T>(read));
}

template <class T>
void upload(Context& context, std::span<const T> from, T* to) {
  upload_with(context, to, std::ssize(from), [&](T* out, std::int64_t first, std::int64_t last) {
    std::copy_n(&from[first], last - first, out);
  });
}

/// `to` keeps its capacity: fresh pages cost more than the transfer.
template <class T>
void download(Context& context, const T* from, std::int64_t count, std::vector<T>& to) {
  to.resize(count);
  download_with(context, from, count, [&](const T* in, std::int64_t first, std::int64_t last) {
    std::copy_n(in, last - first, &to[first]);
  });
}

template <class T>
std::vector<T> download(Context& context, const T* from, std::int64_t count) {
  std::vector<T> host;
  download(context, from, count, host);
  return host;
}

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
    if (data_) context().runtime().clear(data(), size() * sizeof(T));
  }
  void upload(std::span<const T> host) { cuda::upload(context(), host, data()); }
  std::vector<T> download() const { return download(size()); }
  std::vector<T> download(std::size_t count) const {
    return cuda::download(context(), data(), count);
  }

 private:
  struct Release {
    Context* context;
    std::size_t size;
    void operator()(T* memory) const { context->release(memory, size * sizeof(T)); }
  };

  Context& context() const { return *data_.get_deleter().context; }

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

 private:
  Context& context_;
  Array<T> array_;
};

/// Kernels read rows eight floats at a time.
inline constexpr std::int32_t kSliceFloats = 8;

/// Uninitialised, padding included.
DeviceRows reserve_rows(Workspace<float>& workspace, std::int64_t rows, std::int32_t columns);
DeviceMatrix zeros(Context& context, std::int64_t rows, std::int32_t columns);
/// Writes the padding too.
void upload(Context& context, MatrixView from, DeviceRows to);
Matrix download(Context& context, DeviceRows from);

}  // namespace topick::cuda
