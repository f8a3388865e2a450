#include "models/hybrid/blend.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/philox.hpp"
#include "models/hybrid/signals.hpp"

namespace topick::hybrid {
namespace {

constexpr int kUnits = 16;
constexpr int kLinear = kUnits;
constexpr std::int64_t kBatch = 256;
constexpr std::int64_t kLeastEpochSteps = 100;
constexpr std::int64_t kMostEpochSteps = 2000;
constexpr float kRate = 0.01F;
// A Gaussian prior on the hidden units, which leaves a small data set with the linear part.
constexpr float kUnitPenalty = 30;

}  // namespace

void Examples::append(const Examples& more) {
  signals.append(more.signals);
  liked.insert(liked.end(), more.liked.begin(), more.liked.end());
  offsets.insert(offsets.end(), more.offsets.begin(), more.offsets.end());
}

Matrix starting_blend(int signals, std::uint64_t seed) {
  Matrix layers(signals + 2, kUnits + 1);
  Random{seed, Stream::kBlend}.for_each(0, std::int64_t{signals} * kUnits,
                                        [&](std::int64_t i, std::uint32_t word) {
                                          layers[i / kUnits][i % kUnits] = unit_float(word) - 0.5F;
                                        });
  for (const auto& [signal, weight] : {std::pair{kVector, 1.0F},
                                       {kUserNeighbours, 0.5F},
                                       {kItemNeighbours, 0.2F},
                                       {kItemLikes, 0.05F},
                                       {kNeighboursVector, 0.3F},
                                       {kRidge, 0.3F}}) {
    if (signal < signals) layers[signal][kLinear] = weight;
  }
  layers[signals][kLinear] = -6;
  return layers;
}

BlendFit::BlendFit(Examples examples, MatrixView start, std::uint64_t seed)
    : examples_(std::move(examples)),
      seed_(seed),
      layers_(0, start.columns),
      momentum_(start.rows, start.columns),
      variance_(start.rows, start.columns) {
  layers_.append(start);
  Matrix& signals = examples_.signals;
  for (std::int64_t signal = 0; signal < signals.columns; ++signal) {
    double sum = 0;
    double squares = 0;
    for (std::int64_t i = 0; i < signals.rows; ++i) {
      sum += signals[i][signal];
      squares += static_cast<double>(signals[i][signal]) * signals[i][signal];
    }
    const double mean = means_.emplace_back(sum / signals.rows);
    // The floor keeps a signal that hardly varied here from swamping the rest where it does.
    const double deviation =
        deviations_.emplace_back(std::sqrt(std::max(squares / signals.rows - mean * mean, 0.01)));
    for (std::int64_t i = 0; i < signals.rows; ++i)
      signals[i][signal] = (signals[i][signal] - mean) / deviation;
    layers_[signals.columns][kLinear] += layers_[signal][kLinear] * mean;
    layers_[signal][kLinear] *= deviation;
  }
}

double BlendFit::loss(std::int64_t example, Matrix& gradient) const {
  const std::span<const float> inputs = examples_.signals[example];
  const std::size_t count = inputs.size();
  std::array<float, kUnits + 1> units{};
  std::ranges::copy(layers_[count], units.begin());
  for (std::size_t i = 0; i < count; ++i) {
    for (int unit = 0; unit <= kUnits; ++unit) units[unit] += inputs[i] * layers_[i][unit];
  }
  const std::span<const float> outputs = layers_[count + 1];
  float odds = units[kLinear] + examples_.offsets[example];
  for (int unit = 0; unit < kUnits; ++unit) odds += outputs[unit] * std::max(units[unit], 0.0F);
  const float liked = examples_.liked[example];
  if (gradient.rows == 0)
    return std::max(odds, 0.0F) + std::log1p(std::exp(-std::abs(static_cast<double>(odds)))) -
           liked * odds;

  const float error = 1 / (1 + std::exp(-odds)) - liked;
  for (int unit = 0; unit < kUnits; ++unit) {
    gradient[count + 1][unit] += error * std::max(units[unit], 0.0F);
    units[unit] = units[unit] > 0 ? error * outputs[unit] : 0;
  }
  units[kLinear] = error;
  for (std::size_t i = 0; i <= count; ++i) {
    const float input = i < count ? inputs[i] : 1;
    float* const row = gradient[i].data();
    for (int unit = 0; unit <= kUnits; ++unit) row[unit] += input * units[unit];
  }
  return 0;
}

void BlendFit::run_epoch(std::int64_t epoch) {
  const std::int64_t steps = std::clamp(examples() / kBatch, kLeastEpochSteps, kMostEpochSteps);
  const Random random{seed_, Stream::kBlend, static_cast<std::uint32_t>(1 + epoch)};
  Matrix gradient(layers_.rows, layers_.columns);
  for (std::int64_t step = 0; step < steps; ++step) {
    std::ranges::fill(gradient.values, 0);
    random.for_each(step * kBatch, (step + 1) * kBatch, [&](std::int64_t, std::uint32_t word) {
      loss(below(examples(), word), gradient);
    });
    const float rate = kRate * (1 - static_cast<float>(steps_++) / (steps * kEpochs));
    const float seen = 1 - std::pow(0.99F, steps_);
    for (std::size_t i = 0; i < layers_.values.size(); ++i) {
      const float penalty = i % (kUnits + 1) == kLinear ? 0 : kUnitPenalty / examples();
      const float slope = gradient.values[i] / kBatch + penalty * layers_.values[i];
      momentum_.values[i] += 0.1F * (slope - momentum_.values[i]);
      variance_.values[i] += 0.01F * (slope * slope - variance_.values[i]);
      layers_.values[i] -=
          rate * momentum_.values[i] / (std::sqrt(variance_.values[i] / seen) + 1e-8F);
    }
  }
}

double BlendFit::mean_log_likelihood() const {
  Matrix no_gradient;
  double sum = 0;
  for (std::int64_t example = 0; example < examples(); ++example) sum -= loss(example, no_gradient);
  return sum / examples();
}

void BlendFit::name_state(TrainerState& state) {
  state.keep("layers", layers_);
  state.keep("momentum", momentum_);
  state.keep("variance", variance_);
  state.keep("adam_steps", steps_);
}

Matrix BlendFit::blend() const {
  Matrix blend = layers_;
  for (std::size_t signal = 0; signal < means_.size(); ++signal) {
    for (int unit = 0; unit <= kUnits; ++unit) {
      blend[signal][unit] /= deviations_[signal];
      blend[means_.size()][unit] -= blend[signal][unit] * means_[signal];
    }
  }
  return blend;
}

}  // namespace topick::hybrid
