// Each row x solves (G + sum_j (c_j - b) y_j y_j') x = sum_j c_j y_j + lambda prior, and all rows
// share G = b Y'Y + lambda I = L L'. With z = inv(L) y and s = L' x the matrix becomes
// I + sum_j (c_j - b) z_j z_j': no dense product is left for a row, conjugate gradients are
// preconditioned, and z is well scaled for fp16.
#include "factor/least_squares.hpp"

#include <algorithm>
#include <cmath>

#include "factor/cholesky.hpp"
#include "factor/lane_vector.cuh"

namespace topick::cuda {
namespace {

constexpr int kBatch = 2;  // entries that a group has in flight
constexpr int kCapacityStep = 8;
constexpr std::size_t kCacheBytes = 48 << 10;

/// An entry's weights in the right-hand side and in the matrix, for z in fp16's units.
struct EntryWeights {
  EntryWeights(const Ridge& ridge, float unit)
      : pull(ridge.pull_of(1) * unit),
        slope((ridge.confidence_of(1) - ridge.confidence_of(0)) * unit * unit),
        base((ridge.confidence_of(0) - ridge.background) * unit * unit) {}

  __device__ float2 of(float value) const { return {pull * value, base + slope * value}; }

  float pull, slope, base;
};

struct Problem {
  const HalfSlice* whitened;  ///< z / unit
  DeviceRows priors;          ///< inv(L) lambda prior, or no rows
  DeviceRows solutions;       ///< s
  EntryWeights weights;
  int steps;
};

/// A row's entries in shared memory. A row that fits is gathered once for all the steps; a longer
/// one passes through in tiles on every step.
template <class Vector>
class RowCache {
 public:
  static constexpr std::size_t entry_bytes(int slices) {
    return slices * sizeof(HalfSlice) + sizeof(float2) + sizeof(std::int32_t);
  }

  __device__ RowCache(const Problem& problem, RowsView rows, int capacity)
      : problem_(problem),
        rows_(rows),
        length_(span().length),
        capacity_(capacity),
        slices_(problem.solutions.stride / kSliceFloats),
        factors_(dynamic_shared<HalfSlice>()),
        weights_(reinterpret_cast<float2*>(factors_ + capacity * slices_)),
        columns_(reinterpret_cast<std::int32_t*>(weights_ + capacity)) {}

  __device__ const RowSpan& span() const { return rows_.spans[blockIdx.x]; }

  /// target * sum_j c_j z_j - A v, for the row's matrix A. The first call must have target 1.
  __device__ Vector descent(const Vector& v, float target) const {
    constexpr int kWarpBatch = kBatch * kWarp / Vector::kLanes;
    Vector sum;
    for (int first = 0; first < length_; first += capacity_) {
      const int count =
          min(capacity_, (length_ - first + kWarpBatch - 1) / kWarpBatch * kWarpBatch);
      if (target != 0 || length_ > capacity_) gather(first, count);
      for (int j = Lanes::in_block() * kBatch; j < count; j += Lanes::per_block() * kBatch) {
#pragma unroll
        for (int i = j; i < j + kBatch; ++i) {
          const Vector z = Vector::load_repeating(factors_ + i * slices_, slices_);
          const float2 weight = weights_[i];
          sum.add(target * weight.x - weight.y * dot(z, v), z);
        }
      }
    }
    sum.sum_over_block(reinterpret_cast<Slice*>(columns_ + capacity_));
    sum.trim(slices_);
    sum.add(-1, v);
    return sum;
  }

 private:
  using Lanes = typename Vector::Lanes;

