#include "cpu/gibbs/sparse_draw.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gibbs/sparse_draw.cpp"
#include <hwy/foreach_target.h>  // Compiles this file once for each instruction set.

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "cpu/gibbs/draw_tools-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace topick::cpu::HWY_NAMESPACE {

// Tokens go through in batches, and are sorted by outcome instead of branching on it.
constexpr std::uint32_t kBatch = 32;
constexpr std::uint32_t kPrefetchDistance = 8;
constexpr std::size_t kBatchSums = 2048;
constexpr std::int32_t kChunk = TopicLists::kChunk;
using Entry = TopicLists::Entry;
using ListSums = ColumnSums<kChunk>;

class OwnerPass {
 public:
  OwnerPass(const SparsePhase& phase, SparseScratch& scratch)
      : phase_(phase),
        scratch_(scratch),
        tokens_(phase.layout.tokens(phase.side)),
        other_tokens_(phase.layout.tokens(opposite(phase.side))),
        drawn_(tokens_[phase.number]),
        terms_(phase.terms.data()),
        counts_(scratch.counter.counts()) {}

  void run(std::int32_t first, std::int32_t last) {
    const bool draws = phase_.other_lists != nullptr;
    if (draws) {
      const std::uint64_t base = static_cast<std::uint64_t>(phase_.number) << 34;
      first_token_ = drawn_.begin[first];
      units_ = uniforms(phase_.random, base + first_token_, base + drawn_.begin[last],
                        scratch_.uniforms);
      find_runs(std::span(drawn_.links).first(drawn_.begin[last]).subspan(first_token_));
    }
    for (std::int32_t owner = first; owner < last; ++owner) {
      count(owner);
      moves_ = 0;
      if (draws && drawn_.begin[owner] < drawn_.begin[owner + 1]) {
        draw(drawn_.begin[owner], drawn_.begin[owner + 1]);
      }
      write_list(owner);
    }
  }

 private:
  struct Scan {
    ListSums sums;
    const Entry* entries;
  };
  /// A token that leaves its topic, and where its number fell.
  struct Leaver {
    std::uint16_t token, scan;
    std::uint32_t own_place;
    float u;
  };

  std::span<const Topic> topics_of(std::size_t phase, std::int32_t owner) const {
    const PhaseTokens& tokens = tokens_[phase];
    return {tokens.topics.data() + tokens.begin[owner],
            tokens.topics.data() + tokens.begin[owner + 1]};
  }

  /// A run is a word's repeats in a document. Its list is looked up here, where many cache misses
  /// can be under way at once.
  void find_runs(std::span<const std::uint32_t> links) {
    std::uint32_t* const run_of = at_least(scratch_.run_of, links.size());
    TopicLists::Extent* const extents =
        at_least(scratch_.extents, links.size() + kPrefetchDistance);
    const TopicLists::Extent* const all_extents = phase_.other_lists->extents();
    std::uint32_t run = 0;
    for (std::size_t i = 0; i < links.size(); ++i) {
      run += links[i] != links[i - (i > 0)];
      run_of[i] = run;
      extents[run] = all_extents[links[i]];
    }
    std::fill_n(extents + std::min<std::size_t>(run + 1, links.size()), kPrefetchDistance,
                TopicLists::Extent{});
  }

  void count(std::int32_t owner) {
    TopicCounter& counter = scratch_.counter;
    for (std::size_t phase = opposite(phase_.side); phase < tokens_.size(); phase += 2) {
      const PhaseTokens& tokens = tokens_[phase];
      const std::uint32_t* const links = tokens.links.data() + tokens.begin[owner];
      const Topic* const topics = other_tokens_[phase].topics.data();
      counter.add(tokens.begin[owner + 1] - tokens.begin[owner],
                  [=](std::size_t i) { return std::pair(topics[links[i]], 1); });
    }
    for (std::size_t phase = phase_.side; phase < tokens_.size(); phase += 2) {
      if (phase == phase_.number) settled_ = counter.present().size();
      counter.add(topics_of(phase, owner));
    }
  }

  void draw(std::uint32_t first, std::uint32_t last) {
    const std::span<const Topic> present = scratch_.counter.present();
    float* const weights = scratch_.weights.data();
    float mass = 0;
    for (std::size_t i = 0; i < present.size(); ++i) {
      const Topic k = present[i];
      const float share = counts_[k] * terms_[k].scale;
      weights[k] = share + terms_[k].base_weight;
      scratch_.mass_before[k] = scratch_.present_before[i] = mass;
      mass += share * terms_[k].other_prior;
    }
    owner_mass_ = mass;

    // Counts must stay as they were until the owner's last draw.
    at_least(scratch_.moves, last - first);
    for (std::uint32_t token = first; token < last;)
      token += draw_batch(token, std::min(kBatch, last - token));
    for (const Topic k : present) weights[k] = terms_[k].base_weight;
  }

