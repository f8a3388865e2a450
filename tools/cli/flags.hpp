// Flags, declared beside the command that takes them. CLI11 does the parsing; it is slow to
// compile, so it stays behind this header.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "console.hpp"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace topick::cli {

class Flag {
 public:
  explicit Flag(CLI::Option* option) : option_(option) {}

  Flag required();
  Flag needs(Flag other);
  Flag excludes(Flag other);
  /// Lets one argument hold several values, as in `a,b,c`.
  Flag split_at_commas();
  Flag within(double least, double most);
  Flag one_of(const std::vector<std::string>& choices);
  /// What help calls the value.
  Flag shown_as(const std::string& type);

 private:
  CLI::Option* option_;
};

/// The flags of a program, of a command, or of a group within one. A name without dashes is a
/// positional argument. Variables must last until the parse.
class Flags {
 public:
  explicit Flags(CLI::App& app) : app_(&app) {}

  /// For strings, numbers, and optionals and vectors of them: see the list in flags.cpp.
  template <class T>
  Flag value(const std::string& names, T& variable, const std::string& help);
  Flag callback(const std::string& names, const std::function<void(const std::string&)>& take,
                const std::string& help);
  Flag toggle(const std::string& names, bool& variable, const std::string& help);
  Flag on_flag(const std::string& names, const std::function<void()>& take,
               const std::string& help);
  Flag path(const std::string& names, std::filesystem::path& variable, const std::string& help);
  Flag count(const std::string& names, std::int32_t& variable, std::int32_t least,
             const std::string& help);

  template <class Choice>
  Flag choice(const std::string& names, Choice& variable,
              const std::map<std::string, Choice>& choices, const std::string& help) {
    std::vector<std::string> keys;
    keys.reserve(choices.size());
    for (const auto& [key, choice] : choices) keys.push_back(key);
    return callback(
               names, [&variable, choices](const std::string& key) { variable = choices.at(key); },
               help)
        .one_of(keys);
  }

  /// Adds another program's flags. Those that they stand for may be declared later.
  void aliases(const std::vector<Alias>& aliases);

  Flags group(const std::string& title);
  /// A group of which exactly one flag must be given.
  Flags one_of_group(const std::string& title);
  /// A word that must be followed by one of its own commands.
  Flags family(const std::string& name, const std::string& summary);

  /// Adds a command with the Common flags. `Call` has `void declare(Flags)` and
  /// `void run(const Common&) const`.
  template <class Call>
  void command(const std::string& name, const std::string& summary, Call initial = {}) {
    const auto call = std::make_shared<Call>(std::move(initial));
    call->declare(add_command(name, summary, [call](const Common& common) { call->run(common); }));
  }

 private:
  Flags add_command(const std::string& name, const std::string& summary,
                    const std::function<void(const Common&)>& run);

  CLI::App* app_;
};

/// Parses a command line, which runs its command. Returns false if it only printed help or the
/// version. Throws InputError for a wrong call.
bool parse(int argc, const char* const* argv, const std::string& name, const std::string& summary,
           const std::function<void(Flags)>& declare);

}  // namespace topick::cli
