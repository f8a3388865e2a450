#pragma once

#include <gmock/gmock.h>

#include <optional>
#include <string>

#include "backend/backend.hpp"
#include "topick/device.hpp"

namespace topick::test {

/// A test that runs on each backend that its suite is instantiated with:
///   cpu, cpu_avx2, cpu_portable   the best instruction set, and two that it would hide
///   emulated                      the CUDA backend on the emulator
///   emulated_backwards            the same, with threads in reverse order and other launch shapes
///   cuda                          a card; skipped without one, unless TOPICK_REQUIRE_CUDA is set
class BackendTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  void TearDown() override;

  const Device& device() const { return *device_; }
  Backend& backend() const { return device_->backend(); }
  bool is_cpu() const { return GetParam().starts_with("cpu"); }

 private:
  std::optional<Device> device_;
};

inline std::string backend_name(const testing::TestParamInfo<std::string>& info) {
  return info.param;
}

}  // namespace topick::test

#define TOPICK_TEST_ON_EVERY_BACKEND(suite)                                               \
  INSTANTIATE_TEST_SUITE_P(On, suite,                                                     \
                           testing::Values("cpu", "cpu_avx2", "cpu_portable", "emulated", \
                                           "emulated_backwards", "cuda"),                 \
                           topick::test::backend_name)

#define TOPICK_TEST_ON_EVERY_DEVICE(suite)                                        \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::Values("cpu", "emulated", "cuda"), \
                           topick::test::backend_name)
