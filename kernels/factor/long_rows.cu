// A row too long for shared memory would be gathered again at every step, by one block. Instead its
// pieces are gathered once, side by side, and tensor cores sum w z z' over each.
#include <algorithm>

#include "factor/conjugate_gradients.cuh"

namespace topick::cuda {
namespace {

constexpr int kFragment = 16;
constexpr int kTile = 2 * kFragment;  // the side of a warp's part of a Gram matrix
constexpr int kMostWarps = 16;
// Rank 128 has blocks of ten warps. Before Hopper, making room for two of them would spill.
#if __CUDA_ARCH__ >= 900
constexpr int kResidentWarps = 20;
#else
[[maybe_unused]] constexpr int kResidentWarps = kMostWarps;
#endif
constexpr int kLoads = 4;  // slices that a thread has in flight
constexpr int kSolveWarps = 8;

/// The Gram matrices of some pieces. Each is square, with its right-hand side as one more row.
struct Grams {
  constexpr std::int64_t floats() const { return (width + 1) * width; }
  constexpr float* of(std::int64_t piece) const { return data + piece * floats(); }

  float* data;
  int width;  ///< a multiple of kTile
};

/// How the lower triangle's tiles are shared among a piece's blocks, and its entries staged.
struct Plan {
  explicit Plan(int width)
      : tiles(width / kTile * (width / kTile + 1) / 2),
        blocks(static_cast<int>(ceil_div(tiles, kMostWarps))),
        warps(static_cast<int>(ceil_div(tiles, blocks))),
        slices(width / kSliceFloats),
        groups(warps * kWarp / slices),
        entries(groups * kLoads / kFragment * kFragment) {}

  /// In slices. One more than a row's, so that a fragment's rows fall in different banks.
  constexpr int stride() const { return slices + 1; }
  constexpr int stage_slices() const { return entries * stride(); }

  int tiles, blocks, warps;
  int slices, groups;  ///< a thread stages one slice of each of its group's entries
  int entries;         ///< in a stage
};

/// A warp's tile of the lower triangle, in registers.
class Tile {
 public:
  __device__ explicit Tile(int number) : column_(number) {
    while (column_ > row_) column_ -= ++row_;
#pragma unroll
    for (int i = 0; i < 4; ++i) wmma::fill_fragment(sums_[i / 2][i % 2], 0.0F);
  }

  /// Adds the outer products of kFragment rows with themselves.
  __device__ void add(const __half* rows, int stride) {
    Operand<wmma::matrix_b, wmma::row_major> right[2];
#pragma unroll
    for (int j = 0; j < 2; ++j)
      wmma::load_matrix_sync(right[j], rows + column_ * kTile + j * kFragment, stride);
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      Operand<wmma::matrix_a, wmma::col_major> left;
      wmma::load_matrix_sync(left, rows + row_ * kTile + i * kFragment, stride);
#pragma unroll
      for (int j = 0; j < 2; ++j) wmma::mma_sync(sums_[i][j], left, right[j], sums_[i][j]);
    }
  }

  /// Into both triangles.
  __device__ void store(float scale, float* gram, int width) {
#pragma unroll
    for (int n = 0; n < 4; ++n) {
      Sums& sums = sums_[n / 2][n % 2];
#pragma unroll
      for (float& element : sums.x) element *= scale;
      const int i = row_ * kTile + n / 2 * kFragment;
      const int j = column_ * kTile + n % 2 * kFragment;
      wmma::store_matrix_sync(gram + i * width + j, sums, width, wmma::mem_row_major);
      if (row_ != column_)
        wmma::store_matrix_sync(gram + j * width + i, sums, width, wmma::mem_col_major);
    }
  }

 private:
  template <class Use, class Layout>
  using Operand = wmma::fragment<Use, kFragment, kFragment, kFragment, __half, Layout>;
  using Sums = wmma::fragment<wmma::accumulator, kFragment, kFragment, kFragment, float>;

