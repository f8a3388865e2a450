#include "data/json_row.hpp"

#include <simdjson.h>

#include <cmath>
#include <forward_list>
#include <optional>
#include <string>

#include "data/splitter.hpp"

namespace topick {

namespace json = simdjson::ondemand;

/// simdjson's On Demand parser, which unlike a parsed document keeps a number's spelling.
class JsonRow::Parser {
 public:
  void parse(std::string_view line, std::vector<Field>& row) {
    line_.assign(line).append(simdjson::SIMDJSON_PADDING, ' ');
    joined_.clear();
    json::document document = parser_.iterate(line_.data(), line.size(), line_.size());
    for (json::field field : document.get_object()) {
      if (row.size() == kMaxColumns) throw simdjson::simdjson_error(simdjson::CAPACITY);
      const std::string_view key = field.unescaped_key();
      const std::optional<std::string_view> scalar = scalar_in(field.value());
      if (!scalar) join(field.value(), joined_.emplace_front(), 1);
      row.push_back({key, scalar ? *scalar : joined_.front()});
    }
    if (document.current_location().error() != simdjson::OUT_OF_BOUNDS)
      throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
  }

 private:
  static constexpr int kMaxDepth = 100;

  static std::optional<std::string_view> scalar_in(json::value& value) {
    const std::string_view token = trimmed(value.raw_json_token());
    if (token.starts_with('[') || token.starts_with('{')) return std::nullopt;
    if (token.starts_with('"')) return value.get_string().value();
    if (token == "null" || token == "NaN") return "";  // Python writes a missing value so
    if (!std::isnan(to_real(token)) || token == "true" || token == "false") return token;
    throw simdjson::simdjson_error(simdjson::INCORRECT_TYPE);
  }

  static void join(json::value& value, std::string& text, int depth) {
    if (depth > kMaxDepth) throw simdjson::simdjson_error(simdjson::DEPTH_ERROR);
    if (const std::optional<std::string_view> scalar = scalar_in(value)) {
      if (!text.empty() && !scalar->empty()) text += '\n';
      text += *scalar;
    } else if (value.type() == json::json_type::array) {
      for (json::value element : value.get_array()) join(element, text, depth + 1);
    } else {
      for (json::field field : value.get_object()) join(field.value(), text, depth + 1);
    }
  }

  json::parser parser_;
  std::string line_;
  std::forward_list<std::string> joined_;
};

JsonRow::JsonRow() = default;
JsonRow::~JsonRow() = default;

bool JsonRow::parse(std::string_view line) {
  if (!parser_) parser_ = std::make_unique<Parser>();
  fields.clear();
  try {
    parser_->parse(line, fields);
    return true;
  } catch (const simdjson::simdjson_error&) {
    return false;
  }
}

}  // namespace topick
