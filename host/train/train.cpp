#include "topick/train.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cmath>

#include "core/checks.hpp"
#include "models/model_spec.hpp"
#include "topick/error.hpp"
#include "train/train_from.hpp"

namespace topick {
namespace {

using Clock = std::chrono::steady_clock;

// Reports wait until their objective would be at most this share of the time.
constexpr double kMostReportingShare = 0.03;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void fit(Trainer& trainer, Backend& backend, const Observer& observer) {
  Stage stage = trainer.stage();
  const Clock::time_point start = Clock::now();
  double reporting = 0;
  double next_report = observer.interval;
  for (std::int64_t done = 1; done <= stage.steps; ++done) {
    trainer.step(done - 1);
    if (trainer.has_settled()) stage.steps = done;
    if (!observer.progress || (done < stage.steps && seconds_since(start) < next_report)) continue;

    backend.synchronize();
    const double before = seconds_since(start);
    const double objective = trainer.objective();
    if (!std::isfinite(objective)) {
      throw Error(fmt::format("training diverged at sweep {} of {}", done, stage.name));
    }
    observer.progress({stage, done, before - reporting, objective});
    const double cost = seconds_since(start) - before;
    reporting += cost;
    if (observer.interval > 0) {
      next_report = before + std::max(observer.interval, cost / kMostReportingShare);
    }
  }
}

}  // namespace

ModelParts train_from(const Model* start, std::string_view name, const Dataset& data,
                      const Options& options, const Device& device, const Observer& observer) {
  const ModelSpec& spec = model_spec(name);
  spec.inputs_from(data.inputs());
  ModelParts parts{spec.name, check_options(spec.options, options)};
  check_dataset(data);

  const TrainingContext context{data, device.backend(), observer.notes,
                                [&](Trainer& trainer) { fit(trainer, device.backend(), observer); },
                                start};
  const std::unique_ptr<Trainer> trainer = spec.make_trainer(context, parts.options);
  context.fit(*trainer);
  trainer->snapshot(parts);
  return parts;
}

Model train(std::string_view name, const Dataset& data, const Options& options,
            const Device& device, const Observer& observer) {
  return Model(train_from(nullptr, name, data, options, device, observer));
}

}  // namespace topick
