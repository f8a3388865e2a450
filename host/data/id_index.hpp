#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "data/fields.hpp"
#include "text/label_index.hpp"

namespace topick {

/// How many of `label(0)` to `label(count - 1)` differ.
std::int32_t count_distinct(std::int32_t count, auto label) {
  LabelIndex distinct;
  for (std::int32_t i = 0; i < count; ++i) distinct.add(label(i));
  return distinct.size();
}

/// Numbers ids in order of first appearance. Most files have small whole numbers for ids, and
/// those are found without hashing.
class IdIndex {
 public:
  /// -1 if `id` is new.
  std::int32_t find(std::string_view id) const {
    const std::int64_t value = small_value_of(id);
    return value < 0 ? labels_.find(id) : find_small(value);
  }

  std::int32_t add(std::string_view id) {
    const std::int64_t value = small_value_of(id);
    if (value < 0) return labels_.add(id);
    if (value >= std::ssize(by_value_)) by_value_.resize(value + 1, -1);
    if (by_value_[value] < 0) by_value_[value] = labels_.add(id);
    return by_value_[value];
  }

  /// Adds the id that spells `value`.
  std::int32_t add(std::int32_t value) {
    const std::int32_t number = find_small(value);
    return number >= 0 ? number : add(std::to_string(value));
  }

  std::int32_t size() const { return labels_.size(); }
  Labels release() && { return std::move(labels_).release(); }

 private:
  static constexpr std::int64_t kSmallValues = 1 << 22;

  /// -1 unless `id` is the usual spelling of a small number.
  static std::int64_t small_value_of(std::string_view id) {
    if (id.size() > 1 && id[0] == '0') return -1;
    const std::int64_t value = take_digits(id);
    return id.empty() && value < kSmallValues ? value : -1;
  }

  std::int32_t find_small(std::int64_t value) const {
    return value < std::ssize(by_value_) ? by_value_[value] : -1;
  }

  LabelIndex labels_;
  std::vector<std::int32_t> by_value_;
};

/// The ids of a block, while other threads read the index too. New ones get negative numbers, until
/// `settle` adds them in the file's order.
class BlockIds {
 public:
  std::int32_t number(std::string_view id, const IdIndex& index) {
    // In a file that is sorted by user, the last new id is the likeliest.
    if (!last_.empty() && last_.back() == id.back() && last_ == id) return -new_ids_.size();
    if (const std::int32_t known = index.find(id); known >= 0) return known;
    new_ids_.push_back(last_ = id);
    return -new_ids_.size();
  }

  /// `numbers` is a range of references to all the numbers that were given.
  void settle(IdIndex& index, auto&& numbers) const {
    if (new_ids_.empty()) return;
    std::vector<std::int32_t> settled(new_ids_.size());
    for (std::int32_t i = 0; i < new_ids_.size(); ++i) settled[i] = index.add(new_ids_[i]);
    for (std::int32_t& number : numbers) {
      if (number < 0) number = settled[-number - 1];
    }
  }

 private:
  Labels new_ids_;
  std::string last_;
};

}  // namespace topick
