#include "models/neighbours.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/build_rows.hpp"

namespace topick {
namespace {

void keep_heaviest(std::vector<Weighted>& entries, std::int64_t most) {
  if (std::ssize(entries) <= most) return;
  std::ranges::nth_element(entries, entries.begin() + most, [](Weighted a, Weighted b) {
    return a.weight != b.weight ? a.weight > b.weight : a.index < b.index;
  });
  entries.resize(most);
}

}  // namespace

SparseRows unit_rows(SparseRows rows) {
  for (std::int32_t row = 0; row < rows.rows(); ++row) {
    double squares = 0;
    for (const double value : rows.view().values_of(row)) squares += value * value;
    const double scale = squares > 0 ? 1 / std::sqrt(squares) : 0;
    for (std::int64_t i = rows.offsets[row]; i < rows.offsets[row + 1]; ++i)
      rows.values[i] *= scale;
  }
  return rows;
}

SparseRows ones_of(SparseView rows) {
  SparseRows ones = copy_of(rows);
  std::ranges::fill(ones.values, 1);
  return ones;
}

SparseRows heaviest_of_rows(SparseView rows, std::int64_t most) {
  SparseRows kept{rows.columns};
  std::vector<Weighted> entries;
  for (std::int32_t row = 0; row < rows.rows(); ++row) {
    entries.clear();
    for (std::int64_t i = rows.offsets[row]; i < rows.offsets[row + 1]; ++i)
      entries.push_back({rows.indices[i], rows.values[i]});
    if (std::ssize(entries) > most) {
      keep_heaviest(entries, most);
      std::ranges::sort(entries, {}, &Weighted::index);
    }
    for (const auto [index, value] : entries) kept.add(index, value);
    kept.end_row();
  }
  return kept;
}

Matrix product_of(SparseView left, SparseView right) {
  Matrix result(left.rows(), right.columns);
  for (std::int32_t row = 0; row < left.rows(); ++row) {
    for (std::int64_t i = left.offsets[row];
         i < left.offsets[row + 1] && left.indices[i] < right.rows(); ++i) {
      add_row(right, left.indices[i], left.values[i], result[row].data());
    }
  }
  return result;
}

NeighbourIndex::NeighbourIndex(SparseView rows, std::int64_t most_rows)
    : by_column_(transposed(rows)) {
  if (most_rows < rows.rows()) by_column_ = heaviest_of_rows(by_column_, most_rows);
}

NeighbourIndex::Search::Search(const NeighbourIndex& index)
    : by_column_(index.by_column_),
      products_(by_column_.columns),
      is_touched_(by_column_.columns),
      touched_(by_column_.columns + std::size_t{1}) {}

const std::vector<Weighted>& NeighbourIndex::Search::nearest(SparseView queries, std::int32_t query,
                                                             std::int32_t k, std::int32_t except) {
  std::size_t touched = 0;
  for (std::int64_t i = queries.offsets[query]; i < queries.offsets[query + 1]; ++i) {
    const std::int32_t column = queries.indices[i];
    if (column >= by_column_.rows()) break;  // A new item, which no row has.
    add_row(by_column_, column, queries.values[i], products_.data());
    for (const std::int32_t row : by_column_.indices_of(column)) {
      touched_[touched] = row;
      touched += std::exchange(is_touched_[row], 1) == 0 ? 1 : 0;
    }
  }
  found_.clear();
  for (const std::int32_t row : std::span(touched_).first(touched)) {
    is_touched_[row] = 0;
    const float product = std::exchange(products_[row], 0);
    if (product > 0 && row != except) found_.push_back({row, product});
  }
  keep_heaviest(found_, k);
  return found_;
}

SparseRows NeighbourIndex::nearest(SparseView queries, std::int32_t k, bool are_own_rows) const {
  std::vector<std::optional<Search>> searches(omp_get_max_threads());
  return build_rows(queries.rows(), by_column_.columns,
                    [&](std::int32_t query, RowAccumulator& row) {
                      std::optional<Search>& search = searches[omp_get_thread_num()];
                      if (!search) search.emplace(*this);
                      for (const auto [index, product] :
                           search->nearest(queries, query, k, are_own_rows ? query : -1))
                        row.add(index, product);
                    });
}

SparseRows nearest_rows(SparseView queries, SparseView rows, std::int32_t k, bool are_same_rows) {
  return NeighbourIndex(unit_rows(copy_of(rows)))
      .nearest(unit_rows(copy_of(queries)), k, are_same_rows);
}

}  // namespace topick
