#include "support/backends.hpp"

#include <hwy/targets.h>

#include <cstdlib>

#include "simt/emulated_backend.hpp"
#include "simt/emulator.hpp"
#include "topick/error.hpp"

namespace topick::test {

/// Small pieces, and the kernels that the defaults leave out.
constexpr auto kOddShapes =
    "shard_tokens=1000,item_tokens=300,build_threads=32,long_row=70,piece_entries=250,"
    "gram_pieces=5,cache_kib=12,solve_lanes=16,sgd_lanes=16,tile_scores=5000";

void BackendTest::SetUp() {
  const std::string& name = GetParam();
  if (name.starts_with("emulated")) {
    simt::run_backwards = name == "emulated_backwards";
    const cuda::Shapes shapes = cuda::Shapes::parse(simt::run_backwards ? kOddShapes : "");
    device_.emplace(simt::make_emulated_backend(shapes), "");
    return;
  }
  // Better targets have lower bits.
  if (name == "cpu_avx2") hwy::DisableTargets(HWY_AVX2 - 1);
  if (name == "cpu_portable") hwy::DisableTargets(HWY_EMU128 - 1);
  try {
    device_.emplace(is_cpu() ? "cpu" : "cuda");
  } catch (const InputError& failure) {
    if (std::getenv("TOPICK_REQUIRE_CUDA") != nullptr) throw;
    GTEST_SKIP() << failure.what();
  }
}

void BackendTest::TearDown() {
  hwy::DisableTargets(0);
  simt::run_backwards = false;
  set_threads(2);
}

}  // namespace topick::test
