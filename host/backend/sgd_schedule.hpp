// The order of SGD's steps. A user's entries are shuffled once and cut into short runs, so that the
// user's row is fetched once for a run. Each epoch takes the runs in a new order, and starts each
// at a new place.
#pragma once

#include <numeric>
#include <utility>

#include "backend/sgd.hpp"
#include "core/counting_sort.hpp"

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

/// Users fall into bands of equal work, and item i into class i % classes. A block has the runs of
/// one band and one class, so blocks that share neither share no row.
struct SgdSchedule {
  SgdSchedule(SparseView matrix, std::uint64_t seed, std::int32_t band_count = 1,
              std::int32_t class_count = 1)
      : bands(band_count), classes(class_count), entries(matrix.entries()) {
    shuffle_entries(matrix, Random{seed, Stream::kSgdRuns});
    const auto cut_into_runs = [&](std::int32_t user, auto take) {
      const std::int64_t end = matrix.offsets[user + 1];
      const std::int64_t band = matrix.offsets[user] * bands / (matrix.entries() + 1);
      for (std::int64_t begin = matrix.offsets[user], at = begin; begin < end; begin = at) {
        const std::int64_t stop = std::min(end, begin + SgdRun::kMostEntries);
        const std::int32_t kind = class_of(entries[begin].item);
        while (at < stop && class_of(entries[at].item) == kind) ++at;
        const std::int64_t place = take(band * classes + kind);
        // The first pass only counts.
        if (!runs.empty()) runs[place] = {begin, user, static_cast<std::int32_t>(at - begin)};
      }
    };
    CountingSort sort(matrix.offsets, std::int64_t{bands} * classes, cut_into_runs);
    block_offsets = sort.offsets();
    runs.resize(block_offsets.back());
    sort.place(cut_into_runs);
  }

  std::span<const SgdRun> block(std::int32_t band, std::int32_t kind) const {
    const std::int32_t at = band * classes + kind;
    return std::span(runs).subspan(block_offsets[at], block_offsets[at + 1] - block_offsets[at]);
  }

  std::int32_t bands, classes;  ///< powers of two
  std::vector<SgdEntry> entries;
  std::vector<SgdRun> runs;
  std::vector<std::int64_t> block_offsets;

 private:
  std::int32_t class_of(std::int32_t item) const { return item & (classes - 1); }

  /// Leaves each user's entries sorted by class, and shuffled within one.
  void shuffle_entries(SparseView matrix, Random random) {
    parallel_runs(matrix.rows(), 256, [&](std::int32_t first, std::int32_t last) {
      std::vector<std::int64_t> starts(classes + 1), ends(classes);
      for (std::int32_t user = first; user < last; ++user) {
        std::ranges::fill(starts, 0);
        starts[0] = matrix.offsets[user];
        for (const std::int32_t item : matrix.indices_of(user)) ++starts[class_of(item) + 1];
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        std::copy_n(starts.begin(), classes, ends.begin());
        const std::uint64_t key = key_of(random(user));
        for (std::int64_t at = starts.front(); at < starts.back(); ++at) {
          const std::int32_t kind = class_of(matrix.indices[at]);
          const std::int64_t last_place = ends[kind]++;
          const auto places = static_cast<std::uint32_t>(ends[kind] - starts[kind]);
          entries[last_place] = {matrix.indices[at], matrix.values[at]};
          std::swap(entries[last_place],
                    entries[last_place - below(places, quick_random(key, at))]);
        }
      }
    });
  }
};

/// Whether ascending `items` hold `item`. The search does not branch on what it reads.
constexpr bool holds(const std::int32_t* items, std::int64_t count, std::int32_t item) {
  for (; count > 1; count -= count / 2) items += items[count / 2] <= item ? count / 2 : 0;
  return count == 1 && *items == item;
}

}  // namespace topick
