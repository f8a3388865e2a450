// Seeded inputs.
#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "topick/dataset.hpp"
#include "topick/matrix.hpp"

namespace topick::test {

class Generator {
 public:
  explicit Generator(unsigned seed = 1) : engine_(seed) {}

  int below(int count) { return static_cast<int>(engine_() % count); }
  float between(float low, float high) { return low + (high - low) * (engine_() >> 8) * 0x1p-24F; }

  Matrix matrix(std::int64_t rows, std::int64_t columns, float low, float high);
  /// Positive rows that sum to 1, with elements of very different sizes.
  Matrix proportions(std::int64_t rows, std::int64_t columns);
  /// Rows of these numbers of entries.
  SparseRows sparse(const std::vector<int>& lengths, std::int32_t columns, float low, float high);
  /// Documents of these numbers of tokens; low-numbered words are far more frequent.
  SparseRows bags(const std::vector<int>& lengths, std::int32_t words);
  std::vector<std::uint16_t> topics(std::size_t tokens, std::int32_t count);

 private:
  std::mt19937 engine_;
};

/// A shop with planted structure. Item j, user j and word j each belong to shelf j % kShelves, and
/// are named "i<j>", "u<j>" and "w<j>". Items take their words, and users their likes, from their
/// own shelf. The last `kColdItems` have text but no likes; item 0 has likes but no text.
struct Shop {
  static constexpr int kShelves = 3;
  static constexpr int kColdItems = 6;

  int items = 36, users = 30, words = 18;

  Dataset generate() const;
  static int shelf_of(std::string_view id);
};

}  // namespace topick::test
