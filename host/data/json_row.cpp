#include "data/json_row.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <forward_list>

#include "data/splitter.hpp"

namespace topick {

namespace json = simdjson::ondemand;

/// simdjson's On Demand parser, which unlike a parsed document keeps a number's spelling.
class JsonRow::Parser {
 public:
  void parse(std::string_view line, std::vector<Field>& fields) {
    line_.assign(line).append(simdjson::SIMDJSON_PADDING, ' ');
    joined_.clear();
    json::document document = parser_.iterate(line_.data(), line.size(), line_.size());
    for (json::field field : document.get_object()) {
      if (fields.size() == kMaxColumns) throw simdjson::simdjson_error(simdjson::CAPACITY);
      const std::string_view key = field.unescaped_key();
      const std::optional<std::string_view> scalar = scalar_in(field.value());
      if (!scalar) join(field.value(), joined_.emplace_front(), 1);
      fields.push_back({key, scalar ? *scalar : joined_.front()});
    }
    if (document.current_location().error() != simdjson::OUT_OF_BOUNDS)
      throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
  }

 private:
  static constexpr int kMaxDepth = 100;

  static std::optional<std::string_view> scalar_in(json::value& value) {
    const json::json_type type = value.type();
    if (type == json::json_type::array || type == json::json_type::object) return std::nullopt;
    if (type == json::json_type::string) return value.get_string().value();
    const std::string_view token = trimmed(value.raw_json_token());
    if (token == "null") return "";
    if (is_digits(token) || token == "true" || token == "false" || to_number<double>(token))
      return token;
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

std::optional<std::string> JsonRow::parse(std::string_view line) {
  if (!parser_) parser_ = std::make_unique<Parser>();
  fields.clear();
  try {
    parser_->parse(line, fields);
    return std::nullopt;
  } catch (const simdjson::simdjson_error& error) {
    return fmt::format("expected one whole JSON object on the line ({})", error.what());
  }
}

}  // namespace topick
