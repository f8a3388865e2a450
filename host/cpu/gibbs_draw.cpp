#include "cpu/gibbs_draw.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gibbs_draw.cpp"
#include <hwy/foreach_target.h>  // Compiles this file once for each instruction set.

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace topick::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Tokens go through in batches, and are sorted by outcome instead of branching on it.
constexpr std::uint32_t kBatch = 64;
constexpr std::size_t kBatchSums = 4096;
constexpr std::uint32_t kPrefetchDistance = 8;
constexpr std::int32_t kChunk = TopicLists::kChunk;

/// The last index below `size` whose `start` is at most `u`, or 0.
template <class Start>
HWY_INLINE std::uint32_t search(std::uint32_t size, float u, Start start) {
  std::uint32_t index = 0;
  for (; size > 1; size -= size / 2) index += start(index + size / 2) <= u ? size / 2 : 0;
  return index;
}

class OwnerPass {
 public:
  OwnerPass(const Phase& phase, DrawScratch& scratch)
      : phase_(phase),
        scratch_(scratch),
        terms_(phase.terms.data()),
        counts_(scratch.counts.data()) {}

  void run(std::int32_t first, std::int32_t last) {
    const std::vector<std::uint32_t>& begin = phase_.tokens[phase_.number].begin;
    const bool draws = phase_.other_lists != nullptr;
    if (draws) make_random(begin[first], begin[last]);
    for (std::int32_t owner = first; owner < last; ++owner) {
      count(owner);
      if (draws && begin[owner] < begin[owner + 1]) draw(begin[owner], begin[owner + 1]);
      write_list(owner);
    }
  }

 private:
  /// A token that leaves its topic, and where its number fell.
  struct Move {
    std::uint32_t token;
    float u;
    TopicLists::Extent list;
    const float* sums;
  };

  void make_random(std::uint32_t first, std::uint32_t last) {
    const std::uint32_t counters = ceil_div(last, 4) - first / 4;
    scratch_.random.resize(std::size_t{4} * counters);
    std::uint32_t* HWY_RESTRICT out = scratch_.random.data();
    const Random random = phase_.random;
    const std::uint64_t base = static_cast<std::uint64_t>(phase_.number) << 32 | first / 4;
    for (std::size_t i = 0; i < counters; ++i) {
      const RandomWords words = random(base + i);
      for (std::size_t j = 0; j < 4; ++j) out[4 * i + j] = words.word[j];
    }
    first_random_ = first / 4 * 4;
  }

  /// Lists topics in order of first appearance, which needs no branch and no scan over topics.
  void count(std::int32_t owner) {
    Topic* const present = scratch_.present.data();
    std::uint32_t size = 0;
    for (const PhaseTokens& tokens : phase_.tokens) {
      const Topic* const end = tokens.topics.data() + tokens.begin[owner + 1];
      for (const Topic* topic = tokens.topics.data() + tokens.begin[owner]; topic < end; ++topic) {
        const Topic k = *topic;
        present[size] = k;
        size += counts_[k]++ == 0;
      }
    }
    present_ = size;
  }

  void draw(std::uint32_t first, std::uint32_t last) {
    const std::uint32_t weighted = present_;
    float mass = 0;
    for (std::uint32_t i = 0; i < weighted; ++i) {
      const Topic k = scratch_.present[i];
      const float share = counts_[k] * terms_[k].scale;
      scratch_.weights[k] = share + terms_[k].base_weight;
      scratch_.mass_before[k] = scratch_.present_before[i] = mass;
      mass += share * terms_[k].other_prior;
    }
    owner_mass_ = mass;

    // Counts must stay as they were until the owner's last draw.
    scratch_.moves.resize(std::max<std::size_t>(scratch_.moves.size(), last - first));
    moves_ = 0;
    for (std::uint32_t token = first; token < last;) token = draw_batch(token, last);
    apply_moves();
    for (std::uint32_t i = 0; i < weighted; ++i) {
      scratch_.weights[scratch_.present[i]] = terms_[scratch_.present[i]].base_weight;
    }
  }

