#include "support/generate.hpp"

#include <cmath>
#include <map>
#include <string>

namespace topick::test {
namespace {

void add_row(SparseRows& rows, const std::map<std::int32_t, float>& entries) {
  for (const auto& [index, value] : entries) rows.add(index, value);
  rows.end_row();
}

Labels named(const std::string& prefix, int first, int last) {
  Labels labels;
  for (int i = first; i < last; ++i) labels.push_back(prefix + std::to_string(i));
  return labels;
}

}  // namespace

Matrix Generator::matrix(std::int64_t rows, std::int64_t columns, float low, float high) {
  Matrix result(rows, columns);
  for (float& value : result.values) value = between(low, high);
  return result;
}

Matrix Generator::proportions(std::int64_t rows, std::int64_t columns) {
  Matrix result = matrix(rows, columns, -8, 0);
  for (std::int64_t row = 0; row < rows; ++row) {
    double sum = 0;
    for (float& value : result[row]) sum += value = std::exp(value);
    for (float& value : result[row]) value /= sum;
  }
  return result;
}

SparseRows Generator::sparse(const std::vector<int>& lengths, std::int32_t columns, float low,
                             float high) {
  SparseRows rows{columns};
  for (const int length : lengths) {
    std::map<std::int32_t, float> entries;
    while (std::ssize(entries) < length) entries[below(columns)] = between(low, high);
    add_row(rows, entries);
  }
  return rows;
}

SparseRows Generator::bags(const std::vector<int>& lengths, std::int32_t words) {
  SparseRows rows{words};
  for (const int length : lengths) {
    std::map<std::int32_t, float> counts;
    for (int i = 0; i < length; ++i) ++counts[below(1 + below(1 + below(words)))];
    add_row(rows, counts);
  }
  return rows;
}

std::vector<std::uint16_t> Generator::topics(std::size_t tokens, std::int32_t count) {
  std::vector<std::uint16_t> result(tokens);
  for (std::uint16_t& topic : result) topic = below(count);
  return result;
}

Dataset Shop::generate() const {
  Generator random;
  const auto same_shelf = [&](int as, int count) {
    return random.below(count / kShelves) * kShelves + as % kShelves;
  };

  Corpus corpus{named("i", 1, items), named("Title ", 1, items), named("w", 0, words), {words}};
  for (int item = 1; item < items; ++item) {
    std::map<std::int32_t, float> counts;
    for (int i = 0; i < 20; ++i) ++counts[same_shelf(item, words)];
    add_row(corpus.bags, counts);
  }

  const int liked = items - kColdItems;
  Likes likes{named("u", 0, users), named("i", 0, liked), {liked}};
  for (int user = 0; user < users; ++user) {
    std::map<std::int32_t, float> own{{user % liked, 1}};
    while (own.size() < 6) own[same_shelf(user, liked)] = 1;
    add_row(likes.by_user, own);
  }
  return {std::move(corpus), std::move(likes)};
}

int Shop::shelf_of(std::string_view id) { return std::stoi(std::string(id.substr(1))) % kShelves; }

}  // namespace topick::test
