#pragma once

#include <cstdint>
#include <string_view>

namespace topick::cuda {

/// Every size at which work is cut or launched that is a matter of tuning; 0 chooses from the data.
/// Tests shrink them to reach the seams with little data, and TOPICK_SHAPES sets them on a card.
struct Shapes {
  /// The defaults, changed by a list such as "draw_lanes=4,graphs=0". Throws InputError.
  static Shapes parse(std::string_view list);

  std::int32_t graphs = 1;  ///< whether launches that repeat are replayed as a graph

  std::int32_t shard_tokens = 1 << 29;
  std::int32_t item_tokens = 2048;  ///< of one word, for one block
  std::int32_t draw_threads = 0;
  std::int32_t draw_lanes = 0;  ///< for a token
  std::int32_t build_threads = 0;

  std::int32_t long_row = 768;  ///< a sparse row with more entries is cut into pieces
  std::int32_t piece_entries = 4096;
  std::int32_t gram_pieces = 2048;  ///< whose Gram matrices are held at once
  std::int32_t cache_kib = 0;       ///< of shared memory, for a row's factors
  std::int32_t solve_lanes = 8;     ///< for an entry, at ranks 65 to 128
  std::int32_t sgd_lanes = 8;       ///< likewise

  std::int32_t tile_scores = 1 << 26;
};

constexpr std::int32_t chosen(std::int32_t shape, std::int32_t from_the_data) {
  return shape > 0 ? shape : from_the_data;
}

}  // namespace topick::cuda
