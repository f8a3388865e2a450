#include <algorithm>
#include <numeric>

#include "allocator.hpp"
#include "commands.hpp"
#include "inputs.hpp"
#include "results.hpp"

namespace topick::cli {
namespace {

constexpr auto kNewUser = "new";

struct Recommend {
  void declare(Flags flags) {
    declare_model_file(flags, file);
    Flags who = flags.one_of_group("For whom");
    who.value("--user", user_ids, "Users that the model knows");
    who.toggle("--all-users", all_users, "Every user that the model knows");
    who.value("--liked", liked, "A new user who likes these items");
    flags.count("-n", count, 1, "Items for each user");
    const Flag some =
        flags.path("--candidates", candidates, "Recommend only these ids, one a line");
    const Flag added = declare_documents(flags, new_items, "New items to add, known by their text");
    flags.toggle("--only-new", only_new, "Recommend only the items of --docs")
        .needs(added)
        .excludes(some);
  }
  void run(const Common& common) const;

  std::filesystem::path file, candidates;
  std::vector<std::string> user_ids, liked;
  bool all_users = false;
  std::int32_t count = 10;
  DocumentsFile new_items;
  bool only_new = false;
};

Catalogue read_catalogue(const Recommend& call, const Model& model, const Notes& notes) {
  Catalogue catalogue;
  if (!call.new_items.path.empty()) {
    catalogue.new_items =
        read_new_documents(call.new_items, vocabulary_of(model), model.parts().text, notes);
  }
  if (call.only_new) catalogue.candidates = catalogue.new_items->ids;
  if (!call.candidates.empty())
    catalogue.candidates = read_item_ids(call.candidates, call.new_items.encoding);
  return catalogue;
}

class Lists {
 public:
  Lists(const Recommender& recommender, std::int64_t length, Style style)
      : recommender_(recommender),
        length_(length),
        titled_(style != Style::kCsv && !recommender.item_titles().empty()),
        results_(style, titled_ ? std::vector<std::string>{"user", "item", "score", "title"}
                                : std::vector<std::string>{"user", "item", "score"}) {}

  /// `user_of(i)` names the owner of list i.
  template <class UserOf>
  void write(const std::vector<Recommendations>& lists, UserOf user_of) {
    results_.in_parallel(std::ssize(lists), 3 * length_, [&](Results& rows, std::int64_t i) {
      const std::string_view user = user_of(i);
      for (const auto [item, score] : lists[i]) {
        rows.id(user).id(recommender_.items()[item]).number(score);
        if (titled_) rows.text(recommender_.item_titles()[item]);
      }
    });
  }

  void finish() { results_.finish(); }

 private:
  const Recommender& recommender_;
  std::int64_t length_;
  bool titled_;
  Results results_;
};

void Recommend::run(const Common& common) const {
  keep_freed_memory();
  const Notes notes = notes_for(common);
  const Model model = Model::load(file);
  const Scorer scorer(model);
  const double queries = all_users ? scorer.users.size() : user_ids.size();
  const Device device = open_device(common, queries * scorer.item_vectors.values().size());
  const Recommender recommender(model, read_catalogue(*this, model, notes), device, notes);

  const std::int64_t length = std::min(count, recommender.items().size());
  Lists lists(recommender, length, output_style(common.json));
  if (!liked.empty())
    lists.write({recommender.for_likes(as_labels(liked), count, notes)},
                [](auto) { return kNewUser; });

  std::vector<std::int32_t> users = recommender.find_users(as_labels(user_ids));
  if (all_users) {
    users.resize(scorer.users.size());
    std::iota(users.begin(), users.end(), 0);
  }
  const std::size_t batch = rows_of_a_batch(length + scorer.user_vectors.columns);
  for (std::size_t first = 0; first < users.size(); first += batch) {
    const std::span some = std::span(users).subspan(first, std::min(batch, users.size() - first));
    lists.write(recommender.for_users(some, count), [&](auto i) { return scorer.users[some[i]]; });
  }
  lists.finish();
}

}  // namespace

void add_recommend(Flags program) { program.command<Recommend>("recommend", "Recommend items"); }

}  // namespace topick::cli
