#pragma once

#include <algorithm>
#include <cstdint>

namespace topick {

/// What random numbers are for. Two uses never share a counter. Add new ones at the end, or
/// seeds would change their meaning.
enum class Stream : std::uint32_t {
  kStartTopics,
  kGibbs,
  kInference,
  kStartFactors,
  kSgdRuns,
  kSgdEpoch,
  kSgdValidation,
  kSgdProbes,
  kClusters,
  kRehearsal,
  kBlend,
  kEvaluation,
};

struct RandomWords {
  std::uint32_t word[4];
};

/// Philox4x32-10 (Salmon et al. 2011), bit for bit cuRAND's, for host and device alike.
constexpr RandomWords philox(RandomWords counter, std::uint64_t key) {
  auto [a, b, c, d] = counter.word;
  auto key_low = static_cast<std::uint32_t>(key);
  auto key_high = static_cast<std::uint32_t>(key >> 32);
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t left = std::uint64_t{0xD2511F53} * a;
    const std::uint64_t right = std::uint64_t{0xCD9E8D57} * c;
    a = static_cast<std::uint32_t>(right >> 32) ^ b ^ key_low;
    b = static_cast<std::uint32_t>(right);
    c = static_cast<std::uint32_t>(left >> 32) ^ d ^ key_high;
    d = static_cast<std::uint32_t>(left);
    key_low += 0x9E3779B9;
    key_high += 0xBB67AE85;
  }
  return {{a, b, c, d}};
}

/// Random numbers that depend on the seed, the step and the element, never on the thread.
struct Random {
  std::uint64_t seed;
  Stream stream;
  std::uint32_t step = 0;

  constexpr RandomWords operator()(std::uint64_t element) const {
    return philox({{static_cast<std::uint32_t>(element), static_cast<std::uint32_t>(element >> 32),
                    step, static_cast<std::uint32_t>(stream)}},
                  seed);
  }

  /// Calls `use(element, word)` for elements [first, last), four of them to a counter.
  template <class Use>
  constexpr void for_each(std::int64_t first, std::int64_t last, Use use) const {
    for (std::int64_t i = first; i < last;) {
      const RandomWords words = (*this)(i / 4);
      for (const std::int64_t stop = std::min(last, i / 4 * 4 + 4); i < stop; ++i)
        use(i, words.word[i % 4]);
    }
  }
};

/// Uniform in [0, 1).
constexpr float unit_float(std::uint32_t word) {
  return static_cast<float>(static_cast<std::int32_t>(word >> 8)) * 0x1p-24F;
}

/// Uniform in [0, count).
constexpr std::uint32_t below(std::uint32_t count, std::uint32_t word) {
  return static_cast<std::uint32_t>(std::uint64_t{word} * count >> 32);
}

}  // namespace topick
