#include "backend/count_sums.hpp"

namespace topick {

void CountSums::Block::clear() {
  ends.clear();
  topics.clear();
  counts.clear();
}

void CountSums::Block::append(RowAccumulator& row) {
  std::size_t place = topics.size();
  topics.resize(place + row.size());
  counts.resize(place + row.size());
  row.drain([&](std::int32_t topic, float count) {
    topics[place] = topic;
    counts[place++] = count;
  });
  ends.push_back(place);
}

void CountSums::Block::add_row_to(std::int32_t row, RowAccumulator& sums) const {
  if (ends.empty()) return;
  for (std::uint32_t i = row == 0 ? 0 : ends[row - 1]; i < ends[row]; ++i) {
    sums.add(topics[i], counts[i]);
  }
}

CountSums::CountSums(std::int32_t rows, std::int32_t topics)
    : rows_(rows), topics_(topics), blocks_(ceil_div(rows, kBlockRows)) {}

CountSums::CountSums(SparseView sums) : CountSums(sums.rows(), sums.columns) { add(sums); }

void CountSums::add(SparseView counts) {
  add([&](std::int32_t row, RowAccumulator& sums) { sums.add(counts, row); });
}

SparseRows CountSums::divided_by(float divisor) const {
  SparseRows result{topics_};
  for (const Block& block : blocks_) {
    const std::int64_t base = result.offsets.back();
    for (const std::uint32_t end : block.ends) result.offsets.push_back(base + end);
  }
  result.offsets.resize(rows_ + 1);
  result.indices.resize(result.offsets.back());
  result.values.resize(result.offsets.back());
  parallel_for(
      std::ssize(blocks_), [&] { return RowAccumulator(topics_); },
      [&](RowAccumulator& sums, std::int64_t b) {
        std::int64_t place = result.offsets[b * kBlockRows];
        for (std::int32_t row = 0; row < rows_in(b); ++row) {
          blocks_[b].add_row_to(row, sums);
          sums.sort();
          sums.drain([&](std::int32_t topic, float sum) {
            result.indices[place] = topic;
            result.values[place++] = sum / divisor;
          });
        }
      });
  return result;
}

}  // namespace topick
