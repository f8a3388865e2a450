#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "common/runtime.hpp"
#include "common/shapes.hpp"

namespace topick::cuda {

/// One card, and an account of its memory. It outlives every array on it.
class Context {
 public:
  Context(std::unique_ptr<Runtime> runtime, const Shapes& shapes)
      : runtime_(std::move(runtime)), shapes_(shapes) {}

  Runtime& runtime() const { return *runtime_; }
  const Card& card() const { return runtime_->card(); }
  const Shapes& shapes() const { return shapes_; }

  void* allocate(std::size_t bytes) {
    void* const memory = runtime_->allocate(bytes);
    held_ += bytes;
    peak_ = std::max(peak_, held_);
    return memory;
  }
  void release(void* memory, std::size_t bytes) noexcept {
    runtime_->release(memory);
    held_ -= bytes;
    ++releases_;
  }
  std::size_t take_peak_bytes() { return std::exchange(peak_, held_); }
  std::int64_t releases() const { return releases_; }

 private:
  std::unique_ptr<Runtime> runtime_;
  Shapes shapes_;
  std::size_t held_ = 0, peak_ = 0;
  std::int64_t releases_ = 0;
};

/// Turns launches that come again into a graph, which costs the host one call.
class Replay {
 public:
  /// `key` must hold whatever can make `work` launch differently, other than memory that has moved.
  /// The first run with a key goes straight to the card, and may allocate. The second is recorded.
  template <class Work, class... Key>
  void run(Context& context, Work work, const Key&... key) {
    if (context.shapes().graphs == 0 || bytes_of(context.releases(), key...) != last_) {
      graph_.reset();
      work();
      last_ = bytes_of(context.releases(), key...);
      return;
    }
    if (!graph_) graph_ = context.runtime().record(work);
    graph_->launch();
  }

 private:
  template <class... Values>
  static std::string bytes_of(const Values&... values) {
    return (std::string(reinterpret_cast<const char*>(&values), sizeof(values)) + ...);
  }

  std::string last_;
  std::unique_ptr<Graph> graph_;
};

}  // namespace topick::cuda
