#include "flags.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <optional>

namespace topick::cli {
namespace {

// CLI11 would read the id `[a,b]` as a list, so such an argument passes through it with a guard.
constexpr char kGuard = '\x01';

std::string without_guard(std::string text) {
  if (text.ends_with(kGuard)) text.pop_back();
  return text;
}

}  // namespace

Flag Flag::required() { return Flag(option_->required()); }
Flag Flag::needs(Flag other) { return Flag(option_->needs(other.option_)); }
Flag Flag::excludes(Flag other) { return Flag(option_->excludes(other.option_)); }
Flag Flag::split_at_commas() { return Flag(option_->delimiter(',')); }
Flag Flag::one_of(const std::vector<std::string>& choices) {
  return Flag(option_->check(CLI::IsMember(choices)));
}
Flag Flag::shown_as(const std::string& type) { return Flag(option_->type_name(type)); }

Flag Flag::within(double least, double most) {
  return Flag(option_->check([=](const std::string& text) {
    const double number = std::strtod(text.c_str(), nullptr);
    return number >= least && number <= most
               ? ""
               : fmt::format("must be from {} to {}, not '{}'", least, most, text);
  }));
}

template <class T>
Flag Flags::value(const std::string& names, T& variable, const std::string& help) {
  return Flag(app_->add_option(names, variable, help)->transform(without_guard));
}

using Text = const std::string&;
template Flag Flags::value(Text, std::string&, Text);
template Flag Flags::value(Text, std::vector<std::string>&, Text);
template Flag Flags::value(Text, std::int32_t&, Text);
template Flag Flags::value(Text, std::int64_t&, Text);
template Flag Flags::value(Text, double&, Text);
template Flag Flags::value(Text, std::vector<std::int32_t>&, Text);
template Flag Flags::value(Text, std::optional<std::int32_t>&, Text);
template Flag Flags::value(Text, std::optional<double>&, Text);

Flag Flags::callback(const std::string& names, const std::function<void(const std::string&)>& take,
                     const std::string& help) {
  return Flag(app_->add_option_function<std::string>(names, take, help)->transform(without_guard));
}

Flag Flags::toggle(const std::string& names, bool& variable, const std::string& help) {
  return Flag(app_->add_flag(names, variable, help));
}

Flag Flags::on_flag(const std::string& names, const std::function<void()>& take,
                    const std::string& help) {
  return Flag(app_->add_flag_callback(names, take, help));
}

Flag Flags::path(const std::string& names, std::filesystem::path& variable,
                 const std::string& help) {
  // An empty path is a script's unset variable, not a flag left out.
  const auto take = [&variable, names](const std::string& given) {
    if (given.empty()) throw InputError(names + " was given an empty name");
    variable = given;
  };
  return callback(names, take, help).shown_as("FILE");
}

Flag Flags::count(const std::string& names, std::int32_t& variable, std::int32_t least,
                  const std::string& help) {
  return value(names, variable, fmt::format("{} ({})", help, variable)).within(least, INT32_MAX);
}

void Flags::aliases(const std::vector<Alias>& aliases) {
  if (aliases.empty()) return;
  CLI::App* command = app_;
  while (command->get_name().empty()) command = command->get_parent();  // a group has no name
  Flags flags = group("Flags of the original program");
  for (const Alias& alias : aliases) {
    const auto pass_on = [command, alias](const std::string& value) {
      CLI::Option* const ours = command->get_option(alias.ours);
      if (ours->count() > 0)
        throw InputError(fmt::format("{} and {} are the same; give one", alias.name, alias.ours));
      ours->add_result(value)->run_callback();
    };
    const auto ignore = [command, alias](const std::string& /*value*/) {
      notes_for({.quiet = command->count("--quiet") > 0})(
          fmt::format("{} is not needed: {}", alias.name, alias.ours));
    };
    const auto refuse = [alias](const std::string& /*value*/) {
      throw InputError(fmt::format("{} has no meaning here: {}", alias.name, alias.ours));
    };
    switch (alias.kind) {
      using enum Alias::Kind;
      case kSame:
        flags.callback(alias.name, pass_on, "The same as " + alias.ours).shown_as("");
        break;
      case kIgnored:
        flags.app_
            ->add_option_function<std::string>(alias.name, ignore, "Not needed: " + alias.ours)
            ->expected(0, 1)
            ->type_name("");
        break;
      case kRefused:
        flags.app_->add_option_function<std::string>(alias.name, refuse)->expected(0, 1)->group("");
    }
  }
}

Flags Flags::group(const std::string& title) { return Flags(*app_->add_option_group(title)); }
Flags Flags::one_of_group(const std::string& title) {
  return Flags(*app_->add_option_group(title)->require_option(1));
}

Flags Flags::family(const std::string& name, const std::string& summary) {
  return Flags(*app_->require_subcommand(1)->add_subcommand(name, summary));
}

Flags Flags::add_command(const std::string& name, const std::string& summary,
                         const std::function<void(const Common&)>& run) {
  const auto common = std::make_shared<Common>();
  Flags flags = family(name, summary);
  flags.app_->require_subcommand(0)->callback([common, run] {
    if (common->threads) set_threads(*common->threads);
    run(*common);
  });
  Flags general = flags.group("General");
  general.value("--device", common->device, "auto, cpu, cuda or cuda:N");
  general.value("--threads", common->threads, "CPU threads; all cores if not given");
  general.toggle("--json", common->json, "Print results as JSON");
  general.toggle("-q,--quiet", common->quiet, "Print no progress and no notes");
  return flags;
}

bool parse(int argc, const char* const* argv, const std::string& name, const std::string& summary,
           const std::function<void(Flags)>& declare) {
  CLI::App app(summary, name);
  app.set_version_flag("--version", name + " " TOPICK_VERSION);
  declare(Flags(app));
  std::vector<std::string> arguments(std::reverse_iterator(argv + argc),
                                     std::reverse_iterator(argv + 1));
  for (std::string& argument : arguments) {
    if (argument.ends_with(']')) argument += kGuard;
  }
  try {
    app.parse(arguments);
    return true;
  } catch (const CLI::Success& help) {
    app.exit(help);
    return false;
  } catch (const CLI::ParseError& failure) {
    const std::vector<std::string> unknown = app.remaining(true);
    throw InputError(fmt::format("{}; see --help", unknown.empty()
                                                       ? failure.what()
                                                       : "'" + unknown[0] + "' is not known here"));
  }
}

}  // namespace topick::cli
