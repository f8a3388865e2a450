#include "data/json_row.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace topick {
namespace {

/// Parser events, unlike a parsed document, keep a number's spelling.
class RowBuilder final : public nlohmann::json::json_sax_t {
 public:
  explicit RowBuilder(JsonRow& row) : row_(row) {}

  std::size_t error_position = 1;

  bool null() override { return depth_ > 0; }
  bool boolean(bool value) override { return append(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override {
    return append(fmt::format_int(value).c_str());
  }
  bool number_unsigned(number_unsigned_t value) override {
    return append(fmt::format_int(value).c_str());
  }
  bool number_float(number_float_t /*value*/, const string_t& text) override {
    return append(text);
  }
  bool string(string_t& text) override { return append(text); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return ++depth_ > 0; }
  bool start_array(std::size_t /*size*/) override { return depth_++ > 0; }
  bool end_object() override { return depth_-- > 0; }
  bool end_array() override { return depth_-- > 0; }

  bool key(string_t& name) override {
    if (depth_ > 1) return true;
    row_.keys.push_back(name);
    row_.values.push_back("");
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    error_position = position;
    return false;
  }

 private:
  bool append(std::string_view text) {
    if (depth_ == 0) return false;
    Labels& values = row_.values;
    if (!values[values.size() - 1].empty()) values.bytes += '\n';
    values.bytes += text;
    values.offsets.back() = std::ssize(values.bytes);
    return true;
  }

  JsonRow& row_;
  std::int64_t depth_ = 0;
};

}  // namespace

std::optional<std::string> JsonRow::parse(std::string_view line) {
  for (Labels* labels : {&keys, &values}) {
    labels->bytes.clear();
    labels->offsets.resize(1);
  }
  RowBuilder builder(*this);
  if (nlohmann::json::sax_parse(line, &builder)) return std::nullopt;
  return fmt::format("expected one whole JSON object on the line; it goes wrong at byte {}",
                     builder.error_position);
}

}  // namespace topick