  int row_ = 0, column_;
  Sums sums_[2][2];
};

/// A thread's share of the gather. Factors are loaded a stage ahead of the tensor cores, and the
/// piece's columns all at once. Whatever lies beyond the piece or the rank is staged as zeros.
class Gather {
 public:
  __device__ Gather(const Problem& problem, const Plan& plan, RowsView rows, RowSpan span)
      : problem_(problem),
        plan_(plan),
        columns_(
            reinterpret_cast<std::int32_t*>(dynamic_shared<HalfSlice>() + plan.stage_slices())),
        values_(rows.values + span.begin),
        length_(span.length),
        group_(threadIdx.x / plan.slices),
        slice_(threadIdx.x % plan.slices) {
    for (int j = threadIdx.x; j < length_; j += blockDim.x)
      columns_[j] = __ldg(rows.indices + span.begin + j);
    __syncthreads();
    load_factors(0);
  }

  /// Writes the stage that starts at `first`, each z times the root of its weight over `unit`.
  __device__ void stage(int first, float unit, HalfSlice* staged) {
#pragma unroll
    for (int j = 0; j < kLoads; ++j) {
      if (!stages(j)) continue;
      const float2 weight = problem_.weights.of(value_[j]);
      const Slice z = widen(factors_[j]);
#pragma unroll
      for (int i = 0; i < kSliceFloats; ++i) pull_.v[i] += weight.x * z.v[i];
      staged[place(j) * plan_.stride() + slice_] =
          narrow(z, weight.y > 0 ? sqrtf(weight.y / unit) : 0);
    }
    load_factors(first + plan_.entries);
  }

  /// Writes the block's right-hand side, by way of `scratch`.
  __device__ void store_pull(Slice* scratch, float* out) const {
    if (group_ < plan_.groups) scratch[threadIdx.x] = pull_;
    __syncthreads();
    const int width = plan_.slices * kSliceFloats;
    for (int k = threadIdx.x; k < width; k += blockDim.x) {
      float total = 0;
#pragma unroll 1
      for (int group = 0; group < plan_.groups; ++group)
        total += reinterpret_cast<const float*>(scratch)[group * width + k];
      out[k] = total;
    }
  }

 private:
  __device__ int place(int j) const { return group_ + j * plan_.groups; }
  __device__ bool stages(int j) const { return group_ < plan_.groups && place(j) < plan_.entries; }

  __device__ void load_factors(int first) {
#pragma unroll
    for (int j = 0; j < kLoads; ++j) {
      factors_[j] = {};
      value_[j] = 0;
      const int entry = first + place(j);
      if (!stages(j) || entry >= length_ || slice_ >= problem_.slices()) continue;
      factors_[j] = problem_.whitened[std::int64_t{columns_[entry]} * problem_.slices() + slice_];
      value_[j] = __ldg(values_ + entry);
    }
  }

  const Problem& problem_;
  const Plan& plan_;
  std::int32_t* columns_;
  const float* values_;
  int length_, group_, slice_;
  float value_[kLoads];
  HalfSlice factors_[kLoads];
  Slice pull_{};
};

/// Weights are staged as multiples of their mean. That cannot overflow fp16, and equal weights, as
/// most likes have, round nothing.
__device__ float mean_weight(const Problem& problem, RowsView rows, RowSpan span) {
  __shared__ float warp_totals[kMostWarps];
  float sum = 0;
  for (int j = threadIdx.x; j < span.length; j += blockDim.x)
    sum += fmaxf(problem.weights.of(__ldg(rows.values + span.begin + j)).y, 0);
  block_exclusive_sum(sum, warp_totals);
  return block_total(warp_totals) / span.length;
}

/// `plan.blocks` blocks for each piece, and a warp for each tile.
__global__ void __launch_bounds__(kResidentWarps* kWarp, 1)
    sum_grams(const Problem problem, const Plan plan, RowsView pieces, Grams grams) {
  const int piece = blockIdx.x / plan.blocks;
  const int number = blockIdx.x % plan.blocks * plan.warps + Warp::in_block();
  const RowSpan span = pieces.spans[piece];
  auto* const staged = dynamic_shared<HalfSlice>();
  Gather gather(problem, plan, pieces, span);
  const float unit = mean_weight(problem, pieces, span);
  Tile tile(min(number, plan.tiles - 1));
  for (int first = 0; first < span.length; first += plan.entries) {
    gather.stage(first, unit, staged);
    __syncthreads();
#pragma unroll 1
    for (int j = 0; j < min(plan.entries, span.length - first); j += kFragment) {
      tile.add(reinterpret_cast<const __half*>(staged + j * plan.stride()),
               plan.stride() * kSliceFloats);
    }
    __syncthreads();
  }
  if (number < plan.tiles) tile.store(unit, grams.of(piece), grams.width);
  if (blockIdx.x % plan.blocks == 0)
    gather.store_pull(dynamic_shared<Slice>(), grams.of(piece) + grams.width * grams.width);
}

/// The sum of a row's Gram matrices. They are symmetric, so a product is a sum of their rows.
template <class Vector>
struct GramSystem {
  using Lanes = typename Vector::Lanes;

