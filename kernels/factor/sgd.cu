// A group of lanes keeps a user's fp32 row in registers through a run, so a step costs one fp16
// item row, served by L2. Groups read and write rows without locks (Niu et al. 2011). When two
// meet on one, an update is lost with its penalty, as if that entry had been left out of the epoch.
#include "factor/sgd.hpp"

#include "factor/lane_vector.cuh"
#include "factor/sgd_layout.hpp"

namespace topick::cuda {
namespace {

constexpr int kThreads = 128;

struct Tables {
  DeviceRows users;
  HalfSlice* items;
  SgdRow *user_rows, *item_rows;
  int slices;

  /// One multiply-add, as `items + slice` is the same all through a loop.
  __device__ HalfSlice* item(std::int32_t row, int slice = 0) const {
    const int row_bytes = slices * sizeof(HalfSlice);
    return reinterpret_cast<HalfSlice*>(reinterpret_cast<char*>(items + slice) +
                                        std::int64_t{row} * row_bytes);
  }
};

struct Job {
  Tables tables;
  SgdEpoch epoch;
  const SgdRun* runs;
  const SgdEntry* entries;
  const std::int32_t* item_degrees;
  const std::int64_t* like_offsets;  ///< these two for kRanking
  const std::int32_t* likes;
  Stride order;
  std::uint64_t key;
  std::int64_t groups;
  std::int32_t item_count;
  bool non_negative;
};

/// All zeros is a step that changes nothing.
struct alignas(16) Step {
  std::int32_t item, rival;
  float value;
  bool moves_user, moves_item;
};

template <SgdLoss kLoss>
__device__ Step plan_step(const Job& job, SgdRun run, int i) {
  if (i >= run.length) return {};
  const std::int64_t position = run.position(i, job.key);
  const SgdEntry entry = job.entries[position];
  const std::uint32_t draw = quick_random(job.key, position);
  if constexpr (kLoss == SgdLoss::kSquared) {
    const float turn = unit_float(draw) * __ldg(job.item_degrees + entry.item);
    return {entry.item, 0, entry.value, true, turn < SgdSolver::kMostItemUpdates};
  }
  const auto rival = static_cast<std::int32_t>(below(job.item_count, draw));
  const std::int64_t first = job.like_offsets[run.user];
  const bool fair = !holds(job.likes + first, job.like_offsets[run.user + 1] - first, rival);
  return {entry.item, rival, 0, fair, fair};
}

/// L1 is not coherent between multiprocessors, so what others write is read from L2.
template <class T>
__device__ T load_fresh(const T* from) {
  static_assert(alignof(T) == sizeof(uint4));
  uint4 bits[sizeof(T) / sizeof(uint4)];
#pragma unroll
  for (int i = 0; i < sizeof(T) / sizeof(uint4); ++i)
    bits[i] = __ldcg(reinterpret_cast<const uint4*>(from) + i);
  return reinterpret_cast<const T&>(bits);
}

/// This lane's slices of a row, from its first. Those beyond the row are left as they are.
template <class Vector, class AnySlice>
__device__ void load_fresh(const AnySlice* first, int slices, AnySlice (&out)[Vector::kDepth]) {
#pragma unroll
  for (int d = 0; d < Vector::kDepth; ++d) {
    if (Vector::index(d) < slices) out[d] = load_fresh(first + d * Vector::kLanes);
  }
}

/// An item's row as it arrives. Lanes beyond the row hold zeros.
template <class Vector>
struct Fetched {
  __device__ void fetch(const Tables& tables, std::int32_t item) {
    row = load_fresh(tables.item_rows + item);
    load_fresh<Vector>(tables.item(item, Vector::index(0)), tables.slices, slice);
  }

  __device__ Vector widened() const {
    Vector vector;
#pragma unroll
    for (int d = 0; d < Vector::kDepth; ++d) vector.slice[d] = widen(slice[d]);
    return vector;
  }

