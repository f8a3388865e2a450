// The commands that only describe: info, models and devices.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "commands.hpp"
#include "inputs.hpp"
#include "results.hpp"

namespace topick::cli {
namespace {

Json describe(const Model& model) {
  Json json{{"model", model.kind()}};
  if (Scorer::offered_by(model)) {
    const Scorer scorer(model);
    json.update({{"users", scorer.users.size()},
                 {"items", scorer.items.size()},
                 {"items_without_likes", scorer.items.size() - scorer.likes.columns},
                 {scorer.of_ratings ? "ratings" : "likes", scorer.likes.entries()}});
    if (scorer.has_vectors()) json["factors"] = scorer.item_vectors.columns;
  }
  if (Topics::offered_by(model)) {
    const Topics topics(model);
    const auto sum = [](std::span<const float> values) {
      return std::accumulate(values.begin(), values.end(), 0.0);
    };
    json.update({{"topics", topics.count()},
                 {"documents", topics.documents().size()},
                 {"words", topics.words().size()},
                 {"tokens", std::llround(sum(topics.tokens()))},
                 {"alpha_sum", sum(topics.alpha())}});
    if (topics.word_prior() > 0) json["beta"] = topics.word_prior();
  }
  for (const auto& [name, value] : model.options().values()) {
    json["options"][name] = std::visit([](const auto& held) { return Json(held); }, value);
  }
  if (const TextSettings& text = model.parts().text; text.min_documents) {
    json["text"] = {{"stop-words", text.stop_words ? text.stop_words->size() : 0},
                    {"min-documents", *text.min_documents},
                    {"max-document-share", text.max_document_share.value_or(1)},
                    {"max-words", text.max_words},
                    {"keep-numbers", text.keep_numbers}};
    for (const auto& [name, value] : describe_words(text)) json["text"][name] = value;
  }
  return json;
}

void write_flat(const Json& json, const std::string& prefix, Results& results) {
  for (const auto& [name, value] : json.items()) {
    if (value.is_object()) {
      write_flat(value, prefix + name + ".", results);
    } else {
      results.id(prefix + name)
          .text(value.is_string()         ? value.get<std::string>()
                : value.is_number_float() ? fmt::format("{:g}", value.get<double>())
                                          : value.dump());
    }
  }
}

struct Info {
  void declare(Flags flags) { declare_model_file(flags, file); }
  void run(const Common& common) const { print_info(Model::load(file), common.json); }

  std::filesystem::path file;
};

struct ListModels {
  void declare(Flags /*flags*/) {}
  void run(const Common& common) const {
    Results results(output_style(common.json), {"model", "needs", "summary"});
    for (const ModelInfo* model : models())
      results.id(model->name).id(model->needs()).text(model->summary);
    results.finish();
  }
};

struct ListDevices {
  void declare(Flags /*flags*/) {}
  void run(const Common& common) const {
    Results results(output_style(common.json), {"device"});
    for (const std::string& line : describe_devices()) results.text(line);
    results.finish();
  }
};

}  // namespace

void print_info(const Model& model, bool as_json) {
  const Json json = describe(model);
  if (as_json) return print_json(json);
  Results results(output_style(false), {"name", "value"});
  write_flat(json, "", results);
  results.finish();
}

void add_describe(Flags program) {
  program.command<Info>("info", "Describe a model");
  program.command<ListModels>("models", "List the models that can be trained");
  program.command<ListDevices>("devices", "List the devices");
}

}  // namespace topick::cli
