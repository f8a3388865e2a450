#include <fmt/format.h>

#include <filesystem>
#include <limits>

#include "commands.hpp"
#include "console.hpp"

namespace topick::cli {
namespace {

void check_output(const Train& call) {
  using Path = std::filesystem::path;
  for (const Path& input : {call.likes.path, call.documents.path, call.documents.vocabulary,
                            Path(call.titles), Path(call.stop_words)}) {
    if (std::error_code absent; std::filesystem::equivalent(input, call.output, absent)) {
      throw InputError(fmt::format("-o {} would overwrite an input", call.output));
    }
  }
  check_writable(call.output);
}

Dataset read_dataset(const Train& call, const ModelInfo& model, const Notes& notes) {
  Dataset data;
  if (!call.likes.path.empty()) data.likes = read_likes(call.likes, notes);
  if (!call.titles.empty()) {
    data.titles = read_titles({.path = call.titles, .id_column = call.documents.id_column}, notes);
  }
  if (call.documents.path.empty()) return data;
  if (model.inputs == Inputs::kLikes) {
    notes(model.name + " takes only titles from --docs; ctr learns from the text");
    if (call.titles.empty()) data.titles = read_titles(call.documents, notes);
    return data;
  }
  TextSettings text = call.text;
  if (call.stop_words == "none") {
    text.stop_words.emplace();
  } else if (!call.stop_words.empty()) {
    text.stop_words = read_words(call.stop_words);
  }
  data.documents = read_documents(call.documents, text, notes);
  return data;
}

}  // namespace

void run(const Train& call, const Common& common) {
  // Everything that can be wrong with the call is found before the slow parts.
  const ModelInfo& info = model_info(call.model);
  info.check_inputs(!call.documents.path.empty(), !call.likes.path.empty());
  check_options(info.options, call.options);
  check_output(call);
  const Device device = open_device(common, std::numeric_limits<double>::infinity());

  const Observer observer = observer_for(common);
  const Dataset data = read_dataset(call, info, observer.notes);
  const Model model = train(call.model, data, call.options, device, observer);
  model.save(call.output);
  observer.notes("saved " + call.output);
  if (common.json) run(Info{call.output}, common);
}

}  // namespace topick::cli
