#include "simt/emulator.hpp"

#include <sanitizer/common_interface_defs.h>

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#pragma weak __sanitizer_start_switch_fiber  // Null unless ASan is linked in.
#pragma weak __sanitizer_finish_switch_fiber

namespace simt {
namespace {

constexpr std::size_t kWarp = 32;
constexpr unsigned kMostThreads = 1024;
constexpr std::size_t kStackBytes = 100'000;
constexpr std::align_val_t kAlignment{128};

enum class State { kReady, kExited, kSyncThreads, kSyncWarp, kBallot, kShuffle };

struct Call {
  State state = State::kExited;
  int line = 0;
  unsigned mask = 0;
  std::uint64_t value = 0;
  unsigned source_lane = 0;
};

struct Copy {
  void* to;
  const void* from;
  std::size_t bytes;
};

class Thread;
Thread* current = nullptr;                      // null while threads are being unwound
const std::function<void()>* kernel = nullptr;  // of the running launch

/// One CUDA thread, which runs a kernel each time that it is started.
class Thread {
 public:
  Thread() {
    boost::context::fixedsize_stack allocator(kStackBytes);
    const boost::context::stack_context stack = allocator.allocate();
    peer_stack_ = static_cast<std::byte*>(stack.sp) - stack.size;
    const auto entry = [this](boost::context::fiber&& from) { return run(std::move(from)); };
    peer_ = {std::allocator_arg, {stack.sp, stack.size, stack}, allocator, entry};
  }
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread() {
    current = nullptr;
    switch_to_peer();
  }

  void resume() {
    current = this;
    place.thread.x = index;
    switch_to_peer();
  }

  std::uint64_t wait(const Call& request) {
    call = request;
    switch_to_peer();
    if (current == nullptr) throw Cancelled{};
    return reply;
  }

  [[noreturn]] void fail(const std::string& problem) const {
    throw Error(problem + " (line " + std::to_string(call.line) + ", block " +
                std::to_string(place.block.x) + ", thread " + std::to_string(index) + ")");
  }

  unsigned lane() const { return index % kWarp; }

  unsigned index = 0;
  Call call;
  std::uint64_t reply = 0;
  std::vector<Copy> copies;

 private:
  struct Cancelled {};

  boost::context::fiber run(boost::context::fiber&& scheduler) {
    confirm_switch();
    peer_ = std::move(scheduler);
    while (current != nullptr) {
      try {
        (*kernel)();
      } catch (const Cancelled&) {
        break;
      }
      call.state = State::kExited;
      switch_to_peer();
    }
    announce_switch();
    return std::move(peer_);
  }

  /// Passes control from the scheduler to this thread, or back.
  void switch_to_peer() {
    announce_switch();
    peer_ = std::move(peer_).resume();
    confirm_switch();
  }

  // ASan must know which stack is in use. All fibers share the scheduler's fake stack.
  void announce_switch() {
    if (__sanitizer_start_switch_fiber == nullptr) return;
    __sanitizer_start_switch_fiber(&fake_stack_, peer_stack_, peer_stack_bytes_);
  }
  void confirm_switch() {
    if (__sanitizer_finish_switch_fiber == nullptr) return;
    __sanitizer_finish_switch_fiber(fake_stack_, &peer_stack_, &peer_stack_bytes_);
  }

