// The order in which the kernels visit a sparse matrix, each of whose entries needs a row of a
// dense one. The order serves the caches and the threads, and changes no result: a row's entries
// are always taken from first to last, four at a time.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/parallel.hpp"
#include "cpu/rows.hpp"
#include "topick/sparse.hpp"

namespace topick::cpu {

/// The rows that one thread takes at a time.
struct RowGroup {
  static constexpr std::int32_t kMostRows = 256;

  std::int32_t size() const { return static_cast<std::int32_t>(rows.size()); }
  std::int64_t begin(std::int32_t place) const { return matrix.offsets[rows[place]]; }
  std::int64_t end(std::int32_t place) const { return matrix.offsets[rows[place] + 1]; }

  SparseView matrix;
  std::span<const std::int32_t> rows;
  /// Each row's dense rows would overflow the cache, and the group has many of them in common.
  bool is_long;
};

class RowGroups {
 public:
  /// A matrix without values has a 1 for each.
  explicit RowGroups(SparseView matrix);

  SparseView matrix() const { return matrix_; }

  /// Calls `work(scratch, group)` for each group, with one `make_scratch()` for each thread.
  template <class MakeScratch, class Work>
  void for_each(MakeScratch make_scratch, Work work) const {
    parallel_for(std::ssize(bounds_) - 1, make_scratch, [&](auto& scratch, std::int64_t i) {
      const auto rows = std::span(order_).subspan(bounds_[i], bounds_[i + 1] - bounds_[i]);
      work(scratch, RowGroup{matrix_, rows, i < long_groups_});
    });
  }

 private:
  SparseView matrix_;
  std::vector<std::int32_t> order_, bounds_{0};
  std::int64_t long_groups_;
};

/// Up to four entries of one row. The places past `count` repeat the last of them.
struct Quad {
  std::array<const float*, 4> dense;
  std::array<float, 4> values;
  std::int32_t row;  ///< a place in the group
  std::int32_t count;
};

/// A group's entries as a flat list, so that one loop runs on from row to row.
class QuadList {
 public:
  /// So many quads after those that `visit` gets can be read, for prefetching.
  static constexpr std::int32_t kAhead = 6;

  void start(const RowGroup& group, DeviceRows dense);

  const RowGroup& group() const { return group_; }

  /// Calls `visit(quads)` until it has had all the entries of the group's rows [first, last).
  template <class Visit>
  void walk(std::int32_t first, std::int32_t last, Visit visit) {
    if (!group_.is_long) {
      return visit(std::span<const Quad>(&quads_[places_[first]], &quads_[places_[last]]));
    }
    rewind(first, last);
    for (std::int64_t count = list_more(first, last); count > 0; count = list_more(first, last))
      visit(std::span<const Quad>(quads_.data(), count));
  }

 private:
  void rewind(std::int32_t first, std::int32_t last);
  std::int64_t list_more(std::int32_t first, std::int32_t last);
  void pad(std::int64_t count);

  RowGroup group_;
  DeviceRows dense_;
  std::vector<Quad> quads_;
  /// For each row: its first quad, or if the rows are long, its next entry.
  std::array<std::int64_t, RowGroup::kMostRows + 1> places_;
  std::int64_t tile_first_ = 0;
  std::int32_t next_row_ = 0;
};

}  // namespace topick::cpu
