// Version 0.1.0 wrote these models, from made-up data, and beside each what it printed for them.
// Every later version must open them and say the same. Never write them again.
#include <algorithm>
#include <cmath>
#include <span>
#include <sstream>

#include "support/programs.hpp"

namespace topick::test {
namespace {

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

/// Fractions may differ by rounding.
bool same_cell(const std::string& expected, const std::string& actual) {
  if (expected == actual) return true;
  char* end = nullptr;
  const double number = std::strtod(expected.c_str(), &end);
  return *end == '\0' && expected.find('.') != std::string::npos &&
         std::abs(std::strtod(actual.c_str(), nullptr) - number) < 1e-3 * std::abs(number) + 1e-5;
}

class Format1 : public ProgramTest, public testing::WithParamInterface<std::string> {};

TEST_P(Format1, OpensWholeAndAnswersAsItDid) {
  std::filesystem::copy(TOPICK_FORMAT1, scratch_.folder());
  const std::vector<std::string> calls = split(scratch_.read(GetParam() + ".txt").substr(1), '$');
  ASSERT_GE(calls.size(), 3);
  for (const std::string& call : calls) {
    const std::vector<std::string> expected = split(call, '\n');
    const std::vector<std::string> actual = split(output(expected[0]), '\n');
    auto next = actual.begin();  // `info` may gain rows.
    for (const std::string& line : std::span(expected).subspan(1)) {
      next = std::find_if(next, actual.end(), [&](const std::string& found) {
        return std::ranges::equal(split(line, ','), split(found, ','), same_cell);
      });
      ASSERT_NE(next, actual.end()) << expected[0] << " lacks " << line << "\n"
                                    << scratch_.read("stdout");
      ++next;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(EveryModel, Format1,
                         testing::Values("als", "bias", "bpr", "ctr", "ctr-ratings", "ease",
                                         "hybrid", "item-knn", "lda", "lda-likes", "mf",
                                         "popularity", "tfidf", "user-knn"));

}  // namespace
}  // namespace topick::test