  /// Padding repeats the last entry, with no weight.
  __device__ void gather(int first, int count) const {
    __syncthreads();
    for (int j = threadIdx.x; j < count; j += blockDim.x) {
      const std::int64_t entry = span().begin + min(first + j, length_ - 1);
      const float value = rows_.values[entry];
      columns_[j] = rows_.indices[entry];
      weights_[j] = first + j < length_ ? problem_.weights.of(value) : float2{0, 0};
    }
    __syncthreads();
    for (int j = Lanes::in_block(); j < count; j += Lanes::per_block()) {
      const HalfSlice* const from = problem_.whitened + std::int64_t{columns_[j]} * slices_;
#pragma unroll
      for (int depth = 0; depth < Vector::kDepth; ++depth) {
        const int slice = Vector::index(depth);
        if (slice < slices_)
          __pipeline_memcpy_async(factors_ + j * slices_ + slice, from + slice, sizeof(HalfSlice));
      }
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
  }

  const Problem& problem_;
  RowsView rows_;
  int length_, capacity_, slices_;
  HalfSlice* factors_;
  float2* weights_;
  std::int32_t* columns_;
};

/// A block for each row. Its groups split the entries, and all take the same steps on their own
/// copies of the residual, so they also stop together. The first group keeps the solution.
template <class Vector>
__global__ void __launch_bounds__(Vector::kMostWarps* kWarp, Vector::kDepth <= 2 ? 2 : 1)
    conjugate_gradients(const Problem problem, RowsView rows, int capacity) {
  // In registers these would make the inner loop spill.
  __shared__ Slice solution[Vector::kSlices];
  __shared__ float converged;
  const RowCache<Vector> cache(problem, rows, capacity);
  const int slices = problem.solutions.stride / kSliceFloats;
  const bool keeps_solution = Vector::Lanes::in_block() == 0;
  const Vector start = Vector::load(slices_of(problem.solutions, cache.span().row), slices);
  if (keeps_solution) start.store(solution, slices);
  Vector residual = cache.descent(start, 1);
  if (problem.priors.rows > 0)
    residual.add(1, Vector::load(slices_of(problem.priors, cache.span().row), slices));
  Vector direction = residual;
  float norm = dot(residual, residual);
  if (threadIdx.x == 0) converged = converged_residual(norm);
  __syncthreads();
  for (int step = 0; step < problem.steps && !(norm <= converged); ++step) {
    const Vector change = cache.descent(direction, 0);
    const float length = -__fdividef(norm, dot(direction, change));
    if (keeps_solution) {
      Vector x = Vector::load(solution, slices);
      x.add(length, direction);
      x.store(solution, slices);
    }
    residual.add(length, change);
    const float next_norm = dot(residual, residual);
    const float keep = __fdividef(next_norm, norm);
    direction.for_each([=](int, float& d, float r) { d = r + keep * d; }, residual);
    norm = next_norm;
  }
  if (keeps_solution)
    Vector::load(solution, slices).store(slices_of(problem.solutions, cache.span().row), slices);
}

__global__ void narrow_all(const Slice* wide, std::int64_t count, float scale, HalfSlice* out) {
  if (const std::int64_t i = thread_in_grid(); i < count) out[i] = narrow(wide[i], scale);
}

template <class Vector>
void solve_buckets(const Card& card, const CardSparse& confidences, const Problem& problem) {
  const std::size_t entry_bytes =
      RowCache<Vector>::entry_bytes(problem.solutions.stride / kSliceFloats);
  const std::size_t other_bytes =
      sizeof(Slice) * (Vector::kSlices + 1) + Vector::scratch_bytes(Vector::kMostWarps);
  const std::size_t room = std::min(kCacheBytes * Vector::kDepth, card.shared_bytes - other_bytes);
  const std::int64_t most = room / entry_bytes / kCapacityStep * kCapacityStep;
  confidences.for_each_bucket(
      [&](std::int32_t length) {
        return std::clamp<std::int64_t>(round_up(length, kCapacityStep), kCapacityStep, most);
      },
      [&](RowsView rows, std::int64_t count, int capacity) {
        const int warps = Vector::warps_for(capacity);
        launch(conjugate_gradients<Vector>,
               {count, warps * kWarp, capacity * entry_bytes + Vector::scratch_bytes(warps)},
               problem, rows, capacity);
      });
}

/// The zero padding takes part in the products, which keeps their sizes aligned.
DeviceRows padded(DeviceRows matrix) {
  return {matrix.data, matrix.rows, matrix.stride, matrix.stride};
}

}  // namespace

void LeastSquares::solve(const CardSparse& confidences, DeviceRows fixed, DeviceRows prior,
                         const Ridge& ridge, DeviceRows solved) {
  if (solved.rows == 0) return;
  const std::int32_t rank = solved.stride;
  const auto scratch = [rank](Workspace<float>& workspace, std::int64_t rows) {
    return DeviceRows{workspace.reserve(rows * rank), rows, rank, rank};
  };
  const auto multiply = [&](Operand left, Operand right, float scale, DeviceRows out) {
    context_.runtime().multiply(left, right, scale, Precision::kTf32, out);
  };

  const DeviceRows squares = scratch(squares_, std::int64_t{2} * rank);
  const DeviceRows root = squares.slice(0, rank);
  const DeviceRows inverse_root = squares.slice(rank, rank);
  multiply(transpose(padded(fixed)), {padded(fixed)}, ridge.background, root);
  factorize(root, ridge.lambda, inverse_root);
  context_.runtime().solve_lower(root, inverse_root);

  // No |z| exceeds 1 / sqrt(b), so this scale uses fp16's range and cannot overflow it.
  const float scale = 256 * std::sqrt(ridge.background);
  const DeviceRows rotated = scratch(rotated_, std::max(fixed.rows, solved.rows));
  auto* const whitened = reinterpret_cast<HalfSlice*>(whitened_.reserve(fixed.rows * rank));
  const std::int64_t slices = fixed.rows * rank / kSliceFloats;
  multiply({padded(fixed)}, transpose(inverse_root), 1, rotated.slice(0, fixed.rows));
  launch(narrow_all, grid_for(slices), reinterpret_cast<const Slice*>(rotated.data), slices, scale,
         whitened);

  const Problem problem{whitened,
                        scratch(priors_, prior.rows),
                        rotated.slice(0, solved.rows),
                        {ridge, 1 / scale},
                        ridge.steps};
  if (prior.rows > 0)
    multiply({padded(prior)}, transpose(inverse_root), ridge.lambda, problem.priors);
  multiply({padded(solved)}, {root}, 1, problem.solutions);
  with_vector_for(solved, [&]<class Vector>(Vector) {
    solve_buckets<Vector>(context_.card(), confidences, problem);
  });
  multiply({problem.solutions}, {inverse_root}, 1, padded(solved));
}

}  // namespace topick::cuda
