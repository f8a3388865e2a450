// The dense design's draws. A token's masses are its word's whole row of counts times its
// document's weights, but for its own topic, which is weighed apart with the token left out.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "backend/gibbs.hpp"
#include "core/philox.hpp"
#include "cpu/aligned_array.hpp"

namespace topick::cpu {

/// Rows are padded with zeros to a multiple of this.
inline constexpr std::int32_t kDenseLanes = 16;

/// Calls that share a DensePhase may run at once, for different documents.
struct DensePhase {
  SparseView bags;
  const std::int64_t* first_token;
  Topic* assigned;  ///< in corpus order
  const std::int32_t* word_counts;
  std::int32_t topics, stride;
  const float *alpha, *scale, *scale_less_one;  ///< padded like the rows
  float beta;
  Random random;
  std::int32_t round, rounds;  ///< the phase's tokens are those at `round` modulo `rounds`
};

struct WordMove {
  std::int32_t word;
  Topic from, to;
};

/// One thread's memory.
struct alignas(64) DenseScratch {
  /// Moves are sorted by word into bins, so that threads can apply them without atomics.
  static constexpr std::int32_t kBins = 64;

  /// A word's repeats in a document.
  struct Run {
    std::int32_t word;
    std::uint32_t weights;  ///< where the document's start
  };

  explicit DenseScratch(std::int32_t stride);

  void add(WordMove move) { moves[move.word & (kBins - 1)].push_back(move); }

  std::array<std::vector<WordMove>, kBins> moves;
  AlignedArray<std::int32_t> counts;  ///< zero between documents
  AlignedArray<float> weights, sums;
  std::vector<Run> runs;
  std::vector<std::uint32_t> run_of;  ///< each token that is drawn
  std::vector<float> uniforms;
};

/// Draws the phase's tokens in documents [first, last), and adds their moves to `scratch.moves`.
void draw_dense(const DensePhase& phase, std::int32_t first, std::int32_t last,
                DenseScratch& scratch);

}  // namespace topick::cpu
