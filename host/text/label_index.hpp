#pragma once

#define XXH_INLINE_ALL
#include <tsl/robin_set.h>
#include <xxhash.h>

#include <cstdint>
#include <limits>
#include <string_view>

#include "topick/error.hpp"
#include "topick/labels.hpp"

namespace topick {

/// Keeps `rows + 1` within an int32.
constexpr std::int32_t kMaxLabels = std::numeric_limits<std::int32_t>::max() - 1;

inline std::uint64_t hash_of(std::string_view text) {
  return XXH3_64bits(text.data(), text.size());
}

/// For keys made of two numbers, whose low bits alone would crowd a table.
struct NumberHash {
  std::size_t operator()(std::uint64_t number) const { return XXH3_64bits(&number, sizeof number); }
};

/// Numbers strings in order of first appearance. Its table holds numbers, so each is stored once.
class LabelIndex {
 public:
  LabelIndex() = default;
  LabelIndex(const LabelIndex&) = delete;
  LabelIndex& operator=(const LabelIndex&) = delete;

  /// The number of `label`, which is the old `size()` if it is new.
  std::int32_t add(std::string_view label) {
    if (const auto found = numbers_.find(label); found != numbers_.end()) return *found;
    if (size() == kMaxLabels) throw InputError("more than 2,147,483,646 distinct ids or words");
    labels_.push_back(label);
    return *numbers_.insert(size() - 1).first;
  }

  /// -1 if `label` is absent.
  std::int32_t find(std::string_view label) const {
    const auto found = numbers_.find(label);
    return found != numbers_.end() ? *found : -1;
  }

  std::int32_t size() const { return labels_.size(); }
  std::string_view operator[](std::int32_t number) const { return labels_[number]; }
  LabelsView labels() const { return labels_; }
  Labels release() && { return std::move(labels_); }

 private:
  // The table hashes and compares a number as the string that it stands for.
  struct Hash {
    const Labels* labels;
    std::size_t operator()(std::string_view label) const { return hash_of(label); }
    std::size_t operator()(std::int32_t number) const { return hash_of((*labels)[number]); }
  };
  struct Equal {
    using is_transparent = void;
    const Labels* labels;
    bool operator()(std::int32_t left, std::string_view right) const {
      return (*labels)[left] == right;
    }
    bool operator()(std::string_view left, std::int32_t right) const {
      return (*this)(right, left);
    }
    bool operator()(std::int32_t left, std::int32_t right) const { return left == right; }
  };

  Labels labels_;
  tsl::robin_set<std::int32_t, Hash, Equal, std::allocator<std::int32_t>, /*StoreHash=*/true>
      numbers_{0, Hash{&labels_}, Equal{&labels_}};
};

}  // namespace topick
