#include "inputs.hpp"

namespace topick::cli {

Flag declare_documents(Flags flags, DocumentsFile& file, const std::string& help) {
  const Flag path = flags.path("--docs", file.path, help);
  flags.path("--vocab", file.vocabulary, "The words of LDA-C documents, one a line").needs(path);
  flags.choice("--docs-format", file.format,
               {{"table", DocumentsFormat::kTable},
                {"lines", DocumentsFormat::kLines},
                {"ldac", DocumentsFormat::kLdaC}},
               "Where the file does not show it");
  flags.value("--id-column", file.id_column, "By name, or by position from 1");
  flags.value("--text-columns", file.text_columns, "Likewise").split_at_commas();
  return path;
}

void declare_options(Flags flags, const ModelInfo& model, Options& options) {
  for (const OptionSpec& spec : model.options) {
    const std::string names = "--" + spec.name + (spec.alias.empty() ? "" : ",--" + spec.alias);
    if (spec.type == OptionType::kFlag) {
      flags.on_flag(names, [&] { options.set(spec.name, true); }, spec.help);
      continue;
    }
    const std::string fallback = spec.fallback ? to_string(*spec.fallback) : "chosen from the data";
    flags
        .callback(
            names, [&](const std::string& value) { options.set(spec.name, value); },
            spec.help + " (" + fallback + ")")
        .shown_as(spec.type == OptionType::kInteger ? "INT"
                  : spec.type == OptionType::kReal  ? "FLOAT"
                                                    : "TEXT");
  }
}

void declare_model_file(Flags flags, std::filesystem::path& path) {
  flags.path("FILE", path, "A trained model; name it before any flag that takes a list")
      .shown_as("")
      .required();
}

Labels as_labels(const std::vector<std::string>& ids) {
  Labels labels;
  for (const std::string& id : ids) labels.push_back(id);
  return labels;
}

void DataFiles::declare(Flags flags) {
  Flags input = flags.group("Input");
  input.path("--likes", likes.path,
             "A table of user,item[,weight], or lines of 'user item item ...'");
  input.choice("--likes-format", likes.format,
               {{"table", LikesFormat::kTable}, {"lists", LikesFormat::kLists}},
               "Where the file does not show it");
  input.path("--ratings", ratings, "A table of user,item,rating[,time]");
  declare_documents(input, documents, "A table of documents, lines of text, or LDA-C");
  input.path("--titles", titles, "A table of items, to take only titles from");
}

void DataFiles::declare_text(Flags flags) {
  Flags group = flags.group("Text");
  group.path("--stop-words", stop_words, "Words to drop, one a line, or 'none'");
  group.value("--min-documents", text.min_documents, "Drop words in fewer documents");
  group.value("--max-document-share", text.max_document_share,
              "Drop words in a larger share of documents");
  group.value("--max-words", text.max_words, "Keep only the most widespread words");
  group.toggle("--keep-numbers", text.keep_numbers, "Keep tokens that have no letter");
}

Inputs DataFiles::given() const {
  return {!documents.path.empty(), !likes.path.empty(), !ratings.empty()};
}

void DataFiles::refuse_to_overwrite(const std::filesystem::path& output) const {
  for (const auto& input :
       {likes.path, ratings, documents.path, documents.vocabulary, titles, stop_words}) {
    if (std::error_code absent; std::filesystem::equivalent(input, output, absent)) {
      throw InputError("-o " + output.string() + " would overwrite an input");
    }
  }
}

Dataset DataFiles::read(Inputs wanted, const Notes& notes) const {
  Dataset data;
  if (!likes.path.empty()) data.likes = read_likes(likes, notes);
  if (!ratings.empty()) data.ratings = read_ratings(ratings, notes);
  if (!titles.empty())
    data.titles = read_titles({.path = titles, .id_column = documents.id_column}, notes);
  if (documents.path.empty()) return data;
  if (!wanted.documents) {
    notes("this model takes only titles from --docs; hybrid and ctr learn from the text");
    if (titles.empty()) data.titles = read_titles(documents, notes);
    return data;
  }
  TextSettings settings = text;
  if (stop_words == "none") {
    settings.stop_words.emplace();
  } else if (!stop_words.empty()) {
    settings.stop_words = read_words(stop_words);
  }
  data.documents = read_documents(documents, settings, notes);
  return data;
}

}  // namespace topick::cli
