// Runs CUDA kernel source on the CPU, so that it can be tested under ASan and UBSan.
//
// Each CUDA thread is a fiber that runs until it needs other threads. Blocks run one at a time and
// a warp runs as far ahead as it may, so a missing barrier tends to give a wrong answer in one of
// the two directions. Stricter than a card: all live threads must reach the same __syncthreads.
// Not modelled: speed, weak memory ordering, spinning threads, inline PTX, 2-D and 3-D launches.
// Static shared memory keeps the last block's values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <stdexcept>

namespace simt {

/// A launch that a card would reject, hang on, or run with an undefined result.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The smallest limit of the cards that topick supports.
inline constexpr int kSharedBytes = 64 << 10;

/// Whether blocks, warps, and lanes within a warp take their turns from last to first.
inline bool run_backwards = false;

struct Index {
  unsigned x = 0;
};

/// Where the running thread is.
struct Place {
  Index thread, block, threads, blocks;
  std::byte* dynamic_shared = nullptr;
};
inline Place place;

/// Aligned as on a card, and NaN until it is written.
void* allocate(std::size_t bytes);
void release(void* memory);

void launch(const std::function<void()>& body, unsigned blocks, unsigned threads,
            std::size_t shared_bytes);

/// These suspend the calling thread until the others arrive. `line` names the call in errors.
void sync_threads(int line);
void sync_warp(unsigned mask, int line);
unsigned ballot(unsigned mask, bool vote, int line);
std::uint64_t shuffle(unsigned mask, std::uint64_t value, unsigned source_lane, int line);

/// An asynchronous copy fills its target with NaNs, and lands only when its thread waits.
void start_copy(void* to, const void* from, std::size_t bytes);
void finish_copies();

std::uint16_t to_half(float value);
float from_half(std::uint16_t bits);

}  // namespace simt
