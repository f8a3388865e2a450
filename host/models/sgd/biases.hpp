#pragma once

#include <vector>

#include "topick/sparse.hpp"

namespace topick {

/// A rating is about `mean + users[user] + items[item]`.
struct Biases {
  float mean = 0;
  std::vector<float> users, items;
};

/// The best bias for each row of `ratings`, given those of its columns.
void solve_biases(SparseView ratings, float mean, std::span<const float> others, float lambda,
                  std::span<float> biases);

/// Ridge regression on users x items, a side at a time. A penalty acts as that many more ratings
/// with no bias, so it suits any scale.
Biases fit_biases(SparseView ratings, float lambda_user = 15, float lambda_item = 10,
                  int rounds = 10);

}  // namespace topick
