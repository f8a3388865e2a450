// An epoch is a series of rounds. In each, every band of users takes a class of items that no other
// band has (Gemulla et al. 2011), so threads never meet on a row and their number changes nothing.
#include "cpu/sgd_solver.hpp"

#include <array>
#include <atomic>
#include <bit>

#include "backend/sgd_schedule.hpp"
#include "cpu/dense.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/sgd_solver.cpp"
#include <hwy/foreach_target.h>  // Compiles this file once for each instruction set.

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#ifndef TOPICK_SGD_STEP
#define TOPICK_SGD_STEP
namespace topick::cpu {

/// A row starts with a cache line for its SgdRow, which no two threads may share.
constexpr std::int32_t kHeader = kRowAlignment;

inline SgdRow& header_of(float* row) { return *reinterpret_cast<SgdRow*>(row); }

struct Step {
  float *user, *item, *rival;
  float value;
};

struct StepRule {
  SgdLoss loss;
  SgdEpoch epoch;
  std::size_t stride;
  float least_factor;
};

}  // namespace topick::cpu
#endif

HWY_BEFORE_NAMESPACE();
namespace topick::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kRowAlignment>;
constexpr Floats kFloats;

/// keep * own + push * other
HWY_INLINE hn::Vec<Floats> moved(float keep, hn::Vec<Floats> own, float push, hn::Vec<Floats> other,
                                 float least) {
  constexpr float kTiny = 1e-15F;  // A factor that only decays must not become a slow denormal.
  const auto kept = hn::MulAdd(hn::Set(kFloats, keep), own, hn::Set(kFloats, kTiny));
  return hn::Max(hn::MulAdd(hn::Set(kFloats, push), other, kept), hn::Set(kFloats, least));
}

template <SgdLoss kLoss>
HWY_INLINE void take_step(Step step, const Step& soon, const StepRule& rule) {
  constexpr bool kRanks = kLoss == SgdLoss::kRanking;
  auto products = hn::Zero(kFloats);
  hwy::Prefetch(soon.user);
  hwy::Prefetch(soon.item);
  for (std::size_t k = kHeader; k < rule.stride; k += hn::Lanes(kFloats)) {
    auto item = hn::Load(kFloats, step.item + k);
    if constexpr (kRanks) item = hn::Sub(item, hn::Load(kFloats, step.rival + k));
    products = hn::MulAdd(hn::Load(kFloats, step.user + k), item, products);
    hwy::Prefetch(soon.user + k);
    hwy::Prefetch(soon.item + k);
    if constexpr (kRanks) hwy::Prefetch(soon.rival + k);
  }
  SgdRow &user_row = header_of(step.user), &item_row = header_of(step.item);
  const float biases = item_row.bias + (kRanks ? -header_of(step.rival).bias : user_row.bias);
  const float error =
      sgd_error<kLoss>(step.value, biases + hn::GetLane(hn::SumOfLanes(kFloats, products)));

  const SgdMove of_user(rule.epoch, user_row, error), of_item(rule.epoch, item_row, error);
  const SgdMove of_rival(rule.epoch, kRanks ? header_of(step.rival) : item_row, -error);
  item_row.bias = of_item.bias;
  (kRanks ? header_of(step.rival) : user_row).bias = (kRanks ? of_rival : of_user).bias;
  const float least = rule.least_factor;
  for (std::size_t k = kHeader; k < rule.stride; k += hn::Lanes(kFloats)) {
    const auto user = hn::Load(kFloats, step.user + k);
    auto item = hn::Load(kFloats, step.item + k);
    hn::Store(moved(of_item.keep, item, of_item.push, user, least), kFloats, step.item + k);
    if constexpr (kRanks) {
      const auto rival = hn::Load(kFloats, step.rival + k);
      hn::Store(moved(of_rival.keep, rival, of_rival.push, user, least), kFloats, step.rival + k);
      item = hn::Sub(item, rival);
    }
    hn::Store(moved(of_user.keep, user, of_user.push, item, least), kFloats, step.user + k);
  }
}

