#include "synthetic.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <unordered_set>

#include "core/build_rows.hpp"
#include "core/files.hpp"
#include "topick/matrix.hpp"

namespace topick::bench {
namespace {

class Dice {
 public:
  Dice(std::uint64_t use, std::uint64_t element) : engine_(use << 40 | element) {}

  double unit() { return (engine_() >> 11) * 0x1p-53; }
  int below(std::size_t count) { return static_cast<int>(engine_() % count); }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - unit()));
    return radius * std::cos(2 * std::numbers::pi * unit());
  }

  /// A Polya urn: an earlier draw again, or else `fresh()`.
  template <class Fresh>
  int from_urn(std::vector<int>& urn, double concentration, Fresh fresh) {
    const bool repeats = unit() * (urn.size() + concentration) < urn.size();
    const int drawn = repeats ? urn[below(urn.size())] : fresh();
    return urn.emplace_back(drawn);
  }

 private:
  std::mt19937_64 engine_;
};

/// Places from 0 with weight (place + shift)^-exponent, by inverting the distribution function.
class PowerLaw {
 public:
  PowerLaw(int places, double shift, double exponent)
      : places_(places),
        shift_(shift),
        power_(1 - exponent),
        first_(std::pow(shift, power_)),
        last_(std::pow(shift + places, power_)) {}

  int draw(Dice& dice) const {
    return std::clamp<int>(std::pow(first_ + dice.unit() * (last_ - first_), 1 / power_) - shift_,
                           0, places_ - 1);
  }

 private:
  int places_;
  double shift_, power_, first_, last_;
};

std::int32_t scaled(int count, double scale) { return std::max<std::int32_t>(1, count * scale); }

template <class FormatRow>
void write_rows(const std::filesystem::path& path, SparseView rows, FormatRow format_row) {
  constexpr std::size_t kPieceBytes = 1 << 20;
  AtomicFile file(path);
  fmt::memory_buffer text;
  for (std::int32_t row = 0; row < rows.rows(); ++row) {
    format_row(fmt::appender(text), row, rows.indices_of(row), rows.values_of(row));
    if (text.size() < kPieceBytes && row + 1 < rows.rows()) continue;
    file.write(std::string_view(text.data(), text.size()));
    text.clear();
  }
  file.commit();
}

}  // namespace

