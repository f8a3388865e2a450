#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "inputs.hpp"
#include "results.hpp"

namespace topick::cli {
namespace {

struct Export {
  void declare(Flags flags) {
    declare_model_file(flags, model);
    flags.value("--to", format, "The format").required().one_of(export_formats());
    flags.path("-o,--output", folder, "The folder to write into").shown_as("DIR").required();
  }

  void run(const Common& common) const {
    const Notes notes = notes_for(common);
    const std::vector<std::string> files = export_model(Model::load(model), format, folder, notes);
    notes(fmt::format("wrote {} in {}", fmt::join(files, ", "), folder.string()));
    if (common.json) print_json(files);
  }

  std::filesystem::path model, folder;
  std::string format;
};

}  // namespace

void add_export(Flags program) {
  program.command<Export>("export", "Write a model for other programs");
}

}  // namespace topick::cli