/// Neighbouring steps share a user, and each would wait for the last. Taking turns between
/// distant ones lets the processor overlap them.
template <SgdLoss kLoss>
HWY_INLINE void interleave_steps(std::span<const Step> steps, const StepRule rule) {
  constexpr std::size_t kWays = 4, kAhead = 2;
  const std::size_t gap = ceil_div(std::ssize(steps), kWays);
  for (std::size_t first = 0; first < gap; ++first) {
    for (std::size_t i = first; i < steps.size(); i += gap)
      take_step<kLoss>(steps[i], steps[std::min(i + kAhead, steps.size() - 1)], rule);
  }
}

void take_steps(std::span<const Step> steps, const StepRule& rule) {
  if (rule.loss == SgdLoss::kRanking) return interleave_steps<SgdLoss::kRanking>(steps, rule);
  interleave_steps<SgdLoss::kSquared>(steps, rule);
}

void score_pairs(std::span<const SgdPair> pairs, DeviceRows users, DeviceRows items,
                 float* scores) {
  for (const SgdPair pair : pairs) {
    float *const user = users[pair.user], *const item = items[pair.item];
    auto sum = hn::Zero(kFloats);
    for (std::size_t k = kHeader; k < users.stride; k += hn::Lanes(kFloats))
      sum = hn::MulAdd(hn::Load(kFloats, user + k), hn::Load(kFloats, item + k), sum);
    *scores++ =
        header_of(user).bias + header_of(item).bias + hn::GetLane(hn::SumOfLanes(kFloats, sum));
  }
}

}  // namespace topick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace topick::cpu {

HWY_EXPORT(take_steps);
HWY_EXPORT(score_pairs);

namespace {

constexpr std::int64_t kBatchRuns = 64;

/// More bands feed more threads, but make blocks and runs shorter.
SgdSchedule schedule_for(SparseView entries, const SgdSetup& setup) {
  constexpr std::uint32_t kBlockEntries = 2048, kMostBands = 32, kLeastItemsOfBand = 16;
  const auto by_size = static_cast<std::uint32_t>(std::sqrt(entries.entries() / kBlockEntries));
  const std::uint32_t most = std::min({by_size, kMostBands, entries.columns / kLeastItemsOfBand});
  const auto bands = static_cast<std::int32_t>(std::bit_floor(std::max(most, 1U)));
  // A band draws its rivals from a second class.
  return {entries, setup.seed, bands,
          setup.loss == SgdLoss::kRanking && bands > 1 ? 2 * bands : bands};
}

/// Which round may use a band or a class. Barriers between rounds would idle all the threads
/// whenever one of them is late.
class Turn {
 public:
  void await(std::int32_t round) const {
    for (std::int32_t now = round_; now != round; now = round_) round_.wait(now);
  }
  void pass() {
    ++round_;
    round_.notify_all();
  }

 private:
  std::atomic<std::int32_t> round_ = 0;
};

class BlockSolver final : public SgdSolver {
 public:
  BlockSolver(SparseRows entries, const SgdSetup& setup)
      : setup_(setup),
        schedule_(schedule_for(entries, setup)),
        users_(zeros(entries.rows(), kHeader + setup.rank)),
        items_(zeros(entries.columns, kHeader + setup.rank)),
        likes_(setup.loss == SgdLoss::kRanking ? std::move(entries) : SparseRows{}) {}

  void start_from(const SgdState& state) override {
    pack(state.users, users_);
    pack(state.items, items_);
  }

