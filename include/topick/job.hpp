// Choosing the device that will finish first, without loading a driver to find out.
#pragma once

#include <algorithm>
#include <cstdint>
#include <future>
#include <optional>
#include <string_view>

#include "topick/dataset.hpp"
#include "topick/device.hpp"
#include "topick/model.hpp"
#include "topick/options.hpp"

namespace topick {

/// A rough size for the part of a job that a card could take over.
struct Job {
  double operations = 0;  ///< multiply-adds, or their worth in a CPU thread's time
  /// What even the widest card would take, over steps that must follow one another.
  double least_card_seconds = 0;
  double card_bytes = 0;  ///< the least that a card would have to hold

  Job operator+(const Job& other) const {
    return {operations + other.operations, least_card_seconds + other.least_card_seconds,
            std::max(card_bytes, other.card_bytes)};
  }
  Job operator*(double times) const {
    return {times * operations, times * least_card_seconds, card_bytes};
  }
};

/// Of `train` and `update` with these arguments.
Job training_job(std::string_view name, const Dataset& data, const Options& options = {});
Job updating_job(const Model& model, const Dataset& added,
                 std::optional<std::int64_t> iterations = std::nullopt);

/// As `Device(request)`, but "auto" takes a card only if that has room, and should finish before
/// the CPU's threads do, its start included.
Device device_for(std::string_view request, const Job& job);

/// Starts the card that `request` names on another thread, so that it is ready when files of
/// `input_bytes` have been read; "auto" does so only if those are large. Keep the result until the
/// device is open. Throws InputError at once for a wrong request, or a card without a driver.
[[nodiscard]] std::future<void> start_card(std::string_view request, double input_bytes);

}  // namespace topick
