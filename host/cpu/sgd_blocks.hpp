// Users fall into bands of equal work, and item i into class i % classes. A block has the entries
// of one band and one class, so blocks that share neither share no row (Gemulla et al. 2011).
#pragma once

#include <span>
#include <vector>

#include "backend/sgd_schedule.hpp"

namespace topick::cpu {

struct SgdStep {
  std::int32_t user, item;  ///< the item by its slot
  union {
    float value;
    std::int32_t rival;  ///< likewise
  };
};

class SgdBlocks {
 public:
  /// The counts are powers of two.
  SgdBlocks(SparseView matrix, std::uint64_t seed, std::int32_t bands, std::int32_t classes);

  std::int32_t bands() const { return bands_; }
  std::int32_t classes() const { return classes_; }

  /// A class's items have neighbouring slots: spread out, they would crowd a few cache sets.
  std::int32_t slot_of(std::int32_t item) const {
    return class_of(item) * class_slots_ + (item >> class_bits_);
  }
  std::int32_t slots() const { return classes_ * class_slots_; }

  /// User by user, and each user's entries shuffled.
  std::span<const SgdStep> block(std::int32_t band, std::int32_t kind) const {
    const std::int32_t at = band * classes_ + kind;
    return {steps_.data() + offsets_[at], steps_.data() + offsets_[at + 1]};
  }

 private:
  std::int32_t class_of(std::int32_t item) const { return item & (classes_ - 1); }
  void fill_band(SparseView matrix, Random random, std::int32_t band);

  std::int32_t bands_, classes_, class_bits_, class_slots_;
  std::vector<SgdStep> steps_;
  std::vector<std::int64_t> offsets_;
};

/// A block's steps in the order of one epoch. The block is cut into short windows, which keep a few
/// users' rows in the cache. The windows are shuffled, and so are the steps in each.
class SgdOrder {
 public:
  static constexpr std::int64_t kBatchSteps = 1024;

  SgdOrder(std::span<const SgdStep> block, std::uint64_t key);

  bool is_done() const { return turn_ >= windows_.count; }
  std::span<SgdStep> next(std::span<SgdStep, kBatchSteps> room);

 private:
  std::span<const SgdStep> window(std::int64_t turn) const;

  std::span<const SgdStep> block_;
  std::uint64_t key_;
  std::int64_t shift_;
  Stride windows_;
  std::int64_t turn_ = 0;
};

}  // namespace topick::cpu
