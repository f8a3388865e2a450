#include "commands.hpp"
#include "inputs.hpp"

namespace topick::cli {
namespace {

struct Import {
  void declare(Flags flags) {
    flags.path("STATE", input.documents.path, "What MALLET's --output-state wrote")
        .shown_as("")
        .required();
    flags.path("-o,--output", output, "Where to save the model").required();
  }

  void run(const Common& common) const {
    input.refuse_to_overwrite(output);
    check_writable(output);
    const Notes notes = notes_for(common);
    const Model model = import_mallet_state(input.documents.path, notes);
    model.save(output);
    notes("saved " + output.string());
    if (common.json) print_info(model, true);
  }

  DataFiles input;
  std::filesystem::path output;
};

}  // namespace

void add_import(Flags program) {
  program.command<Import>("import", "Make a model of MALLET's state.gz, which update can train on");
}

}  // namespace topick::cli