  HalfSlice slice[Vector::kDepth] = {};
  SgdRow row;
};

template <class Vector>
__device__ Vector moved(Vector own, SgdMove move, const Vector& partner, bool non_negative) {
  own.for_each([=](int, float& x, float y) { x = move.keep * x + move.push * y; }, partner);
  if (non_negative) own.for_each([](int, float& x) { x = fmaxf(x, 0); });
  return own;
}

template <class Vector>
__device__ void move_item(const Job& job, std::int32_t item, const Vector& factors, SgdMove move,
                          const Vector& user) {
  const Vector result = moved(factors, move, user, job.non_negative);
#pragma unroll
  for (int d = 0; d < Vector::kDepth; ++d) {
    if (Vector::index(d) < job.tables.slices)
      job.tables.item(item, Vector::index(0))[d * Vector::kLanes] = narrow(result.slice[d], 1);
  }
  if (Vector::Lanes::lane() == 0) job.tables.item_rows[item].bias = move.bias;
}

/// The warp's groups go in step, to the end of its longest run. Rows are fetched a step ahead.
template <class Vector, SgdLoss kLoss>
__device__ void take_run(const Job& job, SgdRun run, const Step* steps) {
  constexpr bool kRanks = kLoss == SgdLoss::kRanking;
  const Tables& tables = job.tables;
  Vector user;
  load_fresh<Vector>(slices_of(tables.users, run.user) + Vector::index(0), tables.slices,
                     user.slice);
  SgdRow user_row = load_fresh(tables.user_rows + run.user);
  Fetched<Vector> next_item, next_rival;
  const auto fetch = [&](Step step) {
    if (!step.moves_user) return;
    next_item.fetch(tables, step.item);
    if constexpr (kRanks) next_rival.fetch(tables, step.rival);
  };
  fetch(steps[0]);
  for (int i = 0; __ballot_sync(kWholeWarp, i < run.length) != 0; ++i) {
    const Step step = steps[i];
    const Vector item = next_item.widened(), rival = next_rival.widened();
    const SgdRow item_row = next_item.row, rival_row = next_rival.row;
    fetch(steps[i + 1]);

    Vector partner = item;
    if constexpr (kRanks) partner.add(-1, rival);
    const float biases = item_row.bias + (kRanks ? -rival_row.bias : user_row.bias);
    const float error = sgd_error<kLoss>(step.value, biases + dot(user, partner));
    if (step.moves_item) {
      move_item(job, step.item, item, {job.epoch, item_row, error}, user);
      if constexpr (kRanks) move_item(job, step.rival, rival, {job.epoch, rival_row, -error}, user);
    }
    if (!step.moves_user) continue;
    const SgdMove move(job.epoch, user_row, error);
    user = moved(user, move, partner, job.non_negative);
    if constexpr (!kRanks) user_row.bias = move.bias;
  }
  if (run.length == 0) return;
  user.store(slices_of(tables.users, run.user), tables.slices);
  if (Vector::Lanes::lane() == 0) tables.user_rows[run.user].bias = user_row.bias;
}

/// Group g takes runs g, g + groups, ... of the epoch's order.
template <class Vector, SgdLoss kLoss>
__global__ void __launch_bounds__(kThreads, 1) take_runs(const Job job) {
  __shared__ Step all_steps[kThreads / Vector::kLanes][SgdRun::kMostEntries + 1];
  Step* const steps = all_steps[Vector::Lanes::in_block()];
  const std::int64_t group = thread_in_grid() / Vector::kLanes;
  for (std::int64_t turn = group < job.groups ? group : job.order.count;
       __ballot_sync(kWholeWarp, turn < job.order.count) != 0; turn += job.groups) {
    const SgdRun run = turn < job.order.count ? job.runs[job.order[turn]] : SgdRun{};
    for (int i = Vector::Lanes::lane(); i <= SgdRun::kMostEntries; i += Vector::kLanes)
      steps[i] = plan_step<kLoss>(job, run, i);
    __syncwarp();
    take_run<Vector, kLoss>(job, run, steps);
    __syncwarp();
  }
}

/// A group for each pair.
template <class Vector>
__global__ void score_pairs(Tables tables, const SgdPair* pairs, std::int64_t count,
                            float* scores) {
  const std::int64_t i = thread_in_grid() / Vector::kLanes;
  if (i >= count) return;
  const auto [user, item] = pairs[i];
  const float product =
      dot(Vector::load(slices_of(tables.users, user), tables.slices),
          Vector::load_repeating(tables.item(item), tables.slices), Vector::Lanes::alone());
  if (Vector::Lanes::lane() == 0)
    scores[i] = tables.user_rows[user].bias + tables.item_rows[item].bias + product;
}

/// A thread for each slice.
__global__ void convert(Slice* wide, HalfSlice* half, std::int64_t count, bool to_half) {
  const std::int64_t i = thread_in_grid();
  if (i >= count) return;
  if (to_half) {
    half[i] = narrow(wide[i], 1);
  } else {
    wide[i] = widen(half[i]);
  }
}

class CardSolver final : public SgdSolver {
 public:
  CardSolver(Context& context, const SparseRows& entries, const SgdSetup& setup)
      : context_(context),
        setup_(setup),
        users_(zeros(context, entries.rows(), setup.rank)),
        items_(context, std::int64_t{entries.columns} * users_.stride / kSliceFloats),
        user_rows_(context, entries.rows()),
        item_rows_(context, entries.columns),
        probes_(context, setup.probes.size()),
        scores_(context, setup.probes.size()),
        layout_(context, entries, setup.seed) {
    probes_.upload(setup.probes);
    if (setup.loss == SgdLoss::kRanking) likes_ = {context, entries.indices};
  }

