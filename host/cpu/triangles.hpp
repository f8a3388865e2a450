// Products with a triangular operand or result, at half the cost of full ones. Each runs on the
// calling thread.
#pragma once

#include "core/parallel.hpp"
#include "cpu/rows.hpp"

namespace topick::cpu {

/// A square matrix that is zero on one side of its diagonal.
struct Triangle {
  enum Side { kLower, kUpper };

  /// An odd number of cache lines in a row spreads a column over all of the cache's sets.
  Triangle(Side which, std::int32_t size)
      : side(which), values(zeros(size, round_up(size, kRowAlignment) | kRowAlignment)) {}

  Side side;
  DeviceMatrix values;
};

/// out = rows * triangle. `out` may be `rows`. No row's result depends on the others.
void multiply(DeviceRows rows, const Triangle& triangle, DeviceRows out);

/// Adds transpose(rows) * rows to the lower triangle of `sums`, and spoils the rest of it.
void add_gram(DeviceRows rows, DeviceRows sums);

}  // namespace topick::cpu
