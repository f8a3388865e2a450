#include "factor/card_sparse.hpp"

#include "common/row_order.hpp"

namespace topick::cuda {

CardSparse::CardSparse(Context& context, const SparseRows& matrix)
    : indices_(context, matrix.indices), values_(context, matrix.values) {
  std::vector<RowSpan> rows, pieces;
  for (const std::int32_t row : longest_first(matrix.offsets)) {
    const std::int64_t begin = matrix.offsets[row];
    const auto length = static_cast<std::int32_t>(matrix.view().length(row));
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
