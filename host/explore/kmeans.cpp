#include "explore/kmeans.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "algebra/panel.hpp"
#include "core/parallel.hpp"
#include "core/philox.hpp"
#include "explore/heaviest.hpp"

namespace topick {
namespace {

constexpr std::int64_t kSeedingPointsPerCentre = 256;
constexpr std::int64_t kBatchValues = 1 << 26;  // of the points on a card at once
constexpr double kLeastGain = 1e-6;             // of the mean product, in a step

/// Half the squared distance between unit vectors; 0 where it is only rounding.
float gap_of(float product) { return product < 1 - 1e-5F ? 1 - product : 0; }

/// One point from each of `count` equal runs.
Matrix sample_of(MatrixView points, std::int64_t count, const Random& random) {
  std::vector<std::int32_t> rows(count);
  random.for_each(0, count, [&](std::int64_t i, std::uint32_t word) {
    const std::int64_t first = i * points.rows / count;
    rows[i] = first + below((i + 1) * points.rows / count - first, word);
  });
  return select_rows(points, rows);
}

/// Points drawn in proportion to their gaps.
std::vector<std::int32_t> draw_by_gap(std::span<const float> gaps, int count,
                                      const Random& random) {
  std::vector<double> reach(gaps.size());
  std::inclusive_scan(gaps.begin(), gaps.end(), reach.begin(), std::plus(), 0.0);
  std::vector<std::int32_t> drawn(count);
  random.for_each(0, count, [&](std::int64_t i, std::uint32_t word) {
    drawn[i] = std::upper_bound(reach.begin(), reach.end() - 1, word * 0x1p-32 * reach.back()) -
               reach.begin();
  });
  return drawn;
}

/// Turns each centre towards the sum of its points. Returns the centres that have none.
std::vector<std::int32_t> move_centres(MatrixView points, std::span<const Weighted> nearest,
                                       Matrix& centres) {
  std::vector<std::vector<std::int32_t>> members(centres.rows);
  for (std::int32_t i = 0; i < points.rows; ++i) members[nearest[i].index].push_back(i);
  parallel_for(centres.rows, [&](std::int64_t centre) {
    std::vector<double> sum(points.columns);
    for (const std::int32_t point : members[centre])
      std::ranges::transform(sum, points[point], sum.begin(), std::plus());
    const double length = std::sqrt(std::inner_product(sum.begin(), sum.end(), sum.begin(), 0.0));
    if (length == 0) return;
    std::ranges::transform(sum, centres[centre].begin(), [&](double x) { return x / length; });
  });
  std::vector<std::int32_t> empty;
  for (std::int32_t centre = 0; centre < centres.rows; ++centre) {
    if (members[centre].empty()) empty.push_back(centre);
  }
  return empty;
}

}  // namespace

Matrix seed_centres(MatrixView points, std::int32_t k, std::uint64_t seed) {
  // Each centre costs a pass over the points, so the passes are over a sample.
  Random random{seed, Stream::kClusters};
  const Matrix sample =
      sample_of(points, std::min(points.rows, k * kSeedingPointsPerCentre), random);
  const int trials = std::min(kLanes, 2 + static_cast<int>(std::log(k)));
  std::vector<float> gaps(sample.rows, 2);
  Matrix centres(0, points.columns);
  Panel products(sample.rows);
  while (centres.rows < k) {
    ++random.step;
    const Matrix candidates = select_rows(sample, draw_by_gap(gaps, trials, random));
    const Panel panel = panel_of(candidates);
    parallel_runs(sample.rows, 1024, [&](std::int64_t first, std::int64_t last) {
      std::ranges::copy(product(sample.view().slice(first, last - first), panel), &products[first]);
    });
    const auto gap_with = [&](std::int64_t point, std::int64_t trial) {
      return std::min(gaps[point], gap_of(products[point].of[trial]));
    };
    std::vector<double> totals(trials);
    for (std::int64_t point = 0; point < sample.rows; ++point) {
      for (int trial = 0; trial < trials; ++trial) totals[trial] += gap_with(point, trial);
    }
    const std::int64_t best = std::ranges::min_element(totals) - totals.begin();
    for (std::int64_t point = 0; point < sample.rows; ++point) gaps[point] = gap_with(point, best);
    centres.append(candidates.view().slice(best, 1));
  }
  return centres;
}

std::vector<Weighted> nearest_centres(MatrixView points, MatrixView centres, Backend& backend) {
  const std::unique_ptr<Ranker> ranker = backend.ranker(centres);
  const std::int64_t batch = kBatchValues / points.columns + 1;
  std::vector<Weighted> nearest;
  nearest.reserve(points.rows);
  for (std::int64_t first = 0; first < points.rows; first += batch) {
    const MatrixView some = points.slice(first, std::min(batch, points.rows - first));
    const SparseRows none{static_cast<std::int32_t>(centres.rows),
                          std::vector<std::int64_t>(some.rows + 1)};
    for (const RankKey key : ranker->best(some, none, 1))
      nearest.push_back({item_of(key), score_of(key)});
  }
  return nearest;
}

Matrix refine_centres(MatrixView points, Matrix centres, Backend& backend, int most_steps) {
  double last_gap = INFINITY;
  std::vector<float> gaps(points.rows);
  for (int step = 0; step < most_steps; ++step) {
    const std::vector<Weighted> nearest = nearest_centres(points, centres, backend);
    std::ranges::transform(nearest, gaps.begin(), gap_of, &Weighted::weight);
    const std::vector<std::int32_t> empty = move_centres(points, nearest, centres);
    const std::vector<Weighted> farthest = heaviest(gaps, std::ssize(empty));
    for (std::size_t i = 0; i < farthest.size(); ++i)
      std::ranges::copy(points[farthest[i].index], centres[empty[i]].begin());

    const double gap = std::accumulate(gaps.begin(), gaps.end(), 0.0) / points.rows;
    if (farthest.empty() && last_gap - gap < kLeastGain) break;
    last_gap = gap;
  }
  return centres;
}

}  // namespace topick
