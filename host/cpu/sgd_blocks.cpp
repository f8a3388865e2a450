#include "cpu/sgd_blocks.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "core/pages.hpp"

namespace topick::cpu {
namespace {

constexpr std::int64_t kWindow = 32;
constexpr std::int64_t kWays = 4;

}  // namespace

SgdBlocks::SgdBlocks(SparseView matrix, std::uint64_t seed, std::int32_t bands,
                     std::int32_t classes)
    : bands_(bands),
      classes_(classes),
      class_bits_(std::countr_zero(static_cast<std::uint32_t>(classes))),
      class_slots_(ceil_div(matrix.columns, classes)),
      steps_(large_vector<SgdStep>(matrix.entries())),
      offsets_(std::int64_t{bands} * classes + 1) {
  parallel_for(bands,
               [&](std::int32_t band) { fill_band(matrix, {seed, Stream::kSgdRuns}, band); });
}

void SgdBlocks::fill_band(SparseView matrix, Random random, std::int32_t band) {
  const auto first_user_of = [&](std::int64_t number) -> std::int32_t {
    const std::int64_t entry = ceil_div(number * matrix.entries(), bands_);
    return std::ranges::lower_bound(matrix.offsets, entry) - matrix.offsets.begin();
  };
  const std::int32_t first = first_user_of(band), last = first_user_of(band + 1);
  std::vector<std::int64_t> ends(classes_ + 1);
  ends[0] = matrix.offsets[first];
  for (std::int64_t at = matrix.offsets[first]; at < matrix.offsets[last]; ++at)
    ++ends[class_of(matrix.indices[at]) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::copy(ends.begin() + 1, ends.end(), &offsets_[band * classes_ + 1]);

  std::vector<std::int64_t> starts;
  for (std::int32_t user = first; user < last; ++user) {
    starts = ends;
    const std::uint64_t key = key_of(random(user));
    for (std::int64_t at = matrix.offsets[user]; at < matrix.offsets[user + 1]; ++at) {
      const std::int32_t item = matrix.indices[at], kind = class_of(item);
      const std::int64_t place = ends[kind]++;
      steps_[place] = {user, slot_of(item), {matrix.values[at]}};
      std::swap(steps_[place],
                steps_[place - below(place + 1 - starts[kind], quick_random(key, at))]);
    }
  }
}

SgdOrder::SgdOrder(std::span<const SgdStep> block, std::uint64_t key)
    : block_(block),
      key_(key),
      shift_(below(kWindow, quick_random(key, 2))),
      windows_(ceil_div(std::ssize(block) + shift_, kWindow), key) {}

std::span<const SgdStep> SgdOrder::window(std::int64_t turn) const {
  if (turn >= windows_.count) return {};
  const std::int64_t first = windows_[turn] * kWindow - shift_;
  return {block_.data() + std::max<std::int64_t>(first, 0),
          block_.data() + std::min(first + kWindow, std::ssize(block_))};
}

/// Steps of one user would each wait for the last, so several windows take turns.
std::span<SgdStep> SgdOrder::next(std::span<SgdStep, kBatchSteps> room) {
  std::array<std::span<const SgdStep>, kBatchSteps / kWindow> batch;
  for (std::span<const SgdStep>& steps : batch) {
    steps = window(turn_++);
    for (std::size_t i = 0; i < steps.size(); i += 64 / sizeof(SgdStep)) hwy::Prefetch(&steps[i]);
  }
  SgdStep* out = room.data();
  for (std::int64_t first = 0; first < std::ssize(batch); first += kWays) {
    const std::size_t flips = below(kWindow, quick_random(~key_, turn_ + first));
    for (std::size_t i = 0; i < kWindow; ++i) {
      for (const std::span<const SgdStep> steps : std::span(batch).subspan(first, kWays)) {
        if ((i ^ flips) < steps.size()) *out++ = steps[i ^ flips];
      }
    }
  }
  return {room.data(), out};
}

}  // namespace topick::cpu
