// Settings as JSON, for the model file and for whatever describes a model.
#pragma once

#include <nlohmann/json.hpp>

#include "topick/dataset.hpp"
#include "topick/options.hpp"

namespace topick {

using Json = nlohmann::ordered_json;

Json as_json(const Options& options);
Json as_json(const TextSettings& text);
Options options_from_json(const Json& json);
TextSettings text_settings_from_json(const Json& json);

}  // namespace topick
