#include <gmock/gmock.h>

#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/philox.hpp"
#include "support/generate.hpp"
#include "topick/device.hpp"
#include "topick/error.hpp"
#include "topick/options.hpp"

namespace topick::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// The known answers of Random123, whose generator cuRAND's is.
TEST(Philox, GivesThePublishedAnswers) {
  EXPECT_THAT(philox({{0, 0, 0, 0}}, 0).word,
              ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
  EXPECT_THAT(philox({{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}}, 0x299f31d0a4093822).word,
              ElementsAre(0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1));
}

TEST(Philox, AnElementsNumberDoesNotDependOnItsRange) {
  const Random random{3, Stream::kGibbs, 9};
  const std::int64_t first = (std::int64_t{1} << 35) + 3;
  int visits = 0;
  random.for_each(first, first + 10, [&](std::int64_t i, std::uint32_t word) {
    EXPECT_EQ(word, random(i / 4).word[i % 4]);
    EXPECT_NE(word, random(i / 4 % (std::int64_t{1} << 32)).word[i % 4]);
    ++visits;
  });
  EXPECT_EQ(visits, 10);
}

TEST(Parallel, AnExceptionReachesTheCaller) {
  const auto work = [](std::int64_t task) {
    if (task == 57) throw Error("task 57");
  };
  EXPECT_THAT([&] { parallel_for(100, work); }, ThrowsMessage<Error>("task 57"));
}

TEST(Sparse, TransposingTwiceGivesTheMatrixBack) {
  Generator random;
  for (int trial = 0; trial < 30; ++trial) {
    set_threads(1 + trial % 4);
    const int columns = 1 + random.below(30);
    std::vector<int> lengths(random.below(200));
    for (int& length : lengths) length = random.below(columns + 1);
    const SparseRows matrix = random.sparse(lengths, columns, 1, 2);
    const SparseRows back = transposed(transposed(matrix));
    EXPECT_EQ(std::tie(back.columns, back.offsets, back.indices, back.values),
              std::tie(matrix.columns, matrix.offsets, matrix.indices, matrix.values));
  }
}

TEST(Sparse, SelectsRowsAndRenamesColumns) {
  const SparseRows matrix{3, {0, 3, 4}, {0, 1, 2, 1}, {1, 2, 3, 4}};
  const SparseRows result =
      rename_columns(select_rows(matrix, std::array{1, -1, 0}), std::array{1, -1, 0}, 2);
  EXPECT_THAT(result.offsets, ElementsAre(0, 0, 0, 2));
  EXPECT_THAT(result.indices, ElementsAre(0, 1));
  EXPECT_THAT(result.values, ElementsAre(3, 1));
}

TEST(Sparse, IndicesMustRiseWithinEachRowAndStayInRange) {
  const auto accepts = [](std::vector<std::int32_t> indices) {
    return is_well_formed(SparseRows{4, {0, 2, 2, 3, 5}, std::move(indices), {1, 1, 1, 1, 1}});
  };
  for (int code = 0; code < 6 * 6 * 6 * 6 * 6; ++code) {
    std::vector<std::int32_t> at;
    for (int rest = code; at.size() < 5; rest /= 6) at.push_back(rest % 6 - 1);
    ASSERT_EQ(accepts(at), at[0] < at[1] && at[3] < at[4] && std::ranges::min(at) >= 0 &&
                               std::ranges::max(at) < 4)
        << code;
  }
}

TEST(Labels, TheFirstOfRepeatsIsFoundWhicheverListIsLonger) {
  const Labels few{"b", "x", "b"}, many{"a", "b", "c", "b"};
  EXPECT_THAT(find_labels(many, few), ElementsAre(1, -1, 1));
  EXPECT_THAT(find_labels(few, many), ElementsAre(-1, 0, -1, 0));
}

TEST(Labels, AreFoundAsText) {
  EXPECT_THAT(find_labels(Labels{"007", "7", "", "7"}, Labels{"7", "8", "007", "7", ""}),
              ElementsAre(1, -1, 0, 1, 2));
}

class OptionCheck : public testing::Test {
 protected:
  Options check(const Options& given) const { return check_options(specs_, given); }
  void expect_refusal(const Options& given, const std::string& words) const {
    EXPECT_THAT([&] { check(given); }, ThrowsMessage<InputError>(HasSubstr(words)));
  }

 private:
  std::vector<OptionSpec> specs_{
      {"topics", OptionType::kInteger, "", std::nullopt, 1, 10, {}, "factors"},
      {"beta", OptionType::kReal, "", 0.5, 0.1, 1},
      {"fixed", OptionType::kFlag, "", false}};
};

TEST_F(OptionCheck, ParsesTextAndAddsDefaults) {
  EXPECT_EQ(check({}), (Options{{"beta", 0.5}, {"fixed", false}}));
  EXPECT_EQ(check({{"factors", "7"}, {"beta", 1}, {"fixed", true}}),
            (Options{{"topics", 7}, {"beta", 1.0}, {"fixed", true}}));
}

TEST_F(OptionCheck, NamesWhatIsWrong) {
  expect_refusal({{"topics", 11}}, "--topics must be a whole number from 1 to 10, not '11'");
  expect_refusal({{"topics", 2.5}}, "not '2.5'");
  expect_refusal({{"beta", "nan"}}, "--beta must be a number");
  expect_refusal({{"topcs", 2}}, "no option --topcs");
  expect_refusal({{"topics", 2}, {"factors", 3}}, "the same option");
}

}  // namespace
}  // namespace topick::test
