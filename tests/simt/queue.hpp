#pragma once

#include <functional>
#include <utility>
#include <vector>

namespace topick::cuda {

/// The emulator's stream. Work runs at once, unless a graph is being recorded. It then keeps the
/// arguments that it has, as on a card, so a value that has gone stale gives a wrong result.
struct Queue {
  using Work = std::function<void()>;

  void add(Work work) const {
    if (recording == nullptr) return work();
    recording->push_back(std::move(work));
  }

  std::vector<Work>* recording = nullptr;
};

}  // namespace topick::cuda
