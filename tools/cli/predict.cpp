#include "topick/predict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "allocator.hpp"
#include "commands.hpp"
#include "inputs.hpp"
#include "results.hpp"

namespace topick::cli {
namespace {

constexpr std::array kFallbacks{"", "unknown user", "unknown item", "unknown user and item"};

void note_fallbacks(const std::vector<Prediction>& predictions, const Notes& notes) {
  const auto count = [&](Unknown unknown) {
    return std::ranges::count(predictions, unknown, &Prediction::unknown);
  };
  const std::int64_t fallbacks = std::ssize(predictions) - count(Unknown::kNothing);
  if (fallbacks == 0) return;
  notes(fmt::format(
      "{} of {} scores are fallbacks: {} for an unknown user, {} for an unknown item, {} for both",
      fallbacks, predictions.size(), count(Unknown::kUser), count(Unknown::kItem),
      count(Unknown::kBoth)));
}

struct Predict {
  void declare(Flags flags) {
    declare_model_file(flags, file);
    declare_pairs(flags, pairs_file, "A table of users and items").required();
    flags.toggle("--mark-fallbacks", mark_fallbacks,
                 "Add a column to CSV that names unknown users and items");
  }

  void run(const Common& common) const {
    keep_freed_memory();
    const Notes notes = notes_for(common);
    const Scorer scorer(Model::load(file));
    const Pairs pairs = read_pairs(pairs_file, notes);
    const std::vector<Prediction> predictions = predict(scorer.model, pairs.users, pairs.items);
    note_fallbacks(predictions, notes);

    const Style style = output_style(common.json);
    const bool marked = mark_fallbacks || style != Style::kCsv;
    std::vector<std::string> columns{"user", "item", "score"};
    if (marked) columns.emplace_back("fallback");
    Results results(style, columns);
    results.in_parallel(pairs.users.size(), std::ssize(columns), [&](Results& row, std::int32_t i) {
      row.id(pairs.users[i]).id(pairs.items[i]).number(predictions[i].score);
      if (marked) row.text(kFallbacks[static_cast<std::size_t>(predictions[i].unknown)]);
    });
    results.finish();
  }

  std::filesystem::path file;
  LikesFile pairs_file;
  bool mark_fallbacks = false;
};

}  // namespace

void add_predict(Flags program) {
  program.command<Predict>("predict", "Score pairs of users and items, such as ratings");
}

}  // namespace topick::cli