  HWY_INLINE std::uint32_t draw_batch(std::uint32_t token, std::uint32_t last) {
    const PhaseTokens& tokens = phase_.tokens[phase_.number];
    const TopicLists& lists = *phase_.other_lists;
    const TopicLists::Extent* const extents = lists.extents();
    const std::uint32_t* const links = tokens.links.data();
    const std::size_t last_link = tokens.links.size() - 1;
    const float smoothing_mass =
        phase_.terms.back().smoothing_before + phase_.terms.back().smoothing;

    Move to_list[kBatch];
    Move to_prior[kBatch];
    std::uint32_t list_moves = 0;
    std::uint32_t prior_moves = 0;
    float* sums = scratch_.running_sums.data();
    const float* const sums_end = sums + kBatchSums;
    for (last = std::min(last, token + kBatch); token < last && sums < sums_end; ++token) {
      hwy::Prefetch(extents +
                    links[std::min<std::size_t>(token + 2 * kPrefetchDistance, last_link)]);
      const std::uint32_t* const soon = lists.entries(
          extents[links[std::min<std::size_t>(token + kPrefetchDistance, last_link)]]);
      hwy::Prefetch(soon);
      hwy::Prefetch(soon + kChunk);

      const Topic own = tokens.topics[token];
      const TopicLists::Extent list = extents[links[token]];
      const auto [list_mass, other_count] = scan(lists.entries(list), list.chunks, own, sums);
      const TopicTerms& terms = terms_[own];
      const auto count = static_cast<float>(counts_[own]);
      const float own_mass = (count - 1 + terms.owner_prior) * terms.scale_less_one *
                             (other_count - 1 + terms.other_prior);
      const float prior_mass = owner_mass_without(own) + (smoothing_mass - terms.smoothing);
      const float leaving_mass = list_mass + prior_mass;
      const float u =
          unit_float(scratch_.random[token - first_random_]) * (leaving_mass + own_mass);

      to_list[list_moves] = {token, u, list, sums};
      to_prior[prior_moves].token = token;
      to_prior[prior_moves].u = u - list_mass;
      list_moves += u < list_mass;
      prior_moves += static_cast<int>(u >= list_mass) & static_cast<int>(u < leaving_mass);
      sums += std::size_t{list.chunks} * kChunk;
    }
    for (const Move& move : std::span(to_list, list_moves)) record(move, pick_from_list(move));
    for (const Move& move : std::span(to_prior, prior_moves)) record(move, pick_from_prior(move));
    return token;
  }

  /// Writes running sums down each of a chunk's eight columns. Returns the mass of the list's
  /// other topics, and its count of `own`.
  HWY_INLINE std::pair<float, float> scan(const std::uint32_t* entries, std::uint32_t chunks,
                                          Topic own, float* sums) const {
    const hn::CappedTag<float, kChunk> floats;
    const hn::RebindToUnsigned<decltype(floats)> words;
    const hn::RebindToSigned<decltype(floats)> ints;
    auto all_mass = hn::Zero(floats);
    auto own_count = hn::Zero(floats);
    for (std::size_t column = 0; column < kChunk; column += hn::Lanes(floats)) {
      auto mass = hn::Zero(floats);
      std::size_t i = column;
      do {
        const auto entry = hn::Load(words, entries + i);
        const auto topic =
            hn::BitCast(ints, hn::And(entry, hn::Set(words, TopicLists::kTopicMask)));
        const auto count =
            hn::ConvertTo(floats, hn::BitCast(ints, hn::ShiftRight<TopicLists::kTopicBits>(entry)));
        const auto is_own = hn::RebindMask(floats, hn::Eq(topic, hn::Set(ints, own)));
        own_count = hn::Add(own_count, hn::IfThenElseZero(is_own, count));
        mass = hn::MulAdd(hn::GatherIndex(floats, scratch_.weights.data(), topic),
                          hn::IfThenZeroElse(is_own, count), mass);
        hn::StoreU(mass, floats, sums + i);
      } while ((i += kChunk) < std::size_t{chunks} * kChunk);
      all_mass = column == 0 ? mass : hn::Add(all_mass, mass);
    }
    return {hn::GetLane(hn::SumOfLanes(floats, all_mass)),
            hn::GetLane(hn::SumOfLanes(floats, own_count))};
  }

  HWY_INLINE float owner_share(Topic k) const {
    return counts_[k] * terms_[k].scale * terms_[k].other_prior;
  }
  HWY_INLINE float owner_mass_without(Topic own) const { return owner_mass_ - owner_share(own); }

