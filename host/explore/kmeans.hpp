// Spherical k-means (Dhillon and Modha 2001). Points and centres have unit length, so the nearest
// centre is the one with the greatest product, and a Ranker can find it on any device.
#pragma once

#include <cstdint>
#include <vector>

#include "backend/backend.hpp"
#include "topick/topics.hpp"

namespace topick {

/// Greedy k-means++ (Arthur and Vassilvitskii 2007). k is from 1 to the number of points.
Matrix seed_centres(MatrixView points, std::int32_t k, std::uint64_t seed);

/// For each point, its nearest centre and their product.
std::vector<Weighted> nearest_centres(MatrixView points, MatrixView centres, Backend& backend);

/// Lloyd's steps, until they gain next to nothing. No step lowers the sum of the products. A centre
/// that is left without points starts again at the point that is farthest from its own.
Matrix refine_centres(MatrixView points, Matrix centres, Backend& backend, int most_steps = 100);

}  // namespace topick
