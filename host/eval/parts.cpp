#include "eval/parts.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "eval/chance.hpp"
#include "eval/times.hpp"
#include "text/wording.hpp"
#include "topick/error.hpp"

namespace topick {
namespace {

using enum Part;

void check(const SplitSettings& settings, std::int32_t fold) {
  if (!(settings.test_share > 0 && settings.test_share < 1))
    throw InputError("--test-share must be above 0 and below 1");
  if (!(settings.cold_share >= 0 && settings.cold_share < 1))
    throw InputError("--cold-share must be at least 0 and below 1");
  if (settings.cold_share > 0 && settings.by != SplitBy::kRandom)
    throw InputError("--cold-share is only for a random split");
  if (fold < 0 || fold >= settings.folds) throw InputError("there is no such fold");
  if (settings.folds > 1 && settings.by == SplitBy::kTime)
    throw InputError("a split by time has one test, the latest share; leave out --folds");
}

void require_both_sides(std::span<const Part> parts) {
  for (const Part part : {kTrain, kTest}) {
    if (std::ranges::find(parts, part) != parts.end()) continue;
    throw InputError(fmt::format("this split would leave nothing to {}; it needs more data",
                                 part == kTrain ? "train on" : "test"));
  }
}

std::int64_t share_of(std::int64_t count, double share) {
  return share == 0 || count < 2
             ? 0
             : std::clamp<std::int64_t>(std::llround(count * share), 1, count - 1);
}

Random chance(const SplitSettings& settings, std::uint32_t step) {
  return {static_cast<std::uint64_t>(settings.seed), Stream::kEvaluation, step};
}

/// Holds out the places [first, last) of one random order, so that folds do not overlap.
std::vector<Part> draw(std::int64_t count, std::int64_t first, std::int64_t last, Random random) {
  std::vector<Part> parts(count, kTrain);
  std::fill(parts.begin() + first, parts.begin() + last, kTest);
  shuffle(std::span(parts), random);
  return parts;
}

std::vector<Part> draw(std::int64_t count, const SplitSettings& settings, std::int32_t fold) {
  const std::int64_t last = settings.folds == 1 ? share_of(count, settings.test_share)
                                                : count * (fold + 1) / settings.folds;
  return draw(count, count * fold / settings.folds, last, chance(settings, 0));
}

std::span<Part> of_user(std::vector<Part>& entries, SparseView by_user, std::int32_t user) {
  return std::span(entries).subspan(by_user.offsets[user], by_user.length(user));
}

std::vector<Part> at_random(SparseView by_user, const SplitSettings& settings, std::int32_t fold) {
  std::vector<Part> entries = draw(by_user.entries(), settings, fold);
  for (std::int32_t user = 0; user < by_user.rows(); ++user) {
    const std::span<Part> own = of_user(entries, by_user, user);
    if (!own.empty() && std::ranges::find(own, kTrain) == own.end())
      own[draw_below(own.size(), chance(settings, 1)(user))] = kTrain;
  }
  return entries;
}

std::vector<Part> by_time(std::int64_t count, LabelsView times, double share) {
  if (times.size() != count)
    throw InputError("a split by time needs a column of times; name it 'time' in a header");
  std::vector<double> moments(count);
  for (std::int32_t i = 0; i < count; ++i) {
    const std::optional<double> moment = to_time(times[i]);
    if (!moment) {
      throw InputError(fmt::format(
          "cannot order the time {}; write a number, or the year first: 2020-01-31 09:30:00",
          excerpt(times[i])));
    }
    moments[i] = *moment;
  }
  std::vector<double> ordered = moments;
  const auto cut = ordered.end() - std::max<std::int64_t>(share_of(count, share), 1);
  std::ranges::nth_element(ordered, cut);
  // Equal times stay on one side: the test's, unless nothing is earlier.
  const bool tests_cut = std::ranges::min(ordered) < *cut;
  if (!tests_cut && std::ranges::max(ordered) == *cut)
    throw InputError("all the times are the same, so nothing can be split by time");
  std::vector<Part> entries(count);
  std::ranges::transform(moments, entries.begin(), [&](double moment) {
    return moment > *cut || (tests_cut && moment == *cut) ? kTest : kTrain;
  });
  return entries;
}

std::vector<Part> by_users(SparseView by_user, const SplitSettings& settings, std::int32_t fold) {
  std::vector<std::int32_t> divisible;
  for (std::int32_t user = 0; user < by_user.rows(); ++user) {
    if (by_user.length(user) >= 2) divisible.push_back(user);
  }
  const std::vector<Part> users = draw(std::ssize(divisible), settings, fold);
  std::vector<Part> entries(by_user.entries(), kTrain);
  for (std::uint32_t i = 0; i < divisible.size(); ++i) {
    if (users[i] == kTrain) continue;
    const std::span<Part> own = of_user(entries, by_user, divisible[i]);
    std::ranges::fill(own, kKnown);
    std::ranges::fill(own.first(own.size() / 2), kTest);
    shuffle(own, chance(settings, i + 1));
  }
  return entries;
}

}  // namespace

EntryParts assign_entries(SparseView by_user, LabelsView times, const SplitSettings& settings,
                          std::int32_t fold) {
  check(settings, fold);
  EntryParts parts{std::vector(by_user.entries(), kTrain), std::vector(by_user.columns, kTrain)};
  switch (settings.by) {
    case SplitBy::kRandom:
      parts = {at_random(by_user, settings, fold),
               draw(by_user.columns, 0, share_of(by_user.columns, settings.cold_share),
                    chance(settings, 2))};
      break;
    case SplitBy::kTime:
      parts.entries = by_time(by_user.entries(), times, settings.test_share);
      break;
    case SplitBy::kItems:
      parts.items = draw(by_user.columns, settings, fold);
      break;
    case SplitBy::kUsers:
      parts.entries = by_users(by_user, settings, fold);
      break;
  }
  for (std::int64_t entry = 0; entry < by_user.entries(); ++entry) {
    if (parts.items[by_user.indices[entry]] == kTest) parts.entries[entry] = kTest;
  }
  require_both_sides(parts.entries);
  return parts;
}

std::vector<Part> assign_documents(std::int32_t count, const SplitSettings& settings,
                                   std::int32_t fold) {
  check(settings, fold);
  if (settings.by != SplitBy::kRandom || settings.cold_share > 0)
    throw InputError("documents alone can only be split at random; give --likes or --ratings");
  std::vector<Part> parts = draw(count, settings, fold);
  require_both_sides(parts);
  return parts;
}

}  // namespace topick
