#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace topick {

using OptionValue = std::variant<bool, std::int64_t, double, std::string>;
enum class OptionType { kFlag, kInteger, kReal, kChoice };  // in OptionValue's order

/// One of a model's options. Flags, help and checks are all made from these.
struct OptionSpec {
  std::string name;
  OptionType type;
  std::string help;
  std::optional<OptionValue> fallback;  ///< unset: the model chooses it from the data
  double least = 0;
  double most = 0;
  std::vector<std::string> choices;
  std::string alias;
};

/// Named values, such as `{{"topics", 100}, {"beta", 0.01}}`.
class Options {
 public:
  using Map = std::map<std::string, OptionValue, std::less<>>;

  Options() = default;
  Options(std::initializer_list<Map::value_type> values) : values_(values) {}

  void set(std::string name, OptionValue value) { values_[std::move(name)] = std::move(value); }
  void set_if_absent(std::string name, OptionValue value) {
    if (!has(name)) set(std::move(name), std::move(value));
  }

  bool has(std::string_view name) const { return values_.contains(name); }
  bool flag(std::string_view name) const;
  std::int64_t integer(std::string_view name) const;
  double real(std::string_view name) const;
  const Map& values() const { return values_; }
  bool operator==(const Options&) const = default;

 private:
  Map values_;
};

/// Checks names, types and ranges, and adds the fixed defaults. Text is parsed as the option's
/// type, so a command line can be passed on as it is. Throws InputError.
Options check_options(std::span<const OptionSpec> specs, const Options& given);

std::string to_string(const OptionValue& value);

}  // namespace topick
