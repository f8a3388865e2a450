// A graph keeps the arguments that it was recorded with, on the emulator as on a card.
#include "simt/emulated_backend.hpp"
#include "support/backends.hpp"
#include "support/generate.hpp"

namespace topick::test {
namespace {

/// Runs `work` with graphs and without.
template <class Work>
void expect_graphs_to_change_nothing(Work work) {
  const std::size_t launches = simt::graph_launches;
  const auto direct = work(*simt::make_emulated_backend({.graphs = 0}));
  EXPECT_EQ(simt::graph_launches, launches);
  EXPECT_EQ(work(*simt::make_emulated_backend()), direct);
  EXPECT_GT(simt::graph_launches, launches);
}

TEST(Graphs, FollowTheSweepAndThePriors) {
  Generator random;
  const SparseRows bags = random.bags({30, 9, 4}, 12);
  const std::vector<Topic> start = random.topics(43, 5);
  expect_graphs_to_change_nothing([&](Backend& backend) {
    const auto sampler = backend.gibbs_sampler(bags, {5, 2, 1, start});
    std::vector<std::vector<Topic>> chain;
    for (const int sweep : {0, 1, 2, 3, 40, 41}) {
      sampler->set_priors(std::vector(5, 0.1F + sweep), 1 / (1.0F + sweep));
      sampler->sweep(sweep);
      if (sweep == 2) sampler->statistics();
      chain.push_back(sampler->assignments());
    }
    return chain;
  });
}

TEST(Graphs, FollowTheArgumentsOfSolvesAndOfCounts) {
  Generator random;
  const SparseRows entries = random.sparse({3, 0, 9}, 12, 1, 2);
  const Matrix start = random.proportions(3, 4);
  const Matrix one = random.proportions(12, 4), another = random.proportions(12, 4);
  expect_graphs_to_change_nothing([&](Backend& backend) {
    const auto sparse = backend.upload(entries);
    const DeviceMatrix first = backend.upload(one), second = backend.upload(another);
    const DeviceMatrix rows = backend.upload(start), counts = backend.zeros(3, 4);
    std::vector<std::vector<float>> results;
    for (int call = 0; call < 6; ++call) {
      backend.expected_counts(*sparse, rows, call < 3 ? first : second, counts);
      results.push_back(backend.download(counts).values);
    }
    for (int call = 0; call < 12; ++call) {
      const Ridge ridge{0.1F, call < 6 ? 1.0F : 3.0F, 1};
      backend.solve_rows(*sparse, call < 3 ? first : second,
                         call < 9 ? DeviceRows() : DeviceRows(counts), ridge, rows);
      results.push_back(backend.download(rows).values);
    }
    return results;
  });
}

}  // namespace
}  // namespace topick::test
