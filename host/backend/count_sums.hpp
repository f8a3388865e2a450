#pragma once

#include <concepts>
#include <cstdint>
#include <vector>

#include "core/build_rows.hpp"

namespace topick {

/// A sparse table of counts by topic, summed over samples. It can outweigh the sampler, so it
/// grows a block of rows at a time and is never held twice.
class CountSums {
 public:
  CountSums() = default;
  CountSums(std::int32_t rows, std::int32_t topics);
  explicit CountSums(SparseView sums);

  /// `count(row, accumulator)` adds a row's counts. It is called from many threads.
  template <std::invocable<std::int32_t, RowAccumulator&> Count>
  void add(Count count) {
    parallel_for(
        std::ssize(blocks_), [&] { return Scratch{RowAccumulator(topics_)}; },
        [&](Scratch& scratch, std::int64_t b) {
          scratch.block.clear();
          for (std::int32_t row = 0; row < rows_in(b); ++row) {
            blocks_[b].add_row_to(row, scratch.sums);
            count(static_cast<std::int32_t>(b * kBlockRows + row), scratch.sums);
            scratch.block.append(scratch.sums);
          }
          blocks_[b] = scratch.block;
        });
  }
  void add(SparseView counts);

  SparseRows divided_by(float divisor) const;

 private:
  static constexpr std::int32_t kBlockRows = 128;

  /// Topics are in any order within a row.
  struct Block {
    void clear();
    void append(RowAccumulator& row);
    void add_row_to(std::int32_t row, RowAccumulator& sums) const;

    std::vector<std::uint32_t> ends;
    std::vector<std::uint16_t> topics;
    std::vector<float> counts;
  };
  struct Scratch {
    RowAccumulator sums;
    Block block;
  };

  std::int32_t rows_in(std::int64_t block) const {
    return static_cast<std::int32_t>(
        std::min<std::int64_t>(kBlockRows, rows_ - block * kBlockRows));
  }

  std::int32_t rows_ = 0, topics_ = 0;
  std::vector<Block> blocks_;
};

struct GibbsSums {
  CountSums words, documents;
};

}  // namespace topick
