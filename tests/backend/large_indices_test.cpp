// Places and totals beyond 32 bits. The arrays are gigabytes of untouched pages, which cost
// nothing.
#include <sys/mman.h>

#include <array>
#include <numeric>

#include "backend/count_tally.hpp"
#include "core/tensor_names.hpp"
#include "support/backends.hpp"
#include "support/scratch.hpp"
#include "topick/topick.hpp"

namespace topick::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::FloatNear;

constexpr std::int32_t kRow = 2'100'000;
constexpr std::int32_t kRank = 1024;
constexpr std::int64_t kFarEntry = (std::int64_t{1} << 32) + 5;

template <class T>
class Zeros {
 public:
  explicit Zeros(std::size_t size) {
    void* const memory = mmap(nullptr, size * sizeof(T), PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    values = {static_cast<T*>(memory), size};
  }
  Zeros(const Zeros&) = delete;
  Zeros& operator=(const Zeros&) = delete;
  ~Zeros() { munmap(values.data(), values.size_bytes()); }

  std::span<T> values;
};

/// A copy of some rows, placed as if 2^32 entries came before them.
class FarRows {
 public:
  explicit FarRows(SparseRows rows)
      : rows_(std::move(rows)),
        indices_(kFarEntry + rows_.indices.size()),
        values_(indices_.values.size()) {
    std::ranges::copy(rows_.indices, &indices_.values[kFarEntry]);
    std::ranges::copy(rows_.values, &values_.values[kFarEntry]);
    for (std::int64_t& offset : rows_.offsets) offset += kFarEntry;
  }

  SparseView view() const {
    return {rows_.columns, rows_.offsets, indices_.values, values_.values};
  }

 private:
  SparseRows rows_;
  Zeros<std::int32_t> indices_;
  Zeros<float> values_;
};

/// The CPU and the emulator both take host memory for their own.
class LargeIndices : public BackendTest {
 protected:
  /// Row kRow is 1, 2, 3, ..., and the rows before it are zero.
  LargeIndices() { std::iota(table_[kRow], table_[kRow + 1], 1.0F); }

  Zeros<float> memory_{std::size_t{kRow + 1} * kRank};
  DeviceRows table_{memory_.values.data(), kRow + 1, kRank, kRank};
};

TEST_P(LargeIndices, KernelsReadAndWriteRow2100000AtRank1024) {
  constexpr double kRowSum = kRank * (kRank + 1) / 2.0;
  const DeviceMatrix ones = backend().upload(Matrix(1, kRank, 1));
  const auto entry = backend().upload(SparseRows{kRow + 1, {0, 1}, {kRow}, {2}});
  EXPECT_NEAR(backend().sum(EntryTerm::kSquare, *entry, ones, table_) / kRowSum / kRowSum, 1, 1e-5);

  const DeviceMatrix counts = backend().zeros(1, kRank);
  backend().expected_counts(*entry, ones, table_, counts);
  EXPECT_NEAR(backend().download(counts)[0].back(), 2 * kRank / kRowSum, 1e-7);

  const DeviceRows last = table_.slice(kRow, 1);
  backend().normalize_columns(last, 1, counts);
  EXPECT_THAT(backend().download(last).values, Each(FloatNear(1, 1e-6)));
}

TEST_P(LargeIndices, User2100000GetsTheirOwnScores) {
  ModelParts parts{"als"};
  Labels users;
  users.offsets.assign(kRow + 1, 0);
  users.push_back("last");
  parts.put(tensor::kUsers, std::move(users));
  parts.put(tensor::kItems, Labels{"A", "B"});
  Matrix items(2, kRank);
  items[0][0] = items[1][kRank - 1] = 1;
  parts.put(tensor::kItemVectors, std::move(items));
  parts.put(tensor::kLikes, SparseRows{2, std::vector<std::int64_t>(kRow + 2)});
  parts.tensors[tensor::kUserVectors] = {
      ElementType::kFloat32, {kRow + 1, kRank}, std::as_bytes(memory_.values)};
  const Model model(std::move(parts));

  const Recommendations best = Recommender(model, {}, device()).for_users(std::array{kRow}, 2)[0];
  EXPECT_THAT(best, ElementsAre(testing::FieldsAre(1, kRank), testing::FieldsAre(0, 1)));
  EXPECT_EQ(predict(model, Labels{"last"}, Labels{"B"})[0].score, kRank);
}

TEST_P(LargeIndices, TheSamplerTakesEntriesBeyond2To32) {
  const SparseRows bags{3, {0, 2, 4}, {0, 2, 1, 2}, {4, 1, 2, 3}};
  const auto sweep = [&](SparseView view) {
    const std::vector<Topic> start{0, 1, 2, 3, 4, 0, 1, 2, 3, 4};
    const auto sampler = backend().gibbs_sampler(view, {5, 1, 7, start});
    sampler->set_priors(std::vector(5, 0.5F), 0.1F);
    sampler->sweep(0);
    return sampler->assignments();
  };
  EXPECT_EQ(sweep(FarRows(bags).view()), sweep(bags));
}

TEST_P(LargeIndices, TheRankerTakesEntriesBeyond2To32) {
  Matrix items(3, 1);
  items.values = {1, 3, 2};
  const FarRows seen({3, {0, 1}, {1}, {1}});
  EXPECT_THAT(backend().ranker(items)->best(Matrix(1, 1, 1), seen.view(), 1),
              ElementsAre(rank_key(2, 2)));
}

INSTANTIATE_TEST_SUITE_P(On, LargeIndices, testing::Values("cpu", "emulated"), backend_name);

TEST(LargeTotals, TokensAreCountedBeyond2To32) {
  constexpr std::int32_t kDocuments = 300;
  constexpr std::int32_t kLength = 1 << 24;
  constexpr std::int64_t kTokens = 5'033'164'800;
  std::string lines;
  for (int i = 0; i < kDocuments; ++i) lines += "1 0:" + std::to_string(kLength) + "\n";
  std::string notes;
  const Corpus corpus = read_documents({Scratch().write("bags", lines)}, {},
                                       [&](std::string_view note) { notes += note; });
  EXPECT_THAT(notes, testing::HasSubstr(std::to_string(kTokens) + " tokens"));
  EXPECT_EQ(token_offsets(corpus.bags).back(), kTokens);

  // Both backends report their counts through this tally.
  const std::int32_t bins = CountTally::bins_for(1);
  const CountTally tally{bins, std::vector<std::uint32_t>(bins),
                         std::vector(kDocuments, CountTally::Large{0, kLength})};
  EXPECT_THAT(summarize(tally, tally).topic_tokens, ElementsAre(kTokens));
}

}  // namespace
}  // namespace topick::test