  /// Returns how many tokens it had room for.
  HWY_INLINE std::uint32_t draw_batch(std::uint32_t first, std::uint32_t most) {
    const TopicLists& lists = *phase_.other_lists;
    Topic* const topics = drawn_.topics.data() + first;
    const float* const units = units_ + (first - first_token_);
    const std::uint32_t* const run_of = &scratch_.run_of[first - first_token_];
    const std::uint32_t first_run = run_of[0];
    const TopicLists::Extent* const extents = &scratch_.extents[first_run];

    Scan scans[kBatch];
    const std::uint32_t runs = run_of[most - 1] - first_run + 1;
    std::uint32_t scanned = 0;
    float* room = scratch_.running_sums.data();
    for (const float* const end = room + kBatchSums; scanned < runs && room < end; ++scanned) {
      lists.prefetch(extents[scanned + kPrefetchDistance]);
      scan(lists.entries(extents[scanned]), extents[scanned].chunks, room, scans[scanned]);
      room += ListSums::room_for(extents[scanned].chunks);
    }
    for (Scan& each : std::span(scans, scanned)) each.sums.finish();
    const std::uint32_t size =
        scanned == runs ? most : std::find(run_of, run_of + most, first_run + scanned) - run_of;

    const float smoothing_mass =
        phase_.terms.back().smoothing_before + phase_.terms.back().smoothing;
    Leaver to_list[kBatch];
    Leaver to_prior[kBatch];
    std::uint32_t list_moves = 0;
    std::uint32_t prior_moves = 0;
    for (std::uint32_t i = 0; i < size; ++i) {
      const std::uint16_t run = run_of[i] - first_run;
      const Scan& shared = scans[run];
      const Topic own = topics[i];
      const TopicTerms& terms = terms_[own];
      const std::uint32_t place = place_of(own, shared.entries);
      const std::int32_t other_count = shared.entries[place].count;
      const float own_mass =
          own_weight(own) * (static_cast<float>(other_count - 1) + terms.other_prior);
      const float list_mass = shared.sums.total() - shared.sums.mass_at(place);
      const float prior_mass = owner_mass_without(own) + (smoothing_mass - terms.smoothing);
      const float leaving_mass = list_mass + prior_mass;
      const float u = units[i] * (leaving_mass + own_mass);
      if (HWY_UNLIKELY(other_count == TopicLists::kMaxCount ||
                       is_lost_in_rounding(leaving_mass + own_mass, shared.sums.total()))) {
        move(topics[i],
             draw_alone(lists.of(drawn_.links[first + i]), own, prior_mass, units[i], room));
        continue;
      }

      to_list[list_moves] = {static_cast<std::uint16_t>(i), run, place, u};
      to_prior[prior_moves].token = i;
      to_prior[prior_moves].u = u - list_mass;
      list_moves += u < list_mass;
      prior_moves += static_cast<int>(u >= list_mass) & static_cast<int>(u < leaving_mass);
    }

    for (const auto [i, s, place, u] : std::span(to_list, list_moves))
      move(topics[i], pick_from_list(scans[s], u, place));
    for (const auto [i, s, place, u] : std::span(to_prior, prior_moves))
      move(topics[i], pick_from_prior(u, topics[i]));
    return size;
  }

  HWY_INLINE void move(Topic& topic, Topic to) {
    scratch_.moves[moves_++] = {std::exchange(topic, to), to};
  }

  HWY_NOINLINE Topic draw_alone(std::span<const Entry> list, Topic own, float prior_mass,
                                float unit, float* room) {
    const float weight = std::exchange(scratch_.weights[own], 0);
    Scan alone;
    scan(list.data(), list.size() / kChunk, room, alone);
    alone.sums.finish();
    scratch_.weights[own] = weight;
    std::int64_t other_count = 0;
    for (const Entry entry : list) other_count += entry.topic == own ? entry.count : 0;
    const float own_mass =
        own_weight(own) * (static_cast<float>(other_count - 1) + terms_[own].other_prior);
    const float list_mass = alone.sums.total();
    const float u = unit * (list_mass + prior_mass + own_mass);
    if (u < list_mass) return pick_from_list(alone, u, place_of(own, list.data()));
    return u < list_mass + prior_mass ? pick_from_prior(u - list_mass, own) : own;
  }

  HWY_INLINE void scan(const Entry* entries, std::uint32_t chunks, float* room, Scan& out) const {
    out.entries = entries;
    out.sums.scan(
        chunks, room,
        [entries, weights = scratch_.weights.data()](std::size_t place, auto sums) HWY_ATTR {
          const ListSums::Floats floats;
          const hn::RebindToUnsigned<ListSums::Floats> words;
          // Plain loads are twice as fast as the gather instruction on AMD's cores.
          HWY_ALIGN float gathered[hn::MaxLanes(floats)];
          for (std::size_t j = 0; j < hn::Lanes(floats); ++j)
            gathered[j] = weights[entries[place + j].topic];
          const auto counts = hn::ShiftRight<16>(hn::Load(words, as_words(entries + place)));
          return hn::MulAdd(
              hn::Load(floats, gathered),
              hn::ConvertTo(floats, hn::BitCast(hn::RebindToSigned<ListSums::Floats>(), counts)),
              sums);
        });
  }

