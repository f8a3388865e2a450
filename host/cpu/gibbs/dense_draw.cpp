#include "cpu/gibbs/dense_draw.hpp"

#include <algorithm>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gibbs/dense_draw.cpp"
#include <hwy/foreach_target.h>  // Compiles this file once for each instruction set.

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "cpu/gibbs/draw_tools-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace topick::cpu::HWY_NAMESPACE {

// Documents go through in groups and tokens in batches, so that each loop is long and has no
// branch on the data, however short the documents are.
constexpr std::int32_t kGroupDocuments = 16;
constexpr std::int64_t kGroupTokens = 2048;
constexpr std::size_t kBatch = 32;
constexpr std::size_t kPrefetchDistance = 8;
constexpr std::int32_t kRepeatsAtOnce = 8;

using RowSums = ColumnSums<kDenseLanes>;

class DocumentGroup {
 public:
  DocumentGroup(const DensePhase& phase, DenseScratch& scratch)
      : phase_(phase), scratch_(scratch), stride_(phase.stride) {}

  void draw(std::int32_t first, std::int32_t last) {
    for (std::int32_t document = first; document < last; ++document) {
      weigh(document, &scratch_.weights[weights_of(document - first)]);
    }
    const std::int64_t earlier_draws =
        ceil_div(phase_.first_token[first] - phase_.round, phase_.rounds);
    const std::int64_t first_drawn = earlier_draws * phase_.rounds + phase_.round;
    const std::size_t draws = find_runs(first, last, first_drawn - phase_.first_token[first]);
    const std::uint64_t element = static_cast<std::uint64_t>(phase_.round) << 48 | earlier_draws;
    const float* const units = uniforms(phase_.random, element, element + draws, scratch_.uniforms);
    for (std::size_t i = 0; i < draws; i += kBatch) {
      draw_batch(phase_.assigned + first_drawn + i * phase_.rounds, &scratch_.run_of[i], units + i,
                 std::min(kBatch, draws - i));
    }
  }

 private:
  using Run = DenseScratch::Run;
  static constexpr RowSums::Floats floats{};
  static constexpr hn::RebindToSigned<RowSums::Floats> ints{};

  std::uint32_t weights_of(std::int32_t place) const { return 2 * stride_ * place; }

  /// Writes a row of (n_dk + alpha_k) / (n_k + V beta), then the same with one token less.
  void weigh(std::int32_t document, float* weights) {
    std::int32_t* const counts = scratch_.counts.get();
    const Topic* const end = phase_.assigned + phase_.first_token[document + 1];
    for (const Topic* topic = phase_.assigned + phase_.first_token[document]; topic < end; ++topic)
      ++counts[*topic];

    for (std::size_t k = 0; k < stride_; k += hn::Lanes(floats)) {
      const auto count = hn::ConvertTo(floats, hn::Load(ints, counts + k));
      const auto alpha = hn::LoadU(floats, phase_.alpha + k);
      const auto one_less = hn::Add(hn::Sub(count, hn::Set(floats, 1)), alpha);
      hn::Store(hn::Mul(hn::Add(count, alpha), hn::LoadU(floats, phase_.scale + k)), floats,
                weights + k);
      hn::Store(hn::Mul(one_less, hn::LoadU(floats, phase_.scale_less_one + k)), floats,
                weights + stride_ + k);
      hn::Store(hn::Zero(ints), ints, counts + k);
    }
  }

  /// Lists the entries that have a token to draw, the first of which comes after `skipped` others.
  /// Returns the number of draws.
  std::size_t find_runs(std::int32_t first, std::int32_t last, std::uint64_t skipped) {
    const SparseView bags = phase_.bags;
    Run* const runs =
        at_least(scratch_.runs, bags.offsets[last] - bags.offsets[first] + kPrefetchDistance + 1);
    std::uint32_t* const run_of = at_least(
        scratch_.run_of, phase_.first_token[last] - phase_.first_token[first] + kRepeatsAtOnce);
    // Divides by the rounds, exactly for any group's tokens.
    const std::uint64_t reciprocal = ceil_div(std::int64_t{1} << 34, phase_.rounds);
    std::uint64_t tokens = phase_.rounds - 1 - skipped;
    std::size_t draws = 0;
    std::uint32_t run = 0;
    for (std::int32_t document = first; document < last; ++document) {
      const std::uint32_t weights = weights_of(document - first);
      for (std::int64_t entry = bags.offsets[document], end = bags.offsets[document + 1];
           entry < end; ++entry) {
        tokens += static_cast<std::int64_t>(bags.values[entry]);
        const std::size_t repeats = (tokens * reciprocal >> 34) - draws;
        runs[run] = {bags.indices[entry], weights};
        std::fill_n(run_of + draws, kRepeatsAtOnce, run);
        if (HWY_UNLIKELY(repeats > kRepeatsAtOnce)) std::fill_n(run_of + draws, repeats, run);
        draws += repeats;
        run += repeats > 0;
      }
    }
    return draws;
  }

