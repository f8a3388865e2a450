#include <algorithm>

#include "factor/conjugate_gradients.cuh"

namespace topick::cuda {
namespace {

constexpr int kBatch = 2;  // entries that a group has in flight
constexpr int kCapacityStep = 8;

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
        slices_(problem.slices()),
        factors_(dynamic_shared<HalfSlice>()),
        weights_(reinterpret_cast<float2*>(factors_ + capacity * slices_)),
        columns_(reinterpret_cast<std::int32_t*>(weights_ + capacity)) {}

  __device__ std::int32_t row() const { return span().row; }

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

  __device__ const RowSpan& span() const { return rows_.spans[blockIdx.x]; }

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

/// A block for each row, whose groups split its entries.
template <class Vector>
__global__ void __launch_bounds__(Vector::kMostWarps* kWarp, Vector::kDepth <= 2 ? 2 : 1)
    solve_from_entries(const Problem problem, RowsView rows, int capacity) {
  conjugate_gradients<Vector>(problem, RowCache<Vector>(problem, rows, capacity));
}

/// The most entries that a block holds. By default two blocks fit a multiprocessor, so that one
/// works while the other gathers.
template <class Vector>
std::int64_t most_entries(const Context& context, int slices) {
  constexpr std::int32_t kLeastKib = 48;
  constexpr std::int64_t kOtherBytes =
      sizeof(Slice) * Vector::kSlices + Vector::scratch_bytes(Vector::kMostWarps) + 1024;
  const std::int64_t shared = context.card().shared_bytes;
  const std::int64_t half_kib = (shared / 2 - kOtherBytes) >> 10;
  const std::int64_t kib =
      chosen(context.shapes().cache_kib, std::max<std::int32_t>(kLeastKib, half_kib));
  const std::int64_t fit =
      std::min(kib << 10, shared - kOtherBytes) / RowCache<Vector>::entry_bytes(slices);
  return std::max<std::int64_t>(1, fit / kCapacityStep) * kCapacityStep;
}

}  // namespace

void solve_short_rows(Context& context, const CardSparse& confidences, std::int64_t first,
                      const Problem& problem) {
  with_vector_for(problem.solutions, context.shapes().solve_lanes, [&]<class Vector>(Vector) {
    const std::int64_t most = most_entries<Vector>(context, problem.slices());
    const auto capacity_for = [&](std::int32_t length) {
      return std::clamp<std::int64_t>(round_up(length, kCapacityStep), kCapacityStep, most);
    };
    confidences.for_each_bucket(
        first, capacity_for, [&](RowsView rows, std::int64_t count, int capacity) {
          const int warps = Vector::warps_for(capacity);
          const std::size_t bytes = capacity * RowCache<Vector>::entry_bytes(problem.slices()) +
                                    Vector::scratch_bytes(warps);
          launch(context, solve_from_entries<Vector>, {count, warps * kWarp, bytes}, problem, rows,
                 capacity);
        });
  });
}

}  // namespace topick::cuda