  boost::context::fiber peer_;  // This thread while it waits, the scheduler while it runs.
  const void* peer_stack_ = nullptr;
  std::size_t peer_stack_bytes_ = kStackBytes;
  void* fake_stack_ = nullptr;
};

bool has_lane(unsigned mask, unsigned lane) { return (mask >> lane & 1U) != 0; }
std::size_t turn(std::size_t i, std::size_t count) { return run_backwards ? count - 1 - i : i; }

/// Completes the warp-level call of `caller` if all live lanes in its mask have made it too.
bool try_exchange(std::span<Thread> warp, const Thread& caller) {
  const Call call = caller.call;
  if (!has_lane(call.mask, caller.lane())) caller.fail("lane is missing from its own mask");
  unsigned arrived = 0;
  unsigned votes = 0;
  for (unsigned rest = call.mask; rest != 0; rest &= rest - 1) {
    const unsigned lane = __builtin_ctz(rest);
    if (lane >= warp.size() || warp[lane].call.state == State::kExited) continue;
    if (warp[lane].call.state != call.state || warp[lane].call.mask != call.mask) return false;
    arrived |= 1U << lane;
    votes |= static_cast<unsigned>(warp[lane].call.value != 0) << lane;
  }
  const bool shuffles = call.state == State::kShuffle;
  for (unsigned rest = arrived; rest != 0; rest &= rest - 1) {
    Thread& thread = warp[__builtin_ctz(rest)];
    const unsigned source = thread.call.source_lane;
    if (shuffles && !has_lane(arrived, source)) thread.fail("shuffle reads an absent lane");
    thread.reply = shuffles ? warp[source].call.value : votes;
    thread.call.state = State::kReady;
  }
  return true;
}

void run_until_blocked(std::span<Thread> warp) {
  for (bool released = true; released;) {
    released = false;
    for (std::size_t i = 0; i < warp.size(); ++i) {
      Thread& thread = warp[turn(i, warp.size())];
      if (thread.call.state == State::kReady) thread.resume();
    }
    for (const Thread& thread : warp) {
      if (thread.call.state >= State::kSyncWarp) released |= try_exchange(warp, thread);
    }
  }
}

void run_block(std::span<Thread> block) {
  const std::size_t warps = (block.size() + kWarp - 1) / kWarp;
  while (true) {
    for (Thread& thread : block) thread.call.state = State::kReady;
    for (std::size_t i = 0; i < warps; ++i) {
      const std::span<Thread> rest = block.subspan(turn(i, warps) * kWarp);
      run_until_blocked(rest.first(std::min(kWarp, rest.size())));
    }
    const auto is_live = [](const Thread& thread) { return thread.call.state != State::kExited; };
    const auto waiting = std::ranges::find_if(block, is_live);
    if (waiting == block.end()) return;
    for (const Thread& other : block) {
      if (other.call.state != State::kSyncThreads || other.call.line != waiting->call.line) {
        waiting->fail("deadlock: not every thread reaches this call");
      }
    }
  }
}

}  // namespace

void* allocate(std::size_t bytes) {
  return std::memset(::operator new(bytes, kAlignment), 0xFF, bytes);
}
void release(void* memory) { ::operator delete(memory, kAlignment); }

void launch(const std::function<void()>& body, unsigned blocks, unsigned threads,
            std::size_t shared_bytes) {
  if (blocks == 0 || threads == 0 || threads > kMostThreads || shared_bytes > kSharedBytes) {
    throw Error("invalid launch configuration");
  }
  // Fibers are slow to make, so they serve one launch after another unless one fails.
  static std::vector<Thread> idle;
  std::vector<Thread> pool =
      idle.size() >= threads ? std::move(idle) : std::vector<Thread>(threads);
  for (unsigned i = 0; i < threads; ++i) pool[i].index = i;
  const std::unique_ptr<std::byte, void (*)(void*)> shared(
      static_cast<std::byte*>(allocate(shared_bytes)), release);
  kernel = &body;
  place = {.threads = {threads}, .blocks = {blocks}, .dynamic_shared = shared.get()};
  for (unsigned i = 0; i < blocks; ++i) {
    place.block.x = turn(i, blocks);
    std::memset(shared.get(), 0xFF, shared_bytes);  // NaN until written.
    run_block(std::span(pool).first(threads));
  }
  idle = std::move(pool);
}

void sync_threads(int line) { current->wait({State::kSyncThreads, line}); }
void sync_warp(unsigned mask, int line) { current->wait({State::kSyncWarp, line, mask}); }

unsigned ballot(unsigned mask, bool vote, int line) {
  return current->wait({State::kBallot, line, mask, vote ? 1U : 0U});
}

std::uint64_t shuffle(unsigned mask, std::uint64_t value, unsigned source_lane, int line) {
  return current->wait({State::kShuffle, line, mask, value, source_lane});
}

void start_copy(void* to, const void* from, std::size_t bytes) {
  std::memset(to, 0xFF, bytes);
  current->copies.push_back({to, from, bytes});
}

void finish_copies() {
  for (const auto& [to, from, bytes] : current->copies) std::memcpy(to, from, bytes);
  current->copies.clear();
}

}  // namespace simt
