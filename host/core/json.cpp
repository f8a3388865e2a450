#include "core/json.hpp"

namespace topick {

NLOHMANN_JSON_SERIALIZE_ENUM(Segmentation, {{Segmentation::kWords, "words"},
                                            {Segmentation::kCharacters, "characters"},
                                            {Segmentation::kSpaces, "spaces"}})
NLOHMANN_JSON_SERIALIZE_ENUM(NameRule, {{NameRule::kJoin, "join"},
                                        {NameRule::kSplit, "split"},
                                        {NameRule::kDrop, "drop"}})

Json as_json(const Options& options) {
  Json json = Json::object();
  for (const auto& [name, value] : options.values()) {
    json[name] = std::visit([](const auto& held) { return Json(held); }, value);
  }
  return json;
}

Options options_from_json(const Json& json) {
  Options options;
  for (const auto& [name, value] : json.items()) {
    options.set(name, value.is_boolean()          ? OptionValue(value.get<bool>())
                      : value.is_number_integer() ? OptionValue(value.get<std::int64_t>())
                      : value.is_number()         ? OptionValue(value.get<double>())
                                                  : OptionValue(value.get<std::string>()));
  }
  return options;
}

Json as_json(const TextSettings& text) {
  Json json{{"max_words", text.max_words},
            {"keep_numbers", text.keep_numbers},
            {"segmentation", text.segmentation},
            {"dictionary", text.dictionary},
            {"stemmers", text.stemmers}};
  if (text.names) json["names"] = *text.names;
  if (text.phrase_threshold) json["phrase_threshold"] = *text.phrase_threshold;
  if (text.joins)
    json.update({{"first_names", text.joins->first_names}, {"phrases", text.joins->phrases}});
  if (text.min_documents) json["min_documents"] = *text.min_documents;
  if (text.max_document_share) json["max_document_share"] = *text.max_document_share;
  if (text.stop_words) json["stop_words"] = *text.stop_words;
  return json;
}

TextSettings text_settings_from_json(const Json& json) {
  TextSettings text;
  json.at("max_words").get_to(text.max_words);
  json.at("keep_numbers").get_to(text.keep_numbers);
  const auto read_if_set = [&](const char* key, auto& setting) {
    if (json.contains(key)) json[key].get_to(setting.emplace());
  };
  read_if_set("min_documents", text.min_documents);
  read_if_set("max_document_share", text.max_document_share);
  read_if_set("stop_words", text.stop_words);
  read_if_set("names", text.names);
  read_if_set("phrase_threshold", text.phrase_threshold);
  text.segmentation = json.value("segmentation", text.segmentation);
  text.dictionary = json.value("dictionary", text.dictionary);
  text.stemmers = json.value("stemmers", text.stemmers);
  if (json.contains("phrases")) {
    Joins& joins = text.joins.emplace();
    json.at("first_names").get_to(joins.first_names);
    json.at("phrases").get_to(joins.phrases);
  }
  return text;
}

}  // namespace topick
