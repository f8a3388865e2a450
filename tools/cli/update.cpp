#include "topick/update.hpp"

#include "commands.hpp"
#include "long_run.hpp"

namespace topick::cli {
namespace {

struct Update {
  void declare(Flags flags) {
    declare_model_file(flags, path);
    flags.path("-o,--output", output, "Where to save the model; in place of FILE if not given");
    flags.value("--iterations", iterations, "Sweeps over the data (chosen from how much is new)")
        .within(1, 1e9);
    files.declare(flags);
    long_run.declare(flags);
  }

  void run(const Common& common) const {
    if (files.given() == Inputs{} && files.titles.empty() && !iterations)
      throw InputError("there is nothing to add; give --likes, --ratings, --docs or --titles");
    const Observer observer = observer_for(common);
    long_run.carry_out(output.empty() ? path : output, files, observer.notes, [&](Run& run) {
      [[maybe_unused]] const auto card = start_card(common.device, files.bytes());
      const Model model = Model::load(path);  // only now, when no other update can replace it
      const Dataset added = read(model, observer.notes);
      const Device device = open_device(common, updating_job(model, added, iterations));
      const Model updated = run.update(model, added, iterations, device, observer);
      if (common.json) print_info(updated, true);
    });
  }

  Dataset read(const Model& model, const Notes& notes) const {
    if (!files.given().documents || !inputs_of(model).documents) return files.read({}, notes);
    DataFiles others = files;
    others.documents.path.clear();
    Dataset added = others.read({}, notes);
    added.documents = read_added_documents(model, files.documents, notes);
    return added;
  }

  std::filesystem::path path, output;
  std::optional<std::int32_t> iterations;
  DataFiles files;
  LongRun long_run;
};

}  // namespace

void add_update(Flags program) {
  program.command<Update>("update", "Add users, items, likes and words to a model");
}

}  // namespace topick::cli