  /// Picks a column by its total, then an entry within it.
  HWY_INLINE Topic pick_from_list(const Move& move) const {
    const float* const totals = move.sums + std::size_t{move.list.chunks - 1} * kChunk;
    float before[kChunk] = {0};
    std::size_t column = 0;
    for (std::int32_t i = 1; i < kChunk; ++i) {
      before[i] = before[i - 1] + totals[i - 1];
      column += before[i] <= move.u;
    }
    const float u = move.u - before[column];
    std::size_t place = column;
    for (const float* sum = move.sums + column; sum < totals; sum += kChunk) {
      place += std::size_t{*sum <= u} * kChunk;
    }
    const std::uint32_t entry = phase_.other_lists->entries(move.list)[place];
    return entry != 0 ? entry & TopicLists::kTopicMask
                      : own_topic(move);  // Rounding can hit padding.
  }

  /// Both sums include the token's own topic, so the number steps over that.
  HWY_INLINE Topic pick_from_prior(const Move& move) const {
    const Topic own = own_topic(move);
    float u = move.u;
    if (u < owner_mass_without(own)) {
      u += u >= scratch_.mass_before[own] ? owner_share(own) : 0;
      return scratch_
          .present[search(present_, u, [&](auto i) { return scratch_.present_before[i]; })];
    }
    u -= owner_mass_without(own);
    u += u >= terms_[own].smoothing_before ? terms_[own].smoothing : 0;
    return search(phase_.terms.size(), u, [&](auto k) { return terms_[k].smoothing_before; });
  }

  HWY_INLINE Topic own_topic(const Move& move) const {
    return phase_.tokens[phase_.number].topics[move.token];
  }

  HWY_INLINE void record(const Move& move, Topic topic) {
    scratch_.moves[moves_++] = {
        std::exchange(phase_.tokens[phase_.number].topics[move.token], topic), topic};
  }

  /// Arrivals go first, so that no topic empties, fills again and is listed twice.
  void apply_moves() {
    const std::span moves(scratch_.moves.data(), moves_);
    Topic* const present = scratch_.present.data();
    std::uint32_t size = present_;
    for (const auto& [from, to] : moves) {
      present[size] = to;
      size += counts_[to]++ == 0;
      ++scratch_.gained[to];
    }
    for (const auto& [from, to] : moves) {
      --counts_[from];
      --scratch_.gained[from];
    }
    present_ = size;
  }

  void write_list(std::int32_t owner) {
    TopicLists::Extent& extent = phase_.lists->extent(owner);
    std::uint32_t* const staged = scratch_.list.data();
    std::uint32_t size = 0;
    for (const Topic k : std::span(scratch_.present.data(), present_)) {
      std::int32_t count = std::exchange(counts_[k], 0);
      for (; HWY_UNLIKELY(count > TopicLists::kMaxCount); count -= TopicLists::kMaxCount) {
        staged[size++] = ~TopicLists::kTopicMask | k;
      }
      staged[size] = static_cast<std::uint32_t>(count) << TopicLists::kTopicBits | k;
      size += count != 0;
    }
    std::fill_n(staged + size, kChunk, 0);
    extent.chunks = (size + kChunk - 1) / kChunk;
    std::copy_n(staged, extent.chunks * kChunk, phase_.lists->entries(extent));
  }

  const Phase& phase_;
  DrawScratch& scratch_;
  const TopicTerms* terms_;
  std::int32_t* counts_;
  std::uint32_t first_random_ = 0, present_ = 0, moves_ = 0;
  float owner_mass_ = 0;
};

void run_pass(const Phase& phase, std::int32_t first, std::int32_t last, DrawScratch& scratch) {
  OwnerPass(phase, scratch).run(first, last);
}

}  // namespace topick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace topick::cpu {

HWY_EXPORT(run_pass);

void draw_and_recount(const Phase& phase, std::int32_t first, std::int32_t last,
                      DrawScratch& scratch) {
  HWY_DYNAMIC_DISPATCH(run_pass)(phase, first, last, scratch);
}

DrawScratch::DrawScratch(std::int32_t topics, std::int64_t longest_list)
    : counts(topics),
      gained(topics),
      weights(topics),
      mass_before(topics),
      present(topics + 1),
      present_before(topics),
      running_sums(HWY_NAMESPACE::kBatchSums + longest_list),
      list(longest_list + TopicLists::kChunk) {}

}  // namespace topick::cpu
#endif