  static const std::uint32_t* as_words(const Entry* entries) {
    return reinterpret_cast<const std::uint32_t*>(entries);
  }

  /// The topic must be in the list. Heavy topics come early, so the search is short.
  HWY_INLINE static std::uint32_t place_of(Topic topic, const Entry* entries) {
    const hn::CappedTag<std::uint32_t, 2 * kChunk> words;
    for (std::uint32_t place = 0;; place += hn::Lanes(words)) {
      const auto found =
          hn::Eq(hn::And(hn::LoadU(words, as_words(entries + place)), hn::Set(words, 0xFFFF)),
                 hn::Set(words, topic));
      if (!hn::AllFalse(words, found)) return place + hn::FindFirstTrue(words, found);
    }
  }

  HWY_INLINE float own_weight(Topic own) const {
    return (static_cast<float>(counts_[own] - 1) + terms_[own].owner_prior) *
           terms_[own].scale_less_one;
  }
  HWY_INLINE float owner_share(Topic k) const {
    return counts_[k] * terms_[k].scale * terms_[k].other_prior;
  }
  HWY_INLINE float owner_mass_without(Topic own) const { return owner_mass_ - owner_share(own); }

  HWY_INLINE static Topic pick_from_list(const Scan& scan, float u, std::size_t own_place) {
    const Entry entry = scan.entries[scan.sums.find(u, own_place)];
    return entry.count != 0 ? entry.topic : scan.entries[own_place].topic;
  }

  /// Both sums include the token's own topic, so the number steps over that.
  HWY_INLINE Topic pick_from_prior(float u, Topic own) const {
    if (u < owner_mass_without(own)) {
      u += u >= scratch_.mass_before[own] ? owner_share(own) : 0;
      const std::span<const Topic> present = scratch_.counter.present();
      return present[search(present.size(), u, [&](auto i) { return scratch_.present_before[i]; })];
    }
    u -= owner_mass_without(own);
    u += u >= terms_[own].smoothing_before ? terms_[own].smoothing : 0;
    return search(phase_.terms.size(), u, [&](auto k) { return terms_[k].smoothing_before; });
  }

  /// Topics go in the order in which `count` would now find them, whatever moves led here, so
  /// that a resumed chain reads the same lists.
  void write_list(std::int32_t owner) {
    const std::span<const Topic> present = scratch_.counter.present();
    std::int32_t* const counts = scratch_.counter.release();
    std::int64_t* const gained = scratch_.gained.data();
    for (const auto& [from, to] : std::span(scratch_.moves.data(), moves_)) {
      --counts[from];
      ++counts[to];
      --gained[from];
      ++gained[to];
    }

    Entry* const staged = scratch_.list.data();
    std::uint32_t size = 0;
    const auto append = [&](std::span<const Topic> topics) {
      for (const Topic k : topics) {
        std::int32_t count = std::exchange(counts[k], 0);
        for (; HWY_UNLIKELY(count > TopicLists::kMaxCount); count -= TopicLists::kMaxCount) {
          staged[size++] = {k, TopicLists::kMaxCount};
        }
        staged[size] = {k, static_cast<std::uint16_t>(count)};
        size += count != 0;
      }
    };
    append(moves_ == 0 ? present : present.first(settled_));
    for (std::size_t phase = phase_.number; moves_ > 0 && phase < tokens_.size(); phase += 2) {
      append(topics_of(phase, owner));
    }
    std::fill_n(staged + size, kChunk, Entry{});
    TopicLists::Extent& extent = phase_.lists.extent(owner);
    extent.chunks = (size + kChunk - 1) / kChunk;
    std::copy_n(staged, extent.chunks * kChunk, phase_.lists.entries(extent));
  }

  const SparsePhase& phase_;
  SparseScratch& scratch_;
  std::span<PhaseTokens> tokens_, other_tokens_;
  PhaseTokens& drawn_;
  const TopicTerms* terms_;
  const std::int32_t* counts_;
  const float* units_ = nullptr;
  std::uint32_t first_token_ = 0, moves_ = 0;
  std::size_t settled_ = 0;  ///< topics that were counted before the phase's tokens
  float owner_mass_ = 0;
};

void run_pass(const SparsePhase& phase, std::int32_t first, std::int32_t last,
              SparseScratch& scratch) {
  OwnerPass(phase, scratch).run(first, last);
}

}  // namespace topick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace topick::cpu {

HWY_EXPORT(run_pass);

void draw_and_recount(const SparsePhase& phase, std::int32_t first, std::int32_t last,
                      SparseScratch& scratch) {
  HWY_DYNAMIC_DISPATCH(run_pass)(phase, first, last, scratch);
}

SparseScratch::SparseScratch(std::int32_t topics, std::int64_t longest_list)
    : counter(topics),
      gained(topics),
      weights(topics),
      mass_before(topics),
      present_before(topics),
      running_sums(HWY_NAMESPACE::kBatchSums + 2 * (longest_list + TopicLists::kChunk)),
      list(longest_list + TopicLists::kChunk) {}

}  // namespace topick::cpu
#endif
