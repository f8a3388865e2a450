#include "factor/card_sparse.hpp"

#include "common/counting_sort.cuh"
#include "common/row_order.hpp"

namespace topick::cuda {
namespace {

struct MoveEntry {
  __device__ void operator()(int row, std::uint32_t entry, std::uint32_t position) const {
    to_indices[position] = row;
    to_values[position] = from_values[entry];
  }

  const float* from_values;
  std::int32_t* to_indices;
  float* to_values;
};

}  // namespace

CardSparse::CardSparse(Context& context, std::int64_t entries)
    : indices_(context, entries), values_(context, entries) {}

CardSparse::CardSparse(Context& context, SparseView matrix)
    : CardSparse(context, matrix.entries()) {
  upload_entries(matrix);
  schedule(context, matrix.offsets);
}

std::unique_ptr<CardSparse> CardSparse::transposed(Context& context, SparseView matrix) {
  CardSparse source(context, matrix.entries());
  source.upload_entries(matrix);
  std::vector<std::uint32_t> row_begin(matrix.offsets.size());
  std::ranges::transform(matrix.offsets, row_begin.begin(),
                         [&](std::int64_t offset) { return offset - matrix.offsets[0]; });
  const Array<std::uint32_t> on_card(context, row_begin);
  const SortKeys columns{on_card.data(), reinterpret_cast<std::uint32_t*>(source.indices_.data()),
                         matrix.columns};

  auto result = std::make_unique<CardSparse>(CardSparse(context, matrix.entries()));
  const std::vector<std::uint32_t> offsets = counting_sort(
      context, columns, row_begin,
      MoveEntry{source.values_.data(), result->indices_.data(), result->values_.data()});
  result->schedule(context, std::vector<std::int64_t>(offsets.begin(), offsets.end()));
  return result;
}

void CardSparse::upload_entries(SparseView matrix) {
  indices_.upload(matrix.indices.subspan(matrix.offsets[0], matrix.entries()));
  values_.upload(matrix.values.subspan(matrix.offsets[0], matrix.entries()));
}

void CardSparse::schedule(Context& context, std::span<const std::int64_t> offsets) {
  std::vector<RowSpan> rows, pieces;
  for (const std::int32_t row : longest_first(offsets)) {
    const std::int64_t begin = offsets[row] - offsets[0];
    const auto length = static_cast<std::int32_t>(offsets[row + 1] - offsets[row]);
    rows.push_back({begin, length, row});
    lengths_.push_back(length);
    if (length <= context.shapes().long_row) continue;

    const auto first = static_cast<std::int32_t>(pieces.size());
    const std::int64_t count = ceil_div(length, context.shapes().piece_entries);
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t from = i * length / count, to = (i + 1) * length / count;
      pieces.push_back({begin + from, static_cast<std::int32_t>(to - from), row});
    }
    long_rows_.push_back({row, first, static_cast<std::int32_t>(pieces.size())});
  }
  rows_ = {context, rows};
  pieces_ = {context, pieces};
  long_rows_on_card_ = {context, long_rows_};
}

}  // namespace topick::cuda
