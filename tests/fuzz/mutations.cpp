// Drives a fuzz target without libFuzzer: its seeds, damaged in the same ways on every run.
#include <gtest/gtest.h>

#include <array>
#include <random>

#include "fuzz/fuzz.hpp"
#include "topick/error.hpp"

namespace topick::fuzz {
namespace {

constexpr int kMutants = 600;
constexpr std::array kSnippets{"\n",
                               "\r",
                               " ",
                               "\t",
                               ",",
                               ";",
                               "\"",
                               ":",
                               "0",
                               "-1",
                               "nan",
                               "1e99",
                               "4294967296",
                               "10000000000000",
                               "\xFF\xFF\xFF\x7F"};

void damage(std::string& bytes, std::mt19937& random) {
  const auto place = [&] { return random() % (bytes.size() + 1); };
  const std::size_t start = place();
  const std::size_t length = 1 + random() % 8;
  const std::string_view snippet = kSnippets[random() % kSnippets.size()];
  switch (random() % 6) {
    case 0:
      bytes.resize(start);
      break;
    case 1:
      bytes.erase(start, length);
      break;
    case 2:
      bytes.insert(start, snippet);
      break;
    case 3:
      bytes.replace(start, snippet.size(), snippet);
      break;
    case 4:
      bytes.insert(start, bytes.substr(place(), 4 * length));
      break;
    default:
      bytes.replace(start, 1, 1, static_cast<char>(random()));
  }
}

TEST(Fuzz, AcceptsItsSeeds) {
  for (const std::string& seed : seeds()) EXPECT_NO_THROW(parse(seed)) << seed;
}

TEST(Fuzz, ReadsOrRefusesDamagedSeeds) {
  const std::vector<std::string> originals = seeds();
  std::mt19937 random(originals.size());
  int refused = 0;
  for (int mutant = 0; mutant < kMutants; ++mutant) {
    std::string bytes = originals[mutant % originals.size()];
    for (int blows = 1 + random() % 3; blows > 0; --blows) damage(bytes, random);
    try {
      parse(bytes);
    } catch (const InputError&) {
      ++refused;
    } catch (const std::exception& fault) {
      FAIL() << fault.what() << " for " << testing::PrintToString(bytes);
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace topick::fuzz