  __device__ std::int32_t row() const { return pieces.row; }

  __device__ Vector descent(const Vector& v, float target) const {
    __shared__ Slice input[Vector::kSlices];
    if (Lanes::in_block() == 0) v.store(input, slices);
    __syncthreads();
    const int row_slices = grams.width / kSliceFloats;
    Vector sum;
    for (int piece = pieces.first; piece < pieces.last; ++piece) {
      const auto* const gram = reinterpret_cast<const Slice*>(grams.of(piece - first_piece));
#pragma unroll 4
      for (int i = Lanes::in_block(); i < slices * kSliceFloats; i += Lanes::per_block()) {
        sum.add(-reinterpret_cast<const float*>(input)[i],
                Vector::load_repeating(gram + i * row_slices, slices));
      }
      if (Lanes::in_block() == 0)
        sum.add(target, Vector::load(gram + grams.width * row_slices, slices));
    }
    sum.sum_over_block(dynamic_shared<Slice>());
    sum.trim(slices);
    sum.add(-1, v);
    return sum;
  }

  LongRow pieces;
  Grams grams;
  int first_piece, slices;
};

/// A block for each row.
template <class Vector>
__global__ void __launch_bounds__(kSolveWarps* kWarp, 2)
    solve_from_grams(const Problem problem, const LongRow* rows, Grams grams) {
  conjugate_gradients<Vector>(
      problem, GramSystem<Vector>{rows[blockIdx.x], grams, rows[0].first, problem.slices()});
}

}  // namespace

void solve_long_rows(Context& context, const CardSparse& confidences, const Problem& problem,
                     Workspace<float>& workspace) {
  const std::vector<LongRow>& rows = confidences.long_rows();
  if (rows.empty()) return;
  Grams grams{nullptr, static_cast<int>(round_up(problem.solutions.stride, kTile))};
  const Plan plan(grams.width);
  // The first row has the most pieces, and a row's are held together.
  const std::int64_t room = std::clamp<std::int64_t>(context.shapes().gram_pieces, rows[0].last,
                                                     confidences.piece_count());
  grams.data = workspace.reserve(room * grams.floats());

  for (auto first = rows.begin(), last = first; first != rows.end(); first = last) {
    last = std::ranges::upper_bound(first, rows.end(), first->first + room, {}, &LongRow::last);
    const std::int64_t pieces = last[-1].last - first->first;
    const Grid grid{pieces * plan.blocks, plan.warps * kWarp,
                    sizeof(HalfSlice) * plan.stage_slices() +
                        sizeof(std::int32_t) * context.shapes().piece_entries};
    launch(context, sum_grams, grid, problem, plan, confidences.pieces(first->first), grams);
    with_vector_for(problem.solutions, [&]<class Vector>(Vector) {
      if constexpr (Vector::kSlices * kSliceFloats <= kMostGramRank) {
        launch(context, solve_from_grams<Vector>,
               {last - first, kSolveWarps * kWarp, Vector::scratch_bytes(kSolveWarps)}, problem,
               confidences.long_rows_on_card() + (first - rows.begin()), grams);
      }
    });
  }
}

}  // namespace topick::cuda
