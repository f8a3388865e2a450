// Holding data out for a test, in memory or as files. One seed gives one split, in either form.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "topick/evaluate.hpp"
#include "topick/read.hpp"

namespace topick {

enum class SplitBy {
  kRandom,  ///< likes, ratings or documents; every user keeps something to train on
  kTime,    ///< the latest likes or ratings
  kItems,   ///< whole items
  kUsers,   ///< whole users: half of what each did is known, and half is the test
};

struct SplitSettings {
  SplitBy by = SplitBy::kRandom;
  double test_share = 0.2;
  /// From 2 on, the test shares are this many equal parts, and `test_share` is not used.
  std::int32_t folds = 1;
  /// For a random split: the share of items that are held out whole as well.
  double cold_share = 0;
  std::int64_t seed = 1;
};

struct Split {
  Dataset train;
  TestData test;
  Labels cold_items;  ///< those held out whole
};

/// Splits the likes or the ratings, or else the documents. `times` is as in Timed, and `fold`
/// counts from 0. Throws InputError if either side would be empty.
Split split(const Dataset& data, const SplitSettings& settings = {}, LabelsView times = {},
            std::int32_t fold = 0);

struct SplitFile {
  std::filesystem::path path;
  std::int64_t rows;
};

/// The files that write_split may replace.
std::vector<std::filesystem::path> split_paths(const std::filesystem::path& folder,
                                               const SplitSettings& settings);

/// Each writes train and test files into `folder`, or into a folder for each fold below it.
std::vector<SplitFile> write_split(const Timed<Likes>& likes, const SplitSettings& settings,
                                   const std::filesystem::path& folder);
std::vector<SplitFile> write_split(const Timed<Ratings>& ratings, const SplitSettings& settings,
                                   const std::filesystem::path& folder);
std::vector<SplitFile> write_split(const Texts& documents, const SplitSettings& settings,
                                   const std::filesystem::path& folder);
/// As LDA-C.
std::vector<SplitFile> write_split(const Corpus& documents, const SplitSettings& settings,
                                   const std::filesystem::path& folder);

}  // namespace topick