  void start_from(const SgdState& state) override {
    upload(context_, state.users.factors, users_);
    user_rows_.upload(state.users.rows);
    item_rows_.upload(state.items.rows);
    const DeviceMatrix wide = zeros(context_, item_count(), setup_.rank);
    upload(context_, state.items.factors, wide);
    convert_items(wide, true);
  }

  void run(const SgdEpoch& epoch) override {
    const std::uint64_t key = key_of(Random{setup_.seed, Stream::kSgdEpoch, epoch.number}(0));
    with_vector_for(users_, context_.shapes().sgd_lanes, [&]<class Vector>(Vector) {
      const Job job{tables(),
                    epoch,
                    layout_.runs.data(),
                    layout_.entries.data(),
                    layout_.item_degrees.data(),
                    layout_.offsets.data(),
                    likes_.data(),
                    Stride(std::ssize(layout_.runs), key),
                    key,
                    groups_in_flight(Vector::kLanes),
                    item_count(),
                    setup_.non_negative};
      launch(context_,
             setup_.loss == SgdLoss::kSquared ? take_runs<Vector, SgdLoss::kSquared>
                                              : take_runs<Vector, SgdLoss::kRanking>,
             grid_for(job.groups * Vector::kLanes, kThreads), job);
    });
  }

  std::vector<float> probe() override {
    with_vector_for(users_, [&]<class Vector>(Vector) {
      launch(context_, score_pairs<Vector>, grid_for(std::ssize(probes_) * Vector::kLanes),
             tables(), probes_.data(), std::ssize(probes_), scores_.data());
    });
    return scores_.download();
  }

  SgdState state() override {
    const DeviceMatrix wide = zeros(context_, item_count(), setup_.rank);
    convert_items(wide, false);
    return {{download(context_, users_), user_rows_.download()},
            {download(context_, wide), item_rows_.download()}};
  }

 private:
  std::int32_t item_count() const { return static_cast<std::int32_t>(item_rows_.size()); }

  Tables tables() const {
    return {users_, items_.data(), user_rows_.data(), item_rows_.data(),
            users_.stride / kSliceFloats};
  }

  void convert_items(DeviceRows wide, bool to_half) {
    launch(context_, convert, grid_for(std::ssize(items_)), reinterpret_cast<Slice*>(wide.data),
           items_.data(), std::ssize(items_), to_half);
  }

  /// An epoch lasts at least as many steps as an item has updates, which limits how many of them
  /// coincide. Data large enough to fill the card gets a group for each run, and the card balances
  /// them.
  std::int64_t groups_in_flight(int lanes) const {
    const std::int64_t safe =
        std::ssize(layout_.entries) / static_cast<std::int64_t>(kMostItemUpdates) + 1;
    const std::int64_t resident = std::int64_t{context_.card().multiprocessors} * 1024 / lanes;
    return safe < resident ? safe : std::ssize(layout_.runs);
  }

  Context& context_;
  SgdSetup setup_;
  DeviceMatrix users_;
  Array<HalfSlice> items_;
  Array<SgdRow> user_rows_, item_rows_;
  Array<SgdPair> probes_;
  Array<float> scores_;
  SgdLayout layout_;
  Array<std::int32_t> likes_;
};

}  // namespace

std::unique_ptr<SgdSolver> make_sgd_solver(Context& context, const SparseRows& entries,
                                           const SgdSetup& setup) {
  return std::make_unique<CardSolver>(context, entries, setup);
}

}  // namespace topick::cuda
