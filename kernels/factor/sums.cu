// The card sums each row, and the host adds the rows in double precision.
#include "factor/sums.hpp"

#include <numeric>

#include "backend/terms.hpp"
#include "factor/lane_vector.cuh"

namespace topick::cuda {
namespace {

/// A block for each row or piece, whose groups split its entries.
template <class Vector>
__global__ void __launch_bounds__(Vector::kMostWarps* kWarp, 1)
    sum_entries(EntryTerm term, RowsView rows, DeviceRows by_row, DeviceRows by_column,
                float* sums) {
  __shared__ float warp_totals[Vector::kMostWarps];
  const auto group = Vector::Lanes::alone();
  const RowSpan span = rows.spans[blockIdx.x];
  const int slices = by_row.stride / kSliceFloats;
  const Vector own = Vector::load(slices_of(by_row, span.row), slices);
  float sum = 0;
  for (std::int64_t j = span.begin + group.in_block(); j < span.begin + span.length;
       j += group.per_block()) {
    const Vector partner = Vector::load_repeating(slices_of(by_column, rows.indices[j]), slices);
    const float product = dot(partner, own, group);
    if (group.lane() == 0) sum += evaluate(term, rows.values[j], product);
  }
  const float before = block_exclusive_sum(sum, warp_totals);
  if (threadIdx.x == blockDim.x - 1) sums[blockIdx.x] = before + sum;
}

/// A warp for each row.
__global__ void sum_elements(ElementTerm term, DeviceRows a, DeviceRows b, float* sums) {
  const std::int64_t row = thread_in_grid() / kWarp;
  if (row >= a.rows) return;
  float sum = 0;
  for (int k = Warp::lane(); k < a.columns; k += kWarp) sum += evaluate(term, a[row][k], b[row][k]);
  sum = Warp{}.sum(sum);
  if (Warp::lane() == 0) sums[row] = sum;
}

double total(Context& context, const float* sums, std::int64_t count) {
  const std::vector<float> host = download(context, sums, count);
  return std::accumulate(host.begin(), host.end(), 0.0);
}

}  // namespace

double sum(Context& context, EntryTerm term, const CardSparse& entries, DeviceRows by_row,
           DeviceRows by_column, Workspace<float>& scratch) {
  float* const sums = scratch.reserve(entries.piece_count() + entries.row_count());
  std::int64_t done = 0;
  with_vector_for(by_row, [&]<class Vector>(Vector) {
    const auto sum_spans = [&](RowsView spans, std::int64_t count, int warps) {
      launch(context, sum_entries<Vector>, {count, warps * kWarp}, term, spans, by_row, by_column,
             sums + done);
      done += count;
    };
    sum_spans(entries.pieces(0), entries.piece_count(), Vector::kMostWarps);
    entries.for_each_bucket(std::ssize(entries.long_rows()), Vector::warps_for, sum_spans);
  });
  return total(context, sums, done);
}

double sum(Context& context, ElementTerm term, DeviceRows a, DeviceRows b,
           Workspace<float>& scratch) {
  float* const sums = scratch.reserve(a.rows);
  launch(context, sum_elements, grid_for(a.rows * kWarp), term, a, b, sums);
  return total(context, sums, a.rows);
}

}  // namespace topick::cuda
