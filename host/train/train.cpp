#include "topick/train.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/checks.hpp"
#include "models/model_spec.hpp"
#include "topick/error.hpp"
#include "train/journal.hpp"
#include "train/room.hpp"
#include "train/train_from.hpp"

namespace topick {
namespace {

// Reports wait until their objective would be at most this share of the time.
constexpr double kMostReportingShare = 0.03;

void fit(Trainer& trainer, Backend& backend, const Observer& observer, Journal* journal) {
  Stage stage = trainer.stage();
  const Journal::Position first = journal ? journal->enter(trainer) : Journal::Position{};
  const Stopwatch clock(first.seconds);
  double reporting = 0;
  double next_report = first.seconds + observer.interval;
  const auto report = [&](std::int64_t done) {
    backend.synchronize();
    const double before = clock.seconds();
    const double objective = trainer.objective();
    if (!std::isfinite(objective)) {
      throw Error(fmt::format("training diverged at sweep {} of {}", done, stage.name));
    }
    observer.progress({stage, done, before - reporting, objective});
    const double cost = clock.seconds() - before;
    reporting += cost;
    if (observer.interval > 0) {
      next_report = before + std::max(observer.interval, cost / kMostReportingShare);
    }
  };

  for (std::int64_t done = first.steps;; ++done) {
    if (trainer.has_settled()) stage.steps = done;
    const bool is_last = done == stage.steps;
    if (observer.progress && done > first.steps && (is_last || clock.seconds() >= next_report))
      report(done);
    if (journal) journal->between_steps(trainer, {done, clock.seconds() - reporting});
    if (is_last) return;
    trainer.step(done);
  }
}

}  // namespace

ModelParts train_from(const Model* start, std::string_view name, const Dataset& data,
                      const Options& options, const Device& device, const Observer& observer,
                      Journal* journal) {
  const ModelSpec& spec = model_spec(name);
  spec.inputs_from(data.inputs());
  ModelParts parts{spec.name, check_options(spec.options, options)};
  check_dataset(data);

  Backend& backend = device.backend();
  TrainingContext context{data, backend, observer.notes,
                          [&](Trainer& trainer) { fit(trainer, backend, observer, journal); },
                          start};
  const Footprint need = spec.footprint(data, parts.options);
  if (!journal || journal->settings().checks_room)
    require_memory(spec, need, backend, observer.notes);
  if (journal) journal->begin({spec.name, parts.options, digests_of(data, start)}, need, context);
  const std::unique_ptr<Trainer> trainer = spec.make_trainer(context, parts.options);
  context.fit(*trainer);
  trainer->snapshot(parts);
  return parts;
}

Model train(std::string_view name, const Dataset& data, const Options& options,
            const Device& device, const Observer& observer) {
  return Model(train_from(nullptr, name, data, options, device, observer, nullptr));
}

}  // namespace topick