  void run(const SgdEpoch& epoch) override {
    const Random random{setup_.seed, Stream::kSgdEpoch, epoch.number};
    const StepRule rule{setup_.loss, epoch, static_cast<std::size_t>(users_.stride),
                        setup_.least_factor()};
    const std::int32_t bands = schedule_.bands, classes = schedule_.classes;
    std::vector<std::int32_t> order(classes);
    std::iota(order.begin(), order.end(), 0);
    shuffle(std::span(order), key_of(random(0)));
    std::vector<Turn> of_bands(bands), of_classes(classes);
    // Tasks are taken in order, so a block never waits for one that no thread has.
    parallel_for(std::int64_t{classes} * bands, [&](std::int32_t task) {
      const std::int32_t round = task / bands, band = task % bands;
      const Stride rivals(bands, key_of(random(1 + round)));
      const std::int32_t own = order[(round + band) % classes];
      const std::int32_t rival =
          classes > bands ? order[(round + bands + rivals[band]) % classes] : own;
      const std::array turns{&of_bands[band], &of_classes[own], &of_classes[rival]};
      for (const Turn* turn : turns) turn->await(round);
      run_block(schedule_.block(band, own), rival, key_of(random(1 + classes + task)), rule);
      for (Turn* turn : std::span(turns).first(rival == own ? 2 : 3)) turn->pass();
    });
  }

  std::vector<float> probe() override {
    std::vector<float> scores(setup_.probes.size());
    parallel_runs(std::ssize(scores), 4096, [&](std::int64_t first, std::int64_t last) {
      HWY_DYNAMIC_DISPATCH(score_pairs)(setup_.probes.subspan(first, last - first), users_, items_,
                                        &scores[first]);
    });
    return scores;
  }

  SgdState state() override { return {unpack(users_), unpack(items_)}; }

 private:
  static void pack(const SgdSide& side, DeviceRows rows) {
    for (std::int64_t row = 0; row < rows.rows; ++row) {
      header_of(rows[row]) = side.rows[row];
      float* const padding = std::ranges::copy(side.factors[row], rows[row] + kHeader).out;
      std::fill(padding, rows[row + 1], 0.0F);
    }
  }

  SgdSide unpack(DeviceRows rows) const {
    SgdSide side{Matrix(rows.rows, setup_.rank), std::vector<SgdRow>(rows.rows)};
    for (std::int64_t row = 0; row < rows.rows; ++row) {
      side.rows[row] = header_of(rows[row]);
      std::copy_n(rows[row] + kHeader, setup_.rank, side.factors[row].begin());
    }
    return side;
  }

  void run_block(std::span<const SgdRun> runs, std::int32_t rival_class, std::uint64_t key,
                 const StepRule& rule) const {
    const Stride order(std::ssize(runs), key);
    SgdRun batch[kBatchRuns];
    Step steps[kBatchRuns * SgdRun::kMostEntries];
    for (std::int64_t first = 0; first < order.count; first += kBatchRuns) {
      const std::int64_t size = std::min(kBatchRuns, order.count - first);
      for (std::int64_t i = 0; i < size; ++i) {
        batch[i] = runs[order[first + i]];
        hwy::Prefetch(&schedule_.entries[batch[i].begin]);
      }
      Step* end = steps;
      for (const SgdRun run : std::span(batch, size)) end = list_steps(run, rival_class, key, end);
      HWY_DYNAMIC_DISPATCH(take_steps)({steps, end}, rule);
    }
  }

  Step* list_steps(SgdRun run, std::int32_t rival_class, std::uint64_t key, Step* out) const {
    for (std::int32_t i = 0; i < run.length; ++i) {
      const std::int64_t position = run.position(i, key);
      const SgdEntry entry = schedule_.entries[position];
      *out = {users_[run.user], items_[entry.item], nullptr, entry.value};
      if (setup_.loss == SgdLoss::kRanking) {
        const auto choices = ceil_div(items_.rows - rival_class, schedule_.classes);
        const auto rival = static_cast<std::int32_t>(
            rival_class + schedule_.classes * below(choices, quick_random(key, position)));
        const auto liked = likes_.view().indices_of(run.user);
        if (holds(liked.data(), std::ssize(liked), rival)) continue;
        out->rival = items_[rival];
      }
      ++out;
    }
    return out;
  }

  SgdSetup setup_;
  SgdSchedule schedule_;
  DeviceMatrix users_, items_;
  SparseRows likes_;
};

}  // namespace

std::unique_ptr<SgdSolver> make_sgd_solver(SparseRows entries, const SgdSetup& setup) {
  return std::make_unique<BlockSolver>(std::move(entries), setup);
}

}  // namespace topick::cpu
#endif
