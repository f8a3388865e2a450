#include "cpu/row_groups.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <functional>

namespace topick::cpu {
namespace {

constexpr std::int64_t kGroupEntries = 1 << 14;
constexpr std::int64_t kLeastLongRow = 1024;
constexpr std::int64_t kSparsestLongRow = 128;  // columns for each entry
constexpr std::int64_t kTileBytes = 256 << 10;
constexpr std::int64_t kListedQuads = 256;

/// Reads quads from a matrix. Its fields are copies, so that they stay in registers.
class QuadReader {
 public:
  QuadReader(SparseView matrix, DeviceRows dense)
      : indices_(matrix.indices.data()),
        values_(matrix.values.empty() ? kOnes.data() : matrix.values.data()),
        value_step_(matrix.values.empty() ? 0 : 1),
        dense_(dense) {}

  void read(std::int32_t row, std::int64_t entry, std::int64_t end, Quad& quad) const {
    const auto take = [&](std::int32_t count) {
      std::array<float, 4> values;
      for (std::int32_t i = 0; i < 4; ++i) {
        quad.dense[i] = dense_[indices_[entry + std::min(i, count - 1)]];
        values[i] = values_[entry * value_step_ + std::min(i, count - 1)];
      }
      quad.values = values;
      quad.row = row;
      quad.count = count;
    };
    end - entry >= 4 ? take(4) : take(end - entry);
  }

  void prefetch(std::int64_t entry) const {
    hwy::Prefetch(indices_ + entry);
    hwy::Prefetch(values_ + entry * value_step_);
  }

 private:
  static constexpr std::array<float, 4> kOnes{1, 1, 1, 1};

  const std::int32_t* indices_;
  const float* values_;
  std::int64_t value_step_;
  DeviceRows dense_;
};

}  // namespace

RowGroups::RowGroups(SparseView matrix) : matrix_(matrix) {
  const std::int64_t least_long = std::max(kLeastLongRow, matrix.columns / kSparsestLongRow);
  std::vector<std::int32_t> long_rows, short_rows;
  for (std::int32_t row = 0; row < matrix.rows(); ++row)
    (matrix.length(row) < least_long ? short_rows : long_rows).push_back(row);

  // Long rows go first, dealt like cards into as few groups as keep the threads equally busy.
  std::ranges::sort(long_rows, std::greater(),
                    [&](std::int32_t row) { return matrix.length(row); });
  const std::int64_t count = std::ssize(long_rows);
  long_groups_ =
      std::min(count, round_up(ceil_div(count, RowGroup::kMostRows), omp_get_max_threads()));
  for (std::int64_t group = 0; group < long_groups_; ++group) {
    for (std::int64_t i = group; i < count; i += long_groups_) order_.push_back(long_rows[i]);
    bounds_.push_back(std::ssize(order_));
  }

  order_.insert(order_.end(), short_rows.begin(), short_rows.end());
  const std::vector<std::int32_t> cuts =
      cut_by_cost(std::ssize(short_rows), kGroupEntries, [&](std::int32_t i) {
        return std::max(matrix.length(short_rows[i]), kGroupEntries / RowGroup::kMostRows);
      });
  for (const std::int32_t cut : std::span(cuts).subspan(1)) bounds_.push_back(count + cut);
}

void QuadList::start(const RowGroup& group, DeviceRows dense) {
  group_ = group;
  dense_ = dense;
  places_[0] = 0;
  for (std::int32_t row = 0; row < group.size(); ++row)
    places_[row + 1] = places_[row] + ceil_div(group.end(row) - group.begin(row), 4);
  const std::size_t room = (group.is_long ? kListedQuads : places_[group.size()]) + kAhead;
  if (quads_.size() < room) quads_.resize(room);
  if (group.is_long) return;

  const QuadReader reader(group.matrix, dense);
  Quad* quad = quads_.data();
  for (std::int32_t row = 0; row < group.size(); ++row) {
    for (std::int64_t entry = group.begin(row), end = group.end(row); entry < end; entry += 4)
      reader.read(row, entry, end, *quad++);
  }
  pad(places_[group.size()]);
}

void QuadList::pad(std::int64_t count) {
  if (count > 0) std::fill_n(&quads_[count], kAhead, quads_[count - 1]);
}

void QuadList::rewind(std::int32_t first, std::int32_t last) {
  for (std::int32_t row = first; row < last; ++row) places_[row] = group_.begin(row);
  tile_first_ = 0;
  next_row_ = first;
}

/// All the rows take their entries in one tile of the dense matrix before any goes on to the next,
/// so that the tile comes from memory once for the group.
std::int64_t QuadList::list_more(std::int32_t first, std::int32_t last) {
  constexpr std::int64_t kEntriesAhead = 32;
  const QuadReader reader(group_.matrix, dense_);
  const std::span<const std::int32_t> indices = group_.matrix.indices;
  const std::int64_t tile_rows = kTileBytes / (dense_.stride * std::int64_t{sizeof(float)});
  std::int64_t count = 0;
  while (count < kListedQuads && tile_first_ < dense_.rows) {
    const std::int32_t row = next_row_;
    const std::int64_t end = group_.end(row), tile_end = tile_first_ + tile_rows;
    reader.prefetch(places_[row + 2 < last ? row + 2 : first]);
    std::int64_t entry = places_[row];
    for (; count < kListedQuads && entry < end && indices[entry] < tile_end; entry += 4) {
      reader.prefetch(std::min(entry + kEntriesAhead, end));
      reader.read(row, entry, end, quads_[count++]);
    }
    places_[row] = std::min(entry, end);
    if (count == kListedQuads || ++next_row_ < last) continue;
    next_row_ = first;
    tile_first_ = tile_end;
  }
  pad(count);
  return count;
}

}  // namespace topick::cpu
