#include "topick/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "topick/error.hpp"

namespace topick {
namespace {

template <class T>
T typed_value(const Options::Map& values, std::string_view name) {
  const auto found = values.find(name);
  if (found == values.end() || !std::holds_alternative<T>(found->second)) {
    throw InputError(fmt::format("the option '{}' is missing or has the wrong type", name));
  }
  return std::get<T>(found->second);
}

template <class Number>
Number checked_number(const OptionSpec& spec, const std::string& text, std::string_view noun) {
  Number number{};
  const char* const end = text.data() + text.size();
  const auto [stop, failure] = std::from_chars(text.data(), end, number);
  if (failure != std::errc() || stop != end || !(number >= spec.least && number <= spec.most)) {
    throw InputError(fmt::format("--{} must be {} from {} to {}, not '{}'", spec.name, noun,
                                 static_cast<Number>(spec.least), static_cast<Number>(spec.most),
                                 text));
  }
  return number;
}

OptionValue checked_value(const OptionSpec& spec, const OptionValue& value) {
  const std::string text = to_string(value);
  if (spec.type == OptionType::kInteger) {
    return checked_number<std::int64_t>(spec, text, "a whole number");
  }
  if (spec.type == OptionType::kReal) return checked_number<double>(spec, text, "a number");
  const bool is_flag = spec.type == OptionType::kFlag;
  const auto choices = is_flag ? std::vector<std::string>{"true", "false"} : spec.choices;
  if (std::ranges::find(choices, text) == choices.end()) {
    throw InputError(
        fmt::format("--{} must be {}, not '{}'", spec.name, fmt::join(choices, " or "), text));
  }
  return is_flag ? OptionValue(text == "true") : OptionValue(text);
}

}  // namespace

bool Options::flag(std::string_view name) const { return typed_value<bool>(values_, name); }
double Options::real(std::string_view name) const { return typed_value<double>(values_, name); }
std::int64_t Options::integer(std::string_view name) const {
  return typed_value<std::int64_t>(values_, name);
}

Options check_options(std::span<const OptionSpec> specs, const Options& given) {
  Options checked;
  for (const auto& [name, value] : given.values()) {
    const auto spec = std::ranges::find_if(specs, [&key = name](const OptionSpec& candidate) {
      return key == candidate.name || (!key.empty() && key == candidate.alias);
    });
    if (spec == specs.end()) {
      std::string known;
      for (const OptionSpec& candidate : specs) known += " --" + candidate.name;
      throw InputError(fmt::format("this model has no option --{}; it has{}", name, known));
    }
    if (checked.has(spec->name)) {
      throw InputError(fmt::format("--{} and --{} are the same option", spec->name, spec->alias));
    }
    checked.set(spec->name, checked_value(*spec, value));
  }
  for (const OptionSpec& spec : specs) {
    if (spec.fallback) checked.set_if_absent(spec.name, checked_value(spec, *spec.fallback));
  }
  return checked;
}

std::string to_string(const OptionValue& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

}  // namespace topick
