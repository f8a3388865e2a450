#include <algorithm>
#include <numeric>

#include "commands.hpp"
#include "console.hpp"
#include "results.hpp"

namespace topick::cli {
namespace {

constexpr std::int64_t kBatchResults = 1 << 21;
constexpr auto kNewUser = "new";

Labels as_labels(const std::vector<std::string>& ids) {
  Labels labels;
  for (const std::string& id : ids) labels.push_back(id);
  return labels;
}

Catalogue read_catalogue(const Recommend& call, const Model& model, const Notes& notes) {
  Catalogue catalogue;
  if (!call.new_items.path.empty()) {
    if (!Topics::offered_by(model))
      throw InputError(model.kind() + " has no topics to read --docs with; ctr has");
    catalogue.new_items =
        read_new_documents(call.new_items, Topics(model).words(), model.parts().text, notes);
  }
  if (call.only_new) catalogue.candidates = catalogue.new_items->ids;
  if (!call.candidates.empty()) catalogue.candidates = read_item_ids(call.candidates);
  return catalogue;
}

class Lists {
 public:
  Lists(const Recommender& recommender, Style style)
      : recommender_(recommender),
        titled_(style != Style::kCsv && !recommender.item_titles().empty()),
        results_(style, titled_ ? std::vector<std::string>{"user", "item", "score", "title"}
                                : std::vector<std::string>{"user", "item", "score"}) {}

  void write(std::string_view user, const Recommendations& list) {
    for (const auto [item, score] : list) {
      results_.id(user).id(recommender_.items()[item]).number(score);
      if (titled_) results_.text(recommender_.item_titles()[item]);
    }
  }

  void finish() { results_.finish(); }

 private:
  const Recommender& recommender_;
  bool titled_;
  Results results_;
};

}  // namespace

void run(const Recommend& call, const Common& common) {
  const Notes notes = notes_for(common);
  const Model model = Model::load(call.model);
  const Scorer scorer(model);
  const double queries = call.all_users ? scorer.users.size() : call.users.size();
  const Device device = open_device(common, queries * scorer.item_vectors.values().size());
  const Recommender recommender(model, read_catalogue(call, model, notes), device, notes);

  Lists lists(recommender, output_style(common.json));
  if (!call.liked.empty())
    lists.write(kNewUser, recommender.for_likes(as_labels(call.liked), call.count, notes));

  std::vector<std::int32_t> users = recommender.find_users(as_labels(call.users));
  if (call.all_users) {
    users.resize(scorer.users.size());
    std::iota(users.begin(), users.end(), 0);
  }
  const std::int64_t width =
      std::min(call.count, recommender.items().size()) + scorer.user_vectors.columns;
  const std::size_t batch = kBatchResults / width + 1;
  for (std::size_t first = 0; first < users.size(); first += batch) {
    const std::span some = std::span(users).subspan(first, std::min(batch, users.size() - first));
    const std::vector<Recommendations> found = recommender.for_users(some, call.count);
    for (std::size_t i = 0; i < some.size(); ++i) lists.write(scorer.users[some[i]], found[i]);
  }
  lists.finish();
}

}  // namespace topick::cli
