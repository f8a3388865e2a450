#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "backend/gibbs.hpp"

namespace topick::cpu {

/// One owner's counts by topic. It lists topics in order of first appearance, which needs no
/// branch and no scan over all topics. Threads keep theirs side by side, hence the alignment.
class alignas(64) TopicCounter {
 public:
  explicit TopicCounter(std::int32_t topics) : counts_(topics), present_(topics + 1) {}

  /// `cell(i)` gives a topic and its tokens. Zero tokens are passed over.
  template <class Cell>
  void add(std::size_t cells, Cell cell) {
    std::int32_t* const counts = counts_.data();
    Topic* const present = present_.data();
    std::size_t size = size_;
    for (std::size_t i = 0; i < cells; ++i) {
      const auto [topic, tokens] = cell(i);
      present[size] = topic;
      size += static_cast<int>(counts[topic] == 0) & static_cast<int>(tokens != 0);
      counts[topic] += tokens;
    }
    size_ = size;
  }
  void add(std::span<const Topic> tokens) {
    add(tokens.size(), [tokens](std::size_t i) { return std::pair(tokens[i], 1); });
  }

  std::span<const Topic> present() const { return {present_.data(), size_}; }
  const std::int32_t* counts() const { return counts_.data(); }

  /// Calls `visit(topic, tokens)` for each present topic, and starts again from zero.
  template <class Visit>
  void drain(Visit visit) {
    for (const Topic topic : present()) visit(topic, std::exchange(counts_[topic], 0));
    size_ = 0;
  }

  /// For a caller that changes the counts and zeroes them itself.
  std::int32_t* release() {
    size_ = 0;
    return counts_.data();
  }

 private:
  std::vector<std::int32_t> counts_;
  std::vector<Topic> present_;
  std::size_t size_ = 0;
};

}  // namespace topick::cpu
