// An epoch is a series of rounds. In each, every band of users takes a class of items that no other
// band has, so threads never meet on a row and their number changes nothing.
#include "cpu/sgd_solver.hpp"

#include <array>
#include <atomic>
#include <bit>
#include <functional>
#include <numeric>

#include "core/pages.hpp"
#include "cpu/sgd_steps.hpp"

namespace topick::cpu {
namespace {

constexpr std::int64_t kRunRows = 2048;

/// More bands feed more threads, but make blocks and runs shorter.
SgdBlocks blocks_for(SparseView entries, const SgdSetup& setup) {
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

/// Row r of an SgdSide is at `place(r)` here.
class Side {
 public:
  Side(std::int64_t places, std::int32_t rank) : factors_(zeros(places, rank)), rows_(places) {}

  SgdRows view() { return {factors_, rows_.data()}; }

  template <class Place>
  void pack(const SgdSide& side, Place place) {
    parallel_runs(side.factors.rows, kRunRows, [&](std::int32_t first, std::int32_t last) {
      for (std::int32_t row = first; row < last; ++row) {
        rows_[place(row)] = side.rows[row];
        float* const padding = std::ranges::copy(side.factors[row], factors_[place(row)]).out;
        std::fill(padding, factors_[place(row) + 1], 0.0F);  // Divergence may have left NaNs.
      }
    });
  }

  template <class Place>
  SgdSide unpack(std::int32_t count, Place place) const {
    SgdSide side{large_matrix(count, factors_.columns), std::vector<SgdRow>(count)};
    parallel_runs(count, kRunRows, [&](std::int32_t first, std::int32_t last) {
      for (std::int32_t row = first; row < last; ++row) {
        side.rows[row] = rows_[place(row)];
        std::copy_n(factors_[place(row)], factors_.columns, side.factors[row].begin());
      }
    });
    return side;
  }

 private:
  DeviceMatrix factors_;
  std::vector<SgdRow> rows_;
};

class BlockSolver final : public SgdSolver {
 public:
  BlockSolver(SparseRows entries, const SgdSetup& setup)
      : setup_(setup),
        user_count_(entries.rows()),
        item_count_(entries.columns),
        blocks_(blocks_for(entries, setup)),
        users_(user_count_, setup.rank),
        items_(blocks_.slots(), setup.rank),
        likes_(setup.loss == SgdLoss::kRanking ? std::move(entries) : SparseRows{}) {}

  void start_from(const SgdState& state) override {
    users_.pack(state.users, std::identity());
    items_.pack(state.items, std::bind_front(&SgdBlocks::slot_of, &blocks_));
  }

  void run(const SgdEpoch& epoch) override {
    const Random random{setup_.seed, Stream::kSgdEpoch, epoch.number};
    const std::int32_t bands = blocks_.bands(), classes = blocks_.classes();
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
      run_block(blocks_.block(band, own), rival, key_of(random(1 + classes + task)), epoch);
      for (Turn* turn : std::span(turns).first(rival == own ? 2 : 3)) turn->pass();
    });
  }

  std::vector<float> probe() override {
    std::vector<float> scores(setup_.probes.size());
    parallel_runs(std::ssize(scores), 4096, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t i = first; i < last; ++i) {
        const SgdPair pair = setup_.probes[i];
        scores[i] = score(users_.view(), pair.user, items_.view(), blocks_.slot_of(pair.item));
      }
    });
    return scores;
  }

  SgdState state() override {
    return {users_.unpack(user_count_, std::identity()),
            items_.unpack(item_count_, std::bind_front(&SgdBlocks::slot_of, &blocks_))};
  }

 private:
  void run_block(std::span<const SgdStep> block, std::int32_t rival_class, std::uint64_t key,
                 const SgdEpoch& epoch) {
    SgdOrder order(block, key);
    std::array<SgdStep, SgdOrder::kBatchSteps> room;
    for (std::size_t done = 0; !order.is_done();) {
      std::span<SgdStep> steps = order.next(room);
      done += steps.size();
      if (setup_.loss == SgdLoss::kRanking) steps = with_rivals(steps, rival_class, ~key - done);
      take_steps(steps, setup_, epoch, users_.view(), items_.view());
    }
  }

  /// Drops the steps that draw one of their user's likes.
  std::span<SgdStep> with_rivals(std::span<SgdStep> steps, std::int32_t kind,
                                 std::uint64_t key) const {
    const std::int64_t choices = ceil_div(item_count_ - kind, blocks_.classes());
    std::size_t kept = 0;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const std::int32_t rival = kind + blocks_.classes() * below(choices, quick_random(key, i));
      const std::span<const std::int32_t> liked = likes_.view().indices_of(steps[i].user);
      steps[kept] = {steps[i].user, steps[i].item, {.rival = blocks_.slot_of(rival)}};
      kept += holds(liked.data(), std::ssize(liked), rival) ? 0 : 1;
    }
    return steps.first(kept);
  }

  SgdSetup setup_;
  std::int32_t user_count_, item_count_;
  SgdBlocks blocks_;
  Side users_, items_;
  SparseRows likes_;
};

}  // namespace

std::unique_ptr<SgdSolver> make_sgd_solver(SparseRows entries, const SgdSetup& setup) {
  return std::make_unique<BlockSolver>(std::move(entries), setup);
}

}  // namespace topick::cpu
