// The responsibilities are never stored. They are worked out once by document and once by word,
// which costs a second gather but needs no atomics, so the sums are the same on every run.
#include "factor/variational.hpp"

#include <algorithm>

#include "backend/terms.hpp"
#include "factor/lane_vector.cuh"

namespace topick::cuda {
namespace {

constexpr int kFitThreads = 128;
constexpr std::int64_t kMostBands = 512;

/// A block for each row or piece, whose groups split its entries. Pieces' counts go to their own
/// rows of `counts`.
template <class Vector>
__global__ void __launch_bounds__(Vector::kMostWarps* kWarp, Vector::kDepth == 1 ? 2 : 1)
    expect(RowsView rows, DeviceRows own, DeviceRows other, DeviceRows counts, bool pieces) {
  using Lanes = typename Vector::Lanes;
  const RowSpan span = rows.spans[blockIdx.x];
  const int slices = own.stride / kSliceFloats;
  const Vector weights = Vector::load(slices_of(own, span.row), slices);
  Vector sum;
  // Groups past the end repeat the last entry with no count, so that the warp stays in step.
#pragma unroll 2
  for (int j = Lanes::in_block(); j - Warp::lane() / Vector::kLanes < span.length;
       j += Lanes::per_block()) {
    const std::int64_t entry = span.begin + min(j, span.length - 1);
    const Vector partner = Vector::load_repeating(slices_of(other, rows.indices[entry]), slices);
    const float count = j < span.length ? rows.values[entry] : 0;
    sum.add(__fdividef(count, dot(partner, weights)), partner);
  }
  sum.sum_over_block(dynamic_shared<Slice>());
  sum.for_each([](int, float& x, float weight) { x *= weight; }, weights);
  if (Lanes::in_block() == 0) sum.store(slices_of(counts, pieces ? blockIdx.x : span.row), slices);
}

/// A block for each long row, and a thread for each topic.
__global__ void add_pieces(const LongRow* rows, DeviceRows parts, DeviceRows counts) {
  const LongRow row = rows[blockIdx.x];
  float sum = 0;
  for (int piece = row.first; piece < row.last; ++piece) sum += parts[piece][threadIdx.x];
  counts[row.row][threadIdx.x] = sum;
}

/// A group for each row. Groups take different numbers of steps, so each keeps to itself.
template <class Vector>
__global__ void __launch_bounds__(kFitThreads, 1)
    fit_rows(DeviceRows counts, DeviceRows target, SimplexFit fit, DeviceRows proportions) {
  const std::int64_t row = thread_in_grid() / Vector::kLanes;
  if (row >= counts.rows) return;
  const auto group = Vector::Lanes::alone();
  const int slices = counts.stride / kSliceFloats;
  const Vector count = Vector::load(slices_of(counts, row), slices);
  const Vector wanted = Vector::load(slices_of(target, row), slices);
  Vector theta = Vector::load(slices_of(proportions, row), slices);

  float multiplier = 0;
  theta.for_each(
      [&](int k, float share, float n, float v) {
        if (k < counts.columns) multiplier += multiplier_guess(fit, n, v, share);
      },
      count, wanted);
  multiplier = group.sum(multiplier);
  float sum = 0;
  for (int step = 0; step < SimplexFit::kMostNewtonSteps; ++step) {
    float slope = sum = 0;
    theta.for_each(
        [&](int k, float& share, float n, float v) {
          if (k >= counts.columns) return;
          const Proportion proportion = proportion_at(fit, n, v, multiplier);
          share = proportion.value;
          sum += proportion.value;
          slope += proportion.slope;
        },
        count, wanted);
    sum = group.sum(sum);
    if (fabsf(sum - 1) < SimplexFit::kTolerance) break;
    multiplier = next_multiplier(multiplier, sum, group.sum(slope));
  }
  theta.for_each([scale = 1 / sum](int, float& share) { share *= scale; });
  theta.store(slices_of(proportions, row), slices);
}

/// A thread for each element of `sums`. Its row r sums rows r, r + sums.rows, ... of the matrix.
__global__ void sum_bands(DeviceRows matrix, DeviceRows sums) {
  const std::int64_t band = thread_in_grid() / matrix.stride;
  const int k = thread_in_grid() % matrix.stride;
  if (band >= sums.rows) return;
  float sum = 0;
#pragma unroll 8
  for (std::int64_t row = band; row < matrix.rows; row += sums.rows) sum += matrix[row][k];
  sums[band][k] = sum;
}

__global__ void scale_columns(DeviceRows matrix, float smoothing, DeviceRows totals) {
  const std::int64_t i = thread_in_grid();
  const int k = i % matrix.stride;
  if (i >= matrix.rows * matrix.stride || k >= matrix.columns) return;
  matrix.data[i] = (matrix.data[i] + smoothing) / (totals.data[k] + smoothing * matrix.rows);
}

}  // namespace

void expected_counts(Context& context, const CardSparse& entries, DeviceRows own, DeviceRows other,
                     DeviceRows counts, Workspace<float>& scratch) {
  const DeviceRows parts = reserve_rows(scratch, entries.piece_count(), counts.columns);
  const std::int64_t long_rows = std::ssize(entries.long_rows());
  const auto launch_all = [&]<class Vector>(Vector) {
    const auto expect_spans = [&](RowsView spans, std::int64_t count, int warps,
                                  bool pieces = false) {
      launch(context, expect<Vector>, {count, warps * kWarp, Vector::scratch_bytes(warps)}, spans,
             own, other, pieces ? parts : counts, pieces);
    };
    expect_spans(entries.pieces(0), parts.rows, Vector::kMostWarps, true);
    launch(context, add_pieces, {long_rows, counts.stride}, entries.long_rows_on_card(), parts,
           counts);
    entries.for_each_bucket(long_rows, Vector::warps_for, expect_spans);
  };
  entries.replay().run(context, [&] { with_vector_for(own, launch_all); }, own, other, counts);
}

void fit_proportions(Context& context, DeviceRows counts, DeviceRows target, const SimplexFit& fit,
                     DeviceRows proportions) {
  with_vector_for(counts, [&]<class Vector>(Vector) {
    launch(context, fit_rows<Vector>, grid_for(counts.rows * Vector::kLanes, kFitThreads), counts,
           target, fit, proportions);
  });
}

void normalize_columns(Context& context, DeviceRows matrix, float smoothing, DeviceRows totals,
                       Workspace<float>& scratch) {
  const std::int64_t bands = std::min(kMostBands, ceil_div(matrix.rows, 16));
  const DeviceRows parts = reserve_rows(scratch, bands, matrix.columns);
  launch(context, sum_bands, grid_for(bands * matrix.stride), matrix, parts);
  launch(context, sum_bands, grid_for(matrix.stride), parts, totals);
  launch(context, scale_columns, grid_for(matrix.rows * matrix.stride), matrix, smoothing, totals);
}

}  // namespace topick::cuda
