#pragma once

#include <chrono>

namespace topick {

class Stopwatch {
 public:
  explicit Stopwatch(double seconds_so_far = 0) : earlier_(seconds_so_far) {}

  double seconds() const {
    return earlier_ + std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;

  double earlier_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace topick
