// What the orders of SGD's steps are made of, on the CPU and on a card.
#pragma once

#include <numeric>
#include <utility>

#include "backend/sgd.hpp"
#include "core/parallel.hpp"

namespace topick {

/// Bits for one element of a stream with a Philox key, at a tenth of Philox's cost: SplitMix64.
constexpr std::uint32_t quick_random(std::uint64_t key, std::uint64_t element) {
  std::uint64_t bits = key + element * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  return static_cast<std::uint32_t>((bits ^ bits >> 27) * 0x94D049BB133111EB >> 32);
}

constexpr std::uint64_t key_of(RandomWords words) {
  return std::uint64_t{words.word[0]} << 32 | words.word[1];
}

template <class T>
void shuffle(std::span<T> values, std::uint64_t key) {
  for (std::uint32_t i = 1; i < values.size(); ++i)
    std::swap(values[i], values[below(i + 1, quick_random(key, i))]);
}

/// A permutation of [0, count) that needs no memory.
struct Stride {
  Stride(std::int64_t size, std::uint64_t key)
      : count(size), first(quick_random(key, 0)), step(quick_random(key, 1) / 4) {
    while (count > 0 && std::gcd(step, count) != 1) ++step;
  }
  constexpr std::int64_t operator[](std::int64_t i) const { return (first + i * step) % count; }

  std::int64_t count, first, step;
};

struct alignas(8) SgdEntry {
  std::int32_t item;
  float value;
};

/// Some of one user's shuffled entries, for which a card fetches the user's row once.
struct alignas(16) SgdRun {
  static constexpr std::int32_t kMostEntries = 32;

  /// Where the run's entry `i` is in the epoch of that key.
  constexpr std::int64_t position(std::int32_t i, std::uint64_t key) const {
    const auto turned = i + static_cast<std::int32_t>(below(length, quick_random(~key, begin)));
    return begin + (turned < length ? turned : turned - length);
  }

  std::int64_t begin;
  std::int32_t user, length;
};

/// Whether ascending `items` hold `item`. The search does not branch on what it reads.
constexpr bool holds(const std::int32_t* items, std::int64_t count, std::int32_t item) {
  for (; count > 1; count -= count / 2) items += items[count / 2] <= item ? count / 2 : 0;
  return count == 1 && *items == item;
}

}  // namespace topick
