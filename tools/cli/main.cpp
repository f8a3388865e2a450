#include "commands.hpp"

int main(int argc, char** argv) {
  using namespace topick::cli;
  return exit_status_of([&] {
    // The parser would only say that a subcommand is missing.
    if (argc == 1) throw topick::InputError("a command is needed; see topick --help");
    if (argc > 2 && argv[1] == std::string_view("train") && argv[2][0] != '-')
      topick::model_info(argv[2]);

    parse(argc, argv, "topick",
          "Learns topics from text and tastes from likes, and recommends from both.",
          [](Flags program) {
            for (const auto add :
                 {add_train, add_update, add_recommend, add_predict, add_topics, add_explore,
                  add_evaluation, add_tokenize, add_import, add_export, add_describe}) {
              add(program);
            }
          });
  });
}
