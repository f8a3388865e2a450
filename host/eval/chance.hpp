#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "core/philox.hpp"

namespace topick {

/// Uniform in [0, count), for counts beyond 32 bits too.
constexpr std::uint64_t draw_below(std::uint64_t count, const RandomWords& words) {
  return (std::uint64_t{words.word[0]} << 32 | words.word[1]) % count;
}

/// Fisher and Yates's, with the same result under any standard library.
template <class T>
void shuffle(std::span<T> values, const Random& random) {
  for (std::size_t i = 1; i < values.size(); ++i)
    std::swap(values[i], values[draw_below(i + 1, random(i))]);
}

}  // namespace topick
