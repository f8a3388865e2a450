#include <algorithm>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "inputs.hpp"
#include "results.hpp"

namespace topick::cli {
namespace {

Json list_of(std::span<const Weighted> entries, const Names& names, const char* id_key,
             const char* weight_key) {
  Json json = Json::array();
  for (const auto [index, weight] : entries) {
    json.push_back({{id_key, names.ids[index]}, {weight_key, weight}});
    if (!names.titles.empty()) json.back()["title"] = names.titles[index];
  }
  return json;
}

struct ShowTopics {
  void declare(Flags flags) {
    declare_model_file(flags, file);
    flags.count("-n,--words", word_count, 1, "Words for each topic");
    flags.count("--examples", example_count, 0, "Typical documents for each topic");
  }
  void run(const Common& common) const;

  std::filesystem::path file;
  std::int32_t word_count = 10;
  std::int32_t example_count = 0;
};

void ShowTopics::run(const Common& common) const {
  const Topics topics(Model::load(file));
  const Names words{topics.words(), topics.word_titles()};
  const Names documents{topics.documents(), topics.document_titles()};
  const std::vector<float> shares = topics.shares();
  const auto top_words = topics.top_words(word_count);
  const bool has_examples = example_count > 0;
  const auto examples = has_examples ? topics.top_documents(example_count) : decltype(top_words)();

  if (common.json) {
    Json json = Json::array();
    for (std::int32_t k = 0; k < topics.count(); ++k) {
      json.push_back({{"topic", k},
                      {"share", shares[k]},
                      {"words", list_of(top_words[k], words, "word", "probability")}});
      if (has_examples)
        json.back()["examples"] = list_of(examples[k], documents, "id", "proportion");
    }
    return print_json(json);
  }
  std::vector<std::string> columns{"topic", "share", "words"};
  if (has_examples) columns.emplace_back("examples");
  Results results(output_style(false), columns);
  for (std::int32_t k = 0; k < topics.count(); ++k) {
    results.integer(k).number(shares[k]).text(
        words.join(top_words[k], words.titles.empty() ? " " : " | "));
    if (has_examples) results.text(documents.join(examples[k], " | "));
  }
  results.finish();
}

struct Infer {
  void declare(Flags flags) {
    declare_model_file(flags, file);
    declare_documents(flags, documents, kDocumentsHelp).required();
  }
  void run(const Common& common) const;

  std::filesystem::path file;
  DocumentsFile documents;
};

void Infer::run(const Common& common) const {
  const Model model = Model::load(file);
  const Topics topics(model);
  const Corpus corpus =
      read_new_documents(documents, vocabulary_of(model), model.parts().text, notes_for(common));
  // A document's result must not depend on its batch, so neither may the choice of device.
  const Device device(common.device == "auto" ? "cpu" : common.device);

  std::vector<std::string> columns{"id"};
  for (std::int32_t k = 0; k < topics.count(); ++k) columns.push_back("topic_" + std::to_string(k));
  Results results(output_style(common.json), columns);
  const std::int64_t batch = rows_of_a_batch(topics.count());
  for (std::int64_t first = 0; first < corpus.ids.size(); first += batch) {
    const Matrix proportions = infer(
        model, corpus.bags.view().slice(first, std::min(batch, corpus.ids.size() - first)), device);
    results.in_parallel(proportions.rows, topics.count(), [&](Results& row, std::int64_t i) {
      row.id(corpus.ids[first + i]);
      for (const float proportion : proportions[i]) row.number(proportion);
    });
  }
  results.finish();
}

}  // namespace

void add_topics(Flags program) {
  program.command<ShowTopics>("topics", "Show a model's topics");
  program.command<Infer>("infer", "Find the topics of new documents");
}

}  // namespace topick::cli
