#include "data/entries.hpp"

#include <hwy/contrib/sort/vqsort.h>
#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <utility>

#include "core/counting_sort.hpp"
#include "core/pages.hpp"
#include "text/wording.hpp"
#include "topick/error.hpp"

namespace topick {
namespace {

SparseRows grouped_by_row(EntryList list) {
  std::vector<std::int64_t> starts{0};
  for (const Entries& block : list.blocks)
    starts.push_back(starts.back() + std::ssize(block.columns));
  CountingSort by_row(starts, list.rows, [&](std::int32_t block, auto take) {
    list.blocks[block].for_each([&](std::int32_t row, std::int32_t, float) { take(row); });
  });
  SparseRows matrix{list.columns, by_row.offsets(), large_vector<std::int32_t>(starts.back()),
                    large_vector<float>(starts.back())};
  by_row.place([&](std::int32_t block, auto take) {
    list.blocks[block].for_each([&](std::int32_t row, std::int32_t column, float value) {
      const std::int64_t slot = take(row);
      matrix.indices[slot] = column;
      matrix.values[slot] = value;
    });
  });
  // The blocks are small, so the allocator would keep their memory from training's large arrays.
  list = {};
  malloc_trim(0);
  return matrix;
}

float rounded_up(double sum) {
  if (sum > std::numeric_limits<float>::max()) return INFINITY;
  const auto near = static_cast<float>(sum);
  return near < sum ? std::nextafter(near, INFINITY) : near;
}

class RowMerger {
 public:
  explicit RowMerger(Merge merge) : merge_(merge) {}

  /// Moves the row's distinct columns to its start, in order, and returns their number.
  std::int64_t operator()(std::span<std::int32_t> columns, std::span<float> values) {
    if (std::ranges::adjacent_find(columns, std::greater_equal()) == columns.end())
      return std::ssize(columns);
    if (columns.size() > kPlaceMask) throw InputError("a row has more than 2^33 entries");
    // A key is a column and then a place, so repeats keep their order.
    keys_.resize(columns.size());
    for (std::size_t i = 0; i < keys_.size(); ++i)
      keys_[i] = static_cast<std::uint64_t>(columns[i]) << kPlaceBits | i;
    sorter_(keys_.data(), keys_.size(), hwy::SortAscending());
    values_.assign(values.begin(), values.end());

    std::int64_t kept = 0;
    double sum = 0;
    for (const std::uint64_t key : keys_) {
      const auto column = static_cast<std::int32_t>(key >> kPlaceBits);
      const float value = values_[key & kPlaceMask];
      if (kept > 0 && columns[kept - 1] == column) {
        values[kept - 1] = merge_ == Merge::kAdd ? rounded_up(sum += value) : value;
      } else {
        columns[kept] = column;
        sum = values[kept++] = value;
      }
    }
    return kept;
  }

 private:
  static constexpr int kPlaceBits = 33;
  static constexpr std::uint64_t kPlaceMask = (std::uint64_t{1} << kPlaceBits) - 1;

  Merge merge_;
  hwy::Sorter sorter_;
  std::vector<std::uint64_t> keys_;
  std::vector<float> values_;
};

}  // namespace

std::string fault_of(std::string_view text, Value kind) {
  if (text.empty()) return "a value is missing; fill it in, or remove the row";
  if (kind == Value::kCount)
    return fmt::format("the count {} is not a whole number from 0 to {}", excerpt(text),
                       kMaxWordCount);
  if (kind == Value::kRating)
    return fmt::format("the rating {} is not a finite number", excerpt(text));
  return fmt::format("the weight {} is not a finite number of 0 or more{}", excerpt(text),
                     text.starts_with('-') ? "; pass dislikes as --ratings" : "");
}

void Entries::shrink() {
  runs.shrink_to_fit();
  columns.shrink_to_fit();
  if (std::ranges::all_of(values, [](float value) { return value == 1; })) values.clear();
  values.shrink_to_fit();
}

std::int64_t EntryList::size() const {
  std::int64_t size = 0;
  for (const Entries& block : blocks) size += std::ssize(block.columns);
  return size;
}

void EntryList::transpose() {
  std::swap(rows, columns);
  parallel_for(std::ssize(blocks), [&](std::int64_t block) {
    Entries turned;
    blocks[block].for_each(
        [&](std::int32_t from, std::int32_t to, float value) { turned.add(to, from, value); });
    turned.shrink();
    blocks[block] = std::move(turned);
  });
}

SparseRows assemble(EntryList entries, Merge merge) {
  SparseRows matrix = grouped_by_row(std::move(entries));
  const SparseView view = matrix;
  const std::vector<std::int32_t> bounds =
      cut_by_cost(view.rows(), 1 << 16, [&](std::int32_t row) { return view.length(row) + 1; });
  std::vector<std::int32_t> lengths(view.rows());
  parallel_for(
      std::ssize(bounds) - 1, [&] { return RowMerger(merge); },
      [&](RowMerger& merger, std::int64_t run) {
        for (std::int32_t row = bounds[run]; row < bounds[run + 1]; ++row) {
          const std::size_t start = view.offsets[row], length = view.length(row);
          lengths[row] = merger(std::span(matrix.indices).subspan(start, length),
                                std::span(matrix.values).subspan(start, length));
        }
      });

  std::int64_t kept = 0;
  for (std::int32_t row = 0; row < view.rows(); kept += lengths[row++]) {
    const std::int64_t start = std::exchange(matrix.offsets[row], kept);
    if (start == kept) continue;
    std::copy_n(matrix.indices.begin() + start, lengths[row], matrix.indices.begin() + kept);
    std::copy_n(matrix.values.begin() + start, lengths[row], matrix.values.begin() + kept);
  }
  matrix.offsets.back() = kept;
  matrix.indices.resize(kept);
  matrix.values.resize(kept);
  return matrix;
}

std::optional<std::int32_t> first_row_above(SparseView matrix, float bound) {
  const auto found =
      std::ranges::find_if(matrix.values, [&](float value) { return value > bound; });
  if (found == matrix.values.end()) return std::nullopt;
  return std::ranges::upper_bound(matrix.offsets, found - matrix.values.begin()) -
         matrix.offsets.begin() - 1;
}

}  // namespace topick
