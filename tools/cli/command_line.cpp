#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>
#include <memory>

#include "commands.hpp"

namespace topick::cli {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "topick " TOPICK_VERSION);
    app_.require_subcommand(1);
    CLI::App& train = *app_.add_subcommand("train", "Train a model")->require_subcommand(1);
    for (const ModelInfo* model : models()) add_train(train, *model);
    add_topics();
    add_recommend();
    add_infer();
    add_export();
    add_model_command<Info>("info", "Describe a model");
    add_command<ListModels>(app_, "models", "List the models that can be trained");
    add_command<ListDevices>(app_, "devices", "List the devices");
  }

  void run(int argc, const char* const* argv) {
    // The parser would only say that a subcommand is missing.
    if (argc > 2 && argv[1] == std::string_view("train") && argv[2][0] != '-') model_info(argv[2]);
    if (argc == 1) throw InputError("a command is needed; see topick --help");
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& help) {
      app_.exit(help);
    } catch (const CLI::ParseError& failure) {
      const std::vector<std::string> unknown = app_.remaining(true);
      throw InputError(
          (unknown.empty() ? failure.what() : "'" + unknown[0] + "' is not known here") +
          std::string("; see --help"));
    }
  }

 private:
  template <class Call>
  struct Command {
    CLI::App& flags;
    Call& call;
  };

  template <class Call>
  Command<Call> add_command(CLI::App& parent, const std::string& name, const std::string& summary) {
    const auto call = std::make_shared<Call>();
    CLI::App& flags = *parent.add_subcommand(name, summary)->callback([this, call] {
      if (common_.threads) set_threads(*common_.threads);
      cli::run(*call, common_);
    });
    CLI::App& general = *flags.add_option_group("General");
    general.add_option("--device", common_.device, "auto, cpu, cuda or cuda:N");
    general.add_option("--threads", common_.threads, "CPU threads; all cores if not given");
    general.add_flag("--json", common_.json, "Print results as JSON");
    general.add_flag("-q,--quiet", common_.quiet, "Print no progress and no notes");
    return {flags, *call};
  }

  template <class Call>
  Command<Call> add_model_command(const std::string& name, const std::string& summary) {
    const Command<Call> command = add_command<Call>(app_, name, summary);
    command.flags.add_option("FILE", command.call.model, "A trained model")->required();
    return command;
  }

  template <class Choice>
  static void add_choice(CLI::App& flags, const std::string& name, Choice& choice,
                         const std::map<std::string, Choice>& names) {
    flags
        .add_option_function<std::string>(
            name, [&choice, names](const std::string& given) { choice = names.at(given); },
            "The format, where it cannot be told from the file")
        ->check(CLI::IsMember(names));
  }

  /// An empty path is a script's unset variable, not a flag left out.
  template <class Path>
  static CLI::Option* add_path(CLI::App& flags, const std::string& name, Path& path,
                               const std::string& help) {
    const auto take = [&path, name](const std::string& given) {
      if (given.empty()) throw InputError(name + " was given an empty name");
      path = given;
    };
    return flags.add_option_function<std::string>(name, take, help)->type_name("FILE");
  }

  static CLI::Option* add_documents(CLI::App& flags, DocumentsFile& file, const std::string& help) {
    CLI::Option* const path = add_path(flags, "--docs", file.path, help);
    add_path(flags, "--vocab", file.vocabulary, "The words of LDA-C documents, one a line")
        ->needs(path);
    add_choice(flags, "--docs-format", file.format,
               {{"table", DocumentsFormat::kTable},
                {"lines", DocumentsFormat::kLines},
                {"ldac", DocumentsFormat::kLdaC}});
    flags.add_option("--id-column", file.id_column, "By name, or by position from 1");
    flags.add_option("--text-columns", file.text_columns, "Likewise")->delimiter(',');
    return path;
  }

  static void add_model_option(CLI::App& flags, const OptionSpec& spec, Options& options) {
    const std::string names = "--" + spec.name + (spec.alias.empty() ? "" : ",--" + spec.alias);
    if (spec.type == OptionType::kFlag) {
      flags.add_flag_callback(names, [&] { options.set(spec.name, true); }, spec.help);
      return;
    }
    const std::string fallback = spec.fallback ? to_string(*spec.fallback) : "chosen from the data";
    flags
        .add_option_function<std::string>(
            names, [&](const std::string& value) { options.set(spec.name, value); },
            spec.help + " (" + fallback + ")")
        ->type_name(spec.type == OptionType::kInteger ? "INT"
                    : spec.type == OptionType::kReal  ? "FLOAT"
                                                      : "TEXT");
  }

  void add_train(CLI::App& train, const ModelInfo& model) {
    auto [flags, call] = add_command<Train>(train, model.name, model.summary);
    call.model = model.name;
    add_path(flags, "-o,--output", call.output, "Where to save the model")->required();
    for (const OptionSpec& spec : model.options) add_model_option(flags, spec, call.options);

    CLI::App& input = *flags.add_option_group("Input");
    add_path(input, "--likes", call.likes.path,
             "A table of user,item[,weight], or lines of 'user item item ...'");
    add_choice(input, "--likes-format", call.likes.format,
               {{"table", LikesFormat::kTable}, {"lists", LikesFormat::kLists}});
    add_documents(input, call.documents, "A table of documents, lines of text, or LDA-C");
    add_path(input, "--titles", call.titles, "A table of items, to take only titles from");

    CLI::App& text = *flags.add_option_group("Text");
    add_path(text, "--stop-words", call.stop_words, "Words to drop, one a line, or 'none'");
    text.add_option("--min-documents", call.text.min_documents, "Drop words in fewer documents");
    text.add_option("--max-document-share", call.text.max_document_share,
                    "Drop words in a larger share of documents");
    text.add_option("--max-words", call.text.max_words, "Keep only the most widespread words");
    text.add_flag("--keep-numbers", call.text.keep_numbers, "Keep tokens that have no letter");
  }

  void add_topics() {
    auto [flags, call] = add_model_command<ShowTopics>("topics", "Show a model's topics");
    flags.add_option("-n,--words", call.words, "Words for each topic (10)")->check(count_from(1));
    flags.add_option("--examples", call.documents, "Typical documents for each topic (0)")
        ->check(count_from(0));
  }

  void add_recommend() {
    auto [flags, call] = add_model_command<Recommend>("recommend", "Recommend items");
    CLI::App& who = *flags.add_option_group("For whom")->require_option(1);
    who.add_option("--user", call.users, "Users that the model knows");
    who.add_flag("--all-users", call.all_users, "Every user that the model knows");
    who.add_option("--liked", call.liked, "A new user who likes these items");
    flags.add_option("-n", call.count, "Items for each user (10)")->check(count_from(1));
    CLI::Option* const candidates =
        add_path(flags, "--candidates", call.candidates, "Recommend only these ids, one a line");
    CLI::Option* const documents =
        add_documents(flags, call.new_items, "New items to add, known by their text");
    flags.add_flag("--only-new", call.only_new, "Recommend only the items of --docs")
        ->needs(documents)
        ->excludes(candidates);
  }

  void add_infer() {
    auto [flags, call] = add_model_command<Infer>("infer", "Find the topics of new documents");
    add_documents(flags, call.documents, "A table of documents, lines of text, or LDA-C")
        ->required();
  }

  void add_export() {
    auto [flags, call] = add_model_command<Export>("export", "Write a model for other programs");
    flags.add_option("--to", call.format, "The format")
        ->required()
        ->check(CLI::IsMember(export_formats()));
    add_path(flags, "-o,--output", call.folder, "The folder to write into")
        ->type_name("DIR")
        ->required();
  }

  static CLI::Validator count_from(std::int32_t least) {
    return CLI::Range(least, INT32_MAX).description("");
  }

  CLI::App app_{"Learns topics from text and tastes from likes, and recommends from both.",
                "topick"};
  Common common_;
};

}  // namespace
}  // namespace topick::cli

int main(int argc, char** argv) {
  return topick::cli::exit_status_of([&] { topick::cli::CommandLine().run(argc, argv); });
}
