#include "cpu/sgd_steps.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/sgd_steps.cpp"
#include <hwy/foreach_target.h>  // Compiles this file once for each instruction set.

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace topick::cpu::HWY_NAMESPACE {
namespace {

template <SgdLoss kLoss>
class Stepper {
 public:
  Stepper(const SgdEpoch& epoch, float least, const SgdRows& users, const SgdRows& items)
      : epoch_(epoch), least_(least), users_(users), items_(items) {
    std::fill(std::fill_n(tiny_, users.factors.columns, 1e-15F), tiny_ + users.factors.stride, 0);
  }

  HWY_INLINE void take(std::span<const SgdStep> steps) const {
    constexpr std::size_t kAhead = 8;
    for (std::size_t i = 0; i < steps.size(); ++i)
      update(steps[i], error_of(steps[i]), steps[std::min(i + kAhead, steps.size() - 1)]);
  }

 private:
  static constexpr bool kRanks = kLoss == SgdLoss::kRanking;

  HWY_INLINE float error_of(SgdStep step) const {
    const float *const user = users_.factors[step.user], *const item = items_.factors[step.item];
    Floats sum = all(0);
    for_each_vector(users_.factors.stride, [&](std::int64_t k) HWY_ATTR {
      Floats v = load(item + k);
      if constexpr (kRanks) v = hn::Sub(v, load(items_.factors[step.rival] + k));
      sum = hn::MulAdd(load(user + k), v, sum);
    });
    const float other_bias = kRanks ? -items_.rows[step.rival].bias : users_.rows[step.user].bias;
    return sgd_error<kLoss>(kRanks ? 1 : step.value,
                            items_.rows[step.item].bias + other_bias + total(sum));
  }

  HWY_INLINE Floats moved(const SgdMove& move, Floats own, Floats other, std::int64_t k) const {
    const Floats kept = hn::MulAdd(all(move.keep), own, load(tiny_ + k));
    return hn::Max(hn::MulAdd(all(move.push), other, kept), all(least_));
  }

  HWY_INLINE void update(SgdStep step, float error, SgdStep soon) const {
    const std::int32_t third = kRanks ? step.rival : step.item;
    const SgdMove of_user(epoch_, users_.rows[step.user], error);
    const SgdMove of_item(epoch_, items_.rows[step.item], error);
    const SgdMove of_rival(epoch_, items_.rows[third], -error);
    items_.rows[step.item].bias = of_item.bias;
    (kRanks ? items_.rows[third] : users_.rows[step.user]).bias =
        (kRanks ? of_rival : of_user).bias;

    float *const user = users_.factors[step.user], *const item = items_.factors[step.item];
    float* const rival = items_.factors[third];
    const auto move = [&](std::int64_t k) HWY_ATTR {
      const Floats u = load(user + k);
      Floats v = load(item + k);
      store(moved(of_item, v, u, k), item + k);
      if constexpr (kRanks) {
        const Floats w = load(rival + k);
        store(moved(of_rival, w, u, k), rival + k);
        v = hn::Sub(v, w);
      }
      store(moved(of_user, u, v, k), user + k);
    };
    hwy::Prefetch(&users_.rows[soon.user]);
    const float *const next_user = users_.factors[soon.user], *const next_item =
                                                                  items_.factors[soon.item];
    if constexpr (kRanks) {
      for_each_vector(users_.factors.stride, move, next_user, next_item,
                      items_.factors[soon.rival]);
    } else {
      for_each_vector(users_.factors.stride, move, next_user, next_item);
    }
  }

  SgdEpoch epoch_;
  float least_;
  SgdRows users_, items_;
  /// Added to each factor, but not to the padding: one that only decays must not turn denormal.
  alignas(64) float tiny_[kMaxRank];
};

HWY_FLATTEN void take_all(std::span<const SgdStep> steps, const SgdSetup& setup,
                          const SgdEpoch& epoch, const SgdRows& users, const SgdRows& items) {
  const float least = setup.least_factor();
  if (setup.loss == SgdLoss::kRanking)
    return Stepper<SgdLoss::kRanking>(epoch, least, users, items).take(steps);
  Stepper<SgdLoss::kSquared>(epoch, least, users, items).take(steps);
}

float product(const float* a, const float* b, std::int64_t size) { return dot(a, b, size); }

}  // namespace
}  // namespace topick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace topick::cpu {

HWY_EXPORT(take_all);
HWY_EXPORT(product);

void take_steps(std::span<const SgdStep> steps, const SgdSetup& setup, const SgdEpoch& epoch,
                const SgdRows& users, const SgdRows& items) {
  HWY_DYNAMIC_DISPATCH(take_all)(steps, setup, epoch, users, items);
}

float score(const SgdRows& users, std::int32_t user, const SgdRows& items, std::int32_t slot) {
  return users.rows[user].bias + items.rows[slot].bias +
         HWY_DYNAMIC_DISPATCH(product)(users.factors[user], items.factors[slot],
                                       users.factors.stride);
}

}  // namespace topick::cpu
#endif