  HWY_INLINE void draw_batch(Topic* assigned, const std::uint32_t* run_of, const float* units,
                             std::size_t size) {
    const std::size_t step = phase_.rounds;
    const std::size_t stride = stride_;
    const float beta = phase_.beta;
    const std::int32_t* const table = phase_.word_counts;
    float* const all_weights = scratch_.weights.get();
    const std::uint32_t first_run = run_of[0];
    const Run* const runs = &scratch_.runs[first_run];

    RowSums all_scans[kBatch];
    const std::span scans(all_scans, run_of[size - 1] - first_run + 1);
    float* room = scratch_.sums.get();
    for (std::size_t run = 0; run < scans.size(); ++run, room += stride + kDenseLanes) {
      scan(table + runs[run].word * stride, table + runs[run + kPrefetchDistance].word * stride,
           all_weights + runs[run].weights, beta, room, scans[run]);
    }
    for (RowSums& sums : scans) sums.finish();

    // Tokens that leave their topic are listed instead of branched on.
    struct Leaver {
      std::uint16_t token, run;
      float u;
    } leavers[kBatch];
    std::size_t leaving = 0;
    for (std::size_t i = 0, token = 0; i < size; ++i, token += step) {
      const std::uint16_t run = run_of[i] - first_run;
      const Topic own = assigned[token];
      const std::int32_t* const counts = table + runs[run].word * stride;
      float* const weights = all_weights + runs[run].weights;
      const float own_mass = weights[stride + own] * (static_cast<float>(counts[own] - 1) + beta);
      const float leaving_mass = scans[run].total() - scans[run].mass_at(own);
      const float u = units[i] * (leaving_mass + own_mass);
      if (HWY_UNLIKELY(is_lost_in_rounding(leaving_mass + own_mass, scans[run].total()))) {
        move(runs[run].word, assigned[token],
             draw_alone(counts, weights, own, own_mass, units[i], room));
        continue;
      }
      leavers[leaving] = {static_cast<std::uint16_t>(token), run, u};
      leaving += u < leaving_mass;
    }

    for (const auto [token, run, u] : std::span(leavers, leaving)) {
      move(runs[run].word, assigned[token], scans[run].find(u, assigned[token]));
    }
  }

  HWY_INLINE void scan(const std::int32_t* counts, const std::int32_t* soon, const float* weights,
                       float beta, float* room, RowSums& sums) const {
    sums.scan(stride_ / kDenseLanes, room, [=](std::size_t k, auto above) HWY_ATTR {
      hwy::Prefetch(soon + k);
      const auto word =
          hn::Add(hn::ConvertTo(floats, hn::Load(ints, counts + k)), hn::Set(floats, beta));
      return hn::MulAdd(word, hn::Load(floats, weights + k), above);
    });
  }

  HWY_NOINLINE std::size_t draw_alone(const std::int32_t* counts, float* weights, Topic own,
                                      float own_mass, float unit, float* room) {
    const float weight = std::exchange(weights[own], 0);
    RowSums sums;
    scan(counts, counts, weights, phase_.beta, room, sums);
    sums.finish();
    weights[own] = weight;
    const float u = unit * (sums.total() + own_mass);
    return u < sums.total() ? sums.find(u, own) : own;
  }

  HWY_INLINE void move(std::int32_t word, Topic& topic, std::size_t to) {
    if (HWY_UNLIKELY(to >= phase_.topics)) return;  // Rounding can hit padding.
    scratch_.add({word, std::exchange(topic, to), static_cast<Topic>(to)});
  }

  const DensePhase& phase_;
  DenseScratch& scratch_;
  std::size_t stride_;
};

void draw_groups(const DensePhase& phase, std::int32_t first, std::int32_t last,
                 DenseScratch& scratch) {
  while (first < last) {
    std::int32_t end = first + 1;
    while (end < last && end - first < kGroupDocuments &&
           phase.first_token[end] - phase.first_token[first] < kGroupTokens) {
      ++end;
    }
    DocumentGroup(phase, scratch).draw(first, end);
    first = end;
  }
}

}  // namespace topick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace topick::cpu {

HWY_EXPORT(draw_groups);

void draw_dense(const DensePhase& phase, std::int32_t first, std::int32_t last,
                DenseScratch& scratch) {
  HWY_DYNAMIC_DISPATCH(draw_groups)(phase, first, last, scratch);
}

DenseScratch::DenseScratch(std::int32_t stride)
    : counts(aligned_array<std::int32_t>(stride)),
      weights(aligned_array<float>(std::size_t{2} * HWY_NAMESPACE::kGroupDocuments * stride)),
      sums(aligned_array<float>((HWY_NAMESPACE::kBatch + 1) * (stride + kDenseLanes))) {
  std::fill_n(counts.get(), stride, 0);
}

}  // namespace topick::cpu
#endif
