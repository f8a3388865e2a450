#include "allocator.hpp"
#include "commands.hpp"
#include "inputs.hpp"
#include "results.hpp"
#include "splitting.hpp"

namespace topick::cli {
namespace {

struct SplitCall {
  void declare(Flags flags) {
    flags.path("-o,--output", folder, "The folder to write to").shown_as("DIR").required();
    Flags group = flags.group("Split");
    const Flag share = declare_split(group, settings, "--seed");
    group.value("--folds", settings.folds, "Test each of this many equal parts in turn")
        .within(2, 1000)
        .excludes(share);
    group.value("--cold-share", settings.cold_share,
                "Share of items that a random split also holds out whole (0)");
    files.declare(flags);
  }

  std::vector<SplitFile> write(const Notes& notes) const {
    const Inputs given = files.given();
    if (given == Inputs{} || (given.likes && given.ratings))
      throw InputError("give one of --likes, --ratings and --docs");
    for (const auto& path : split_paths(folder, settings)) files.refuse_to_overwrite(path);
    if (given.documents && (given.likes || given.ratings))
      notes("the documents are not split: train on all of them");
    if (given.likes)
      return write_split(read_timed_likes(files.feedback_in(files.likes.path), notes), settings,
                         folder);
    if (given.ratings)
      return write_split(read_timed_ratings(files.feedback_in(files.ratings), notes), settings,
                         folder);
    return std::visit([&](const auto& read) { return write_split(read, settings, folder); },
                      read_documents_as_given(files.documents, notes));
  }

  void run(const Common& common) const {
    const std::vector<SplitFile> written = write(notes_for(common));
    Results results(output_style(common.json), {"file", "rows"});
    for (const auto& [path, rows] : written) results.id(path.string()).integer(rows);
    results.finish();
  }

  std::filesystem::path folder;
  SplitSettings settings;
  DataFiles files;
};

struct Evaluate {
  void declare(Flags flags) {
    declare_model_file(flags, file);
    flags.value("--at", settings.cutoffs, "Cut-offs of the lists (10,20,100)")
        .split_at_commas()
        .within(1, 1e9);
    flags.on_flag(
        "--no-auc", [this] { settings.auc = false; }, "Skip AUC, which scores every item");
    flags.path("--candidates", candidates, "Rank only these ids, one a line");
    flags.path("--known", known, "Likes or ratings by which to fold in users that are new");
    flags.toggle("--new-items", new_items, "Add --docs to the items, instead of testing on them");
    files.declare(flags);
  }

  TestData read(const Model& model, const Notes& notes) const {
    DataFiles feedback = files;
    feedback.documents.path.clear();
    TestData test{feedback.read({}, notes)};
    if (new_items && !files.given().documents) throw InputError("--new-items needs --docs");
    if (files.given().documents) {
      (new_items ? test.catalogue.new_items : test.held_out.documents) =
          read_new_documents(files.documents, vocabulary_of(model), model.parts().text, notes);
    }
    if ((new_items || !candidates.empty() || !known.empty()) && feedback.given() == Inputs{})
      throw InputError("--candidates, --known and --new-items need --likes or --ratings");
    if (!candidates.empty())
      test.catalogue.candidates = read_item_ids(candidates, files.documents.encoding);
    if (known.empty()) return test;
    if (Scorer(model).of_ratings) {
      test.known.ratings = read_ratings(files.feedback_in(known), notes);
    } else {
      test.known.likes = read_likes(files.feedback_in(known), notes);
    }
    return test;
  }

  void run(const Common& common) const {
    keep_freed_memory();
    const Notes notes = notes_for(common);
    const Model model = Model::load(file);
    const TestData test = read(model, notes);
    const std::optional<Likes>& likes = test.held_out.likes;
    const double queries = likes ? likes->users.size() : 0;
    const Device device =
        open_device(common, likes ? queries * Scorer(model).item_vectors.values().size() : 0);
    const Evaluation evaluation = evaluate(model, test, settings, device, notes);

    Results results(output_style(common.json), {"scope", "metric", "value", "margin"});
    for (const Measure& measure : evaluation.measures) {
      results.id(to_string(measure.scope)).id(measure.name);
      results.number(measure.value).number(measure.margin);
    }
    for (const auto& [scope, name, value] : evaluation.counts)
      results.id(to_string(scope)).id(name).integer(value).integer(0);
    results.finish();
  }

  std::filesystem::path file, candidates, known;
  bool new_items = false;
  EvaluationSettings settings;
  DataFiles files;
};

}  // namespace

Flag declare_split(Flags group, SplitSettings& settings, const std::string& seed_name) {
  group.choice("--by", settings.by,
               {{"random", SplitBy::kRandom},
                {"time", SplitBy::kTime},
                {"items", SplitBy::kItems},
                {"users", SplitBy::kUsers}},
               "What to hold out: a random share, the latest, whole items or whole users (random)");
  group.value(seed_name, settings.seed, "Seed of the split (1)").within(0, 1e18);
  return group.value("--test-share", settings.test_share, "Share to hold out (0.2)");
}

void add_evaluation(Flags program) {
  program.command<SplitCall>("split", "Hold data out for a test");
  program.command<Evaluate>("evaluate", "Measure a model on held-out data");
  add_contests(program);
}

}  // namespace topick::cli
