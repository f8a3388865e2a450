#include "commands.hpp"
#include "long_run.hpp"

namespace topick::cli {
namespace {

struct Train {
  void declare(Flags flags) {
    flags.path("-o,--output", output, "Where to save the model").required();
    declare_options(flags, *info, options);
    files.declare(flags);
    files.text.declare(flags);
    long_run.declare(flags);
  }

  void run(const Common& common) const {
    // Everything that can be wrong with the call is found before the slow parts.
    const Inputs used = info->inputs_from(files.given());
    check_options(info->options, options);
    const Observer observer = observer_for(common);
    long_run.carry_out(output, files, observer.notes, [&](Run& run) {
      run.check(info->name, options);
      [[maybe_unused]] const auto card = start_card(common.device, files.bytes());
      const Dataset data = files.read(used, observer.notes);
      const Device device = open_device(common, training_job(info->name, data, options));
      const Model model = run.train(info->name, data, options, device, observer);
      if (common.json) print_info(model, true);
    });
  }

  const ModelInfo* info;
  std::filesystem::path output;
  DataFiles files;
  Options options;
  LongRun long_run;
};

}  // namespace

void add_train(Flags program) {
  Flags family = program.family("train", "Train a model");
  for (const ModelInfo* info : models()) family.command(info->name, info->summary, Train{info});
}

}  // namespace topick::cli
