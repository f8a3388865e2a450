#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "console.hpp"
#include "results.hpp"

namespace topick::cli {

void run(const Export& call, const Common& common) {
  const std::vector<std::string> files =
      export_model(Model::load(call.model), call.format, call.folder);
  notes_for(common)(fmt::format("wrote {} in {}", fmt::join(files, ", "), call.folder));
  if (common.json) print_json(files);
}

}  // namespace topick::cli
