#include "topick/run.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "train/journal.hpp"
#include "train/train_from.hpp"

namespace topick {
namespace {

namespace fs = std::filesystem;

/// Returns why it failed, or nothing.
std::string try_to_save(const Model& model, const fs::path& path) {
  try {
    model.save(path);
    return "";
  } catch (const Error& failure) {
    return failure.what();
  }
}

/// Saves the model in a new private folder for temporary files. Returns where, or nothing.
fs::path rescue(const Model& model, const fs::path& name) {
  std::error_code ignored;
  for (const fs::path& place : {fs::temp_directory_path(ignored), fs::path("/var/tmp")}) {
    std::string folder = place / "topick-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) continue;
    if (try_to_save(model, folder / name).empty()) return folder / name;
    fs::remove(folder, ignored);
  }
  return {};
}

}  // namespace

Run::Run(RunSettings settings, Notes notes)
    : journal_(std::make_unique<Journal>(std::move(settings), std::move(notes))) {}

Run::~Run() = default;

void Run::check(std::string_view name, const Options& options) const {
  journal_->check({std::string(name), check_options(model_info(name).options, options)});
}

Model Run::train(std::string_view name, const Dataset& data, const Options& options,
                 const Device& device, const Observer& observer) {
  return finish(Model(train_from(nullptr, name, data, options, device, observer, journal_.get())));
}

Model Run::finish(Model model) {
  const RunSettings& settings = journal_->settings();
  if (const std::string failure = try_to_save(model, settings.output); !failure.empty()) {
    std::error_code ignored;
    const fs::path spare = rescue(model, settings.output.filename());
    if (spare.empty()) {
      throw Error(failure + (fs::exists(settings.checkpoint, ignored)
                                 ? "; the checkpoint stands, so mend that and add --resume"
                                 : ""));
    }
    // The disk may have room for the model once the checkpoint is gone.
    journal_->notes()(fmt::format("{}; {} holds the model for now", failure, spare.string()));
    journal_->discard();
    if (!try_to_save(model, settings.output).empty())
      throw Error(fmt::format("{}; the model is saved as {} instead", failure, spare.string()));
    fs::remove_all(spare.parent_path(), ignored);
  }
  journal_->discard();
  journal_->notes()("saved " + settings.output.string());
  return model;
}

}  // namespace topick