const std::map<std::string, CorpusShape>& corpus_shapes() {
  static const std::map<std::string, CorpusShape> shapes{
      {"news", {300'000, 102'660, 332, 0.25}},        // UCI NYTimes
      {"abstracts", {8'200'000, 141'043, 90, 0.33}},  // UCI PubMed
  };
  return shapes;
}

const std::map<std::string, LikesShape>& likes_shapes() {
  static const std::map<std::string, LikesShape> shapes{
      {"netflix", {480'189, 17'770, 206.8, 3, 220, 1.9, 10, 0.3}},
      {"million", {1'000'000, 25'000, 100, 3, 220, 1.9, 10, 0.3}},
      {"sparse", {1'000'000, 300'000, 35.4, 5, 20, 0.9, 250, 0.8}},
  };
  return shapes;
}

Corpus synthetic_corpus(const CorpusShape& shape, double scale) {
  constexpr int kTopics = 1000;
  constexpr int kUrnSize = 1 << 15;
  constexpr double kWordConcentration = 3000;
  constexpr double kTopicConcentration = 4;
  constexpr double kLengthSigma = 0.7;
  const PowerLaw any_word(shape.words, 80, 1.05);
  const PowerLaw any_topic(kTopics, 5, 0.7);

  // Each topic is an urn of words, so a uniform pick from it is a draw from the topic.
  std::vector<std::vector<int>> urns(kTopics);
  parallel_for(kTopics, [&](std::int64_t k) {
    Dice dice(1, k);
    while (urns[k].size() < kUrnSize)
      dice.from_urn(urns[k], kWordConcentration, [&] { return any_word.draw(dice); });
  });

  const std::int32_t documents = scaled(shape.documents, scale);
  const auto write = [&](std::int32_t document, RowAccumulator& bag) {
    Dice dice(2, document);
    const double length =
        shape.mean_length * std::exp(kLengthSigma * (dice.normal() - kLengthSigma / 2));
    std::vector<int> words(std::clamp<std::int64_t>(std::llround(length), 2, 8000));
    std::vector<int> topics;
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (i > 0 && dice.unit() < shape.repeat_probability) {
        words[i] = words[dice.below(i)];
      } else {
        const int topic =
            dice.from_urn(topics, kTopicConcentration, [&] { return any_topic.draw(dice); });
        words[i] = urns[topic][dice.below(kUrnSize)];
      }
      bag.add(words[i], 1);
    }
  };
  return {numbered_labels(documents),
          {},
          numbered_labels(shape.words),
          build_rows(documents, shape.words, write)};
}

Likes synthetic_likes(const LikesShape& shape, double scale) {
  // Popularity says nothing about an item's number.
  std::vector<int> item_at(shape.items);
  std::iota(item_at.begin(), item_at.end(), 0);
  Dice shuffler(3, 0);
  for (int i = 1; i < shape.items; ++i) std::swap(item_at[i], item_at[shuffler.below(i + 1)]);
  const PowerLaw popularity(shape.items, shape.popularity_shift, shape.popularity_exponent);

  const std::int32_t users = scaled(shape.users, scale);
  const auto write = [&](std::int32_t user, RowAccumulator& likes) {
    Dice dice(4, user);
    const int tastes[] = {dice.below(shape.tastes), dice.below(shape.tastes),
                          dice.below(shape.tastes)};
    // A Pareto tail of index 3 above the least degree.
    const double tail =
        2 * (shape.mean_degree - shape.least_degree) * (1 / std::cbrt(1 - dice.unit()) - 1);
    const auto degree =
        static_cast<std::size_t>(std::min(shape.least_degree + tail, shape.items / 2.0));
    for (std::unordered_set<int> taken(degree); taken.size() < degree;) {
      int place = popularity.draw(dice);
      if (dice.unit() < shape.taste_share) place += tastes[dice.below(3)] - place % shape.tastes;
      if (place < shape.items && taken.insert(place).second) likes.add(item_at[place], 1);
    }
  };
  return {numbered_labels(users), numbered_labels(shape.items),
          build_rows(users, shape.items, write)};
}

Ratings synthetic_ratings(const Likes& likes) {
  constexpr int kRank = 8;
  Matrix items(likes.items.size(), kRank);
  Dice item_dice(5, 0);
  for (float& factor : items.values) factor = static_cast<float>(item_dice.normal());
  Ratings ratings{likes.users, likes.items, likes.by_user};
  SparseRows& rows = ratings.by_user;
  parallel_for(rows.rows(), [&](std::int32_t user) {
    Dice dice(6, user);
    double taste[kRank];
    for (double& factor : taste) factor = dice.normal() / 4;
    for (std::int64_t at = rows.offsets[user]; at < rows.offsets[user + 1]; ++at) {
      const double rating = std::inner_product(
          taste, taste + kRank, items[rows.indices[at]].begin(), 3.5 + 0.7 * dice.normal());
      rows.values[at] = static_cast<float>(std::clamp(std::round(rating), 1.0, 5.0));
    }
  });
  return ratings;
}

void write_synthetic(const Dataset& data, const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  if (data.documents) {
    write_rows(folder / "docs.ldac", data.documents->bags,
               [](auto out, std::int32_t, auto words, auto counts) {
                 fmt::format_to(out, FMT_COMPILE("{}"), words.size());
                 for (std::size_t i = 0; i < words.size(); ++i)
                   fmt::format_to(out, FMT_COMPILE(" {}:{}"), words[i],
                                  static_cast<int>(counts[i]));
                 *out = '\n';
               });
  }
  if (data.likes) {
    write_rows(folder / "ratings.csv", synthetic_ratings(*data.likes).by_user,
               [](auto out, std::int32_t user, auto items, auto stars) {
                 for (std::size_t i = 0; i < items.size(); ++i)
                   fmt::format_to(out, FMT_COMPILE("{},{},{}\n"), user, items[i],
                                  static_cast<int>(stars[i]));
               });
  }
}

}  // namespace topick::bench
