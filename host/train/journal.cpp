#include "train/journal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "train/room.hpp"

namespace topick {
namespace {

namespace fs = std::filesystem;
using Start = RunSettings::Start;

constexpr auto kSuffix = ".checkpoint";
constexpr double kUsualInterval = 60;
constexpr double kMostSavingShare = 0.02;
constexpr double kLeastFileBytes = 256;

RunSettings completed(RunSettings settings) {
  if (settings.checkpoint.empty()) settings.checkpoint = settings.output.string() + kSuffix;
  if (settings.interval && !(*settings.interval >= 0))
    throw InputError("--checkpoint-every must not be negative");
  if (writable_path(settings.output) == writable_path(settings.checkpoint))
    throw InputError("--checkpoint must not name the output");
  return settings;
}

/// Without the number of threads, on which no result depends.
std::string device_name(const Backend& backend) {
  const std::string name = backend.name();
  return name.starts_with("cpu") ? "cpu" : name;
}

std::string place_of(const Checkpoint& checkpoint) {
  return fmt::format("sweep {} of {}", checkpoint.steps_done, checkpoint.stage);
}

}  // namespace

Journal::Journal(RunSettings settings, Notes notes)
    : settings_(completed(std::move(settings))),
      notes_(std::move(notes)),
      output_lock_(settings_.output),
      checkpoint_lock_(settings_.checkpoint) {
  for (const fs::path& path : {settings_.output, settings_.checkpoint}) {
    remove_drafts_of(path);
    check_writable(path);
  }
  require_disk_for(kLeastFileBytes);
  if (settings_.start != Start::kNew || settings_.saves_checkpoints) read_checkpoint();
}

void Journal::read_checkpoint() {
  const std::string path = settings_.checkpoint.string();
  const bool wanted = settings_.start == Start::kResume;
  if (!fs::exists(path)) {
    if (wanted) notes_(fmt::format("there is no {}, so training starts at the beginning", path));
    return;
  }
  // Under another name, what does not open as a checkpoint may be any file of the user's.
  const bool is_ours = path.ends_with(kSuffix);
  const bool restarts = settings_.start == Start::kRestart;
  if (restarts && is_ours) return;
  Checkpoint found;
  try {
    found = Checkpoint::load(path);
  } catch (const InputError& failure) {
    throw InputError(fmt::format(
        "{}; {}", failure.what(),
        is_ours ? "--restart discards it" : "choose another --checkpoint, or remove it"));
  }
  if (restarts) return;
  if (wanted) {
    checkpoint_ = std::move(found);
    waits_ = true;
  } else if (found.seconds >= kUsualInterval) {
    throw InputError(
        fmt::format("{} holds {:.0f} min of training; add --resume to go on from it, or --restart "
                    "to discard it",
                    path, found.seconds / 60));
  } else {
    notes_(fmt::format("discarding {}, which holds under a minute of training", path));
  }
}

void Journal::require_disk_for(double bytes) const {
  if (!settings_.checks_room) return;
  std::error_code absent;
  const std::uintmax_t freed = fs::file_size(settings_.checkpoint, absent);
  require_disk(settings_.output, bytes, absent ? 0 : static_cast<double>(freed));
}

void Journal::refuse(const std::string& why) const {
  throw InputError(fmt::format("cannot resume from {}: {}; --restart discards it",
                               settings_.checkpoint.string(), why));
}

void Journal::check(const Recipe& recipe) const {
  if (!waits_) return;
  if (const std::string found = differences(checkpoint_.recipe, recipe); !found.empty())
    refuse(found);
}

void Journal::begin(Recipe recipe, const Footprint& need, TrainingContext& context) {
  check(recipe);
  require_disk_for(need.model);
  const std::string device = device_name(context.backend);
  if (!waits_) {
    discard();
  } else {
    notes_(fmt::format("resuming after {}", place_of(checkpoint_)));
    if (device != checkpoint_.device) {
      notes_(fmt::format("the run began on {}, so the model will differ from one device's alone",
                         checkpoint_.device));
    }
  }
  checkpoint_.recipe = std::move(recipe);
  checkpoint_.device = device;
  clock_ = Stopwatch(checkpoint_.seconds);
  due_ = clock_.seconds() + settings_.interval.value_or(kUsualInterval);

  saving_bytes_ = settings_.checks_room ? need.checkpoint : 0;
  context_ = &context;
  context.once = std::bind_front(&Journal::once, this);
  context.resumes = std::bind_front(&Journal::resumes, this);
}

bool Journal::resumes(const std::string& stage) const {
  return waits_ && checkpoint_.stage == scope_ + stage;
}

ModelParts Journal::once(const std::string& name, const TrainingContext::Work& work) {
  const std::string path = scope_ + name;
  if (const auto found = checkpoint_.results.find(path); found != checkpoint_.results.end()) {
    if (context_->data.documents) found->second.text = context_->data.documents->text;
    return found->second;
  }
  const std::string outer = std::exchange(scope_, path + "/");
  ModelParts result = work();
  std::erase_if(checkpoint_.results,
                [&](const auto& inner) { return inner.first.starts_with(scope_); });
  scope_ = outer;
  return checkpoint_.results[path] = std::move(result);
}

Journal::Position Journal::enter(Trainer& trainer) {
  const Stage stage = trainer.stage();
  if (!resumes(stage.name)) return {};
  if (checkpoint_.steps_done < 0 || checkpoint_.steps_done > stage.steps)
    refuse(fmt::format("this run has no {}", place_of(checkpoint_)));
  try {
    const Model saved(std::exchange(checkpoint_.state, {}));
    TrainerState state(saved, context_->backend);
    trainer.name_state(state);
  } catch (const InputError& failure) {
    refuse(failure.what());
  }
  waits_ = false;
  return {checkpoint_.steps_done, checkpoint_.stage_seconds};
}

void Journal::between_steps(Trainer& trainer, Position position) {
  if (trainer.stage().steps <= 1) return;
  const bool stops = settings_.should_stop && settings_.should_stop();
  const double now = clock_.seconds();
  if (!settings_.saves_checkpoints) {
    if (stops) throw Stopped("stopped without a checkpoint");
    return;
  }
  if (!stops && now < due_) return;

  std::string failure;
  try {
    save(trainer, position);
  } catch (const std::bad_alloc&) {
    failure = "out of memory";
  } catch (const Error& error) {
    failure = error.what();
  }
  const std::string standing =
      checkpoint_.stage.empty()
          ? "nothing is saved"
          : fmt::format("{} holds {}", settings_.checkpoint.string(), place_of(checkpoint_));
  if (!failure.empty()) failure = fmt::format("a checkpoint failed ({}), so ", failure);
  if (stops) {
    throw Stopped(fmt::format("stopped: {}{}{}", failure, standing,
                              checkpoint_.stage.empty() ? "" : "; add --resume to go on"));
  }
  if (!failure.empty()) notes_(fmt::format("{}{}; training goes on", failure, standing));
  const double cost = clock_.seconds() - now;
  due_ =
      now + cost + settings_.interval.value_or(std::max(kUsualInterval, cost / kMostSavingShare));
}

void Journal::save(Trainer& trainer, Position position) {
  // Under a container's limit, trying would get the whole run killed.
  if (saving_bytes_ > 0 && saving_bytes_ > room_in_memory().bytes) throw std::bad_alloc();
  Checkpoint next{checkpoint_.recipe,
                  checkpoint_.device,
                  clock_.seconds(),
                  checkpoint_.results,
                  scope_ + trainer.stage().name,
                  position.steps,
                  position.seconds};
  TrainerState state(next.state, context_->backend);
  trainer.name_state(state);
  next.save(settings_.checkpoint);
  next.state = {};
  checkpoint_ = std::move(next);
  waits_ = false;

  // It tells as much about the data as the model does.
  std::error_code ignored;
  if (const fs::file_status model = fs::status(settings_.output, ignored); fs::exists(model))
    fs::permissions(settings_.checkpoint, model.permissions(), ignored);
}

void Journal::discard() const {
  std::error_code ignored;
  if (settings_.saves_checkpoints || settings_.start != Start::kNew)
    fs::remove(fs::weakly_canonical(settings_.checkpoint, ignored), ignored);
}

}  // namespace topick
