#include "update/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/tensor_names.hpp"
#include "models/common.hpp"
#include "models/warm_start.hpp"
#include "text/wording.hpp"
#include "topick/error.hpp"
#include "topick/scorer.hpp"

namespace topick {
namespace {

using Places = std::vector<std::int32_t>;

/// The place in `labels` of each of `more`. Those that it lacks are appended if `admits` them.
template <class Admits>
Places extend(Labels& labels, LabelsView more, Admits admits) {
  const Places first = find_labels(more, more);
  Places places = find_labels(labels, more);
  for (std::int32_t i = 0; i < more.size(); ++i) {
    if (first[i] != i) throw InputError(excerpt(more[i]) + " is listed twice in the new data");
    if (places[i] >= 0 || !admits(i)) continue;
    places[i] = labels.size();
    labels.push_back(more[i]);
  }
  return places;
}

Places extend(Labels& labels, LabelsView more) {
  return extend(labels, more, [](std::int32_t /*i*/) { return true; });
}

/// `count` rows: row i of `matrix` at `places[i]`, and the others empty.
SparseRows placed(SparseView matrix, const Places& places, std::int32_t count) {
  Places sources(count, -1);
  for (std::int32_t i = 0; i < std::ssize(places); ++i) sources[places[i]] = i;
  return select_rows(matrix, sources);
}

/// Likes or ratings. A pair that both have gets `combine(old value, added value)`.
template <class Pairs, class Combine>
Pairs merge_pairs(const Scorer& old, const std::optional<Pairs>& added, Combine combine,
                  double& new_share, const Notes& notes) {
  const SparseView before = old.likes;
  Pairs all{Labels(old.users),
            Labels(LabelsView{old.items.offsets.first(before.columns + 1), old.items.bytes})};
  if (!added) {
    all.by_user = copy_of(before);
    return all;
  }
  const Places users = extend(all.users, added->users);
  const Places items = extend(all.items, added->items);
  const SparseRows more =
      placed(rename_columns(added->by_user, items, all.items.size()), users, all.users.size());

  SparseRows& rows = all.by_user;
  rows.columns = more.columns;
  std::int64_t changed = 0;
  for (std::int32_t user = 0; user < more.rows(); ++user) {
    std::int64_t i = before.offsets[std::min(user, before.rows())];
    const std::int64_t end = before.offsets[std::min(user + 1, before.rows())];
    for (std::int64_t j = more.offsets[user]; j < more.offsets[user + 1]; ++j) {
      for (; i < end && before.indices[i] < more.indices[j]; ++i)
        rows.add(before.indices[i], before.values[i]);
      const bool known = i < end && before.indices[i] == more.indices[j];
      rows.add(more.indices[j], known ? combine(before.values[i], more.values[j]) : more.values[j]);
      if (known) changed += rows.values.back() != before.values[i++];
    }
    for (; i < end; ++i) rows.add(before.indices[i], before.values[i]);
    rows.end_row();
  }

  const std::int64_t fresh = rows.view().entries() - before.entries();
  const std::string_view noun = old.of_ratings ? "rating" : "like";
  notes(fmt::format("added {} and {}; {} got a first {}", count_of(fresh, noun),
                    count_of(all.users.size() - before.rows(), "user"),
                    count_of(all.items.size() - before.columns, "item"), noun));
  if (const std::int64_t known = more.view().entries() - fresh; known > 0)
    notes(fmt::format("the model already had {}, of which {} changed", count_of(known, noun),
                      changed));
  new_share = std::max(new_share, static_cast<double>(fresh + changed) / rows.view().entries());
  return all;
}

/// One more than the largest id that is a number, or 0.
std::int64_t next_number(LabelsView ids) {
  std::int64_t next = 0;
  for (std::int32_t i = 0; i < ids.size(); ++i) {
    std::int64_t number = 0;
    const std::string_view id = ids[i];
    const auto [stop, failure] = std::from_chars(id.data(), id.data() + id.size(), number);
    if (failure == std::errc() && stop == id.data() + id.size() && number < INT64_MAX - INT32_MAX)
      next = std::max(next, number + 1);
  }
  return next;
}

/// Line numbers go on as if the lines had been added to the file, so likes may already name them.
/// Among other ids, a fresh number must not give an item a stranger's text.
Labels fresh_ids(const Model& model, const Labels& documents, std::int32_t count,
                 const Notes& notes) {
  std::int64_t first = next_number(documents);
  if (Scorer::offered_by(model) && documents != numbered_labels(documents.size()))
    first = std::max(first, next_number(model.labels(tensor::kItems)));
  Labels ids;
  for (std::int32_t i = 0; i < count; ++i) ids.push_back(std::to_string(first + i));
  notes(fmt::format("the new documents have no ids, and are numbered from {}", first));
  return ids;
}

/// The place of each added word in `corpus`'s vocabulary, which grows; -1 for a word left out.
/// How often the old documents had a pruned word is not known, so the added ones stand for them.
Places extend_vocabulary(Corpus& corpus, SparseView old_bags, const Corpus& added,
                         const Notes& notes) {
  const TextSettings& text = corpus.text;
  const double documents = added.bags.rows();
  const double minimum = text.max_words > 0 && old_bags.columns >= text.max_words
                             ? std::ranges::min(column_counts(old_bags))
                             : text.min_documents.value_or(1);
  // The minimum in proportion, but one sighting says less the more documents there are.
  const double least = std::max({1.0, minimum * documents / corpus.ids.size(),
                                 std::min(minimum, std::floor(std::log10(documents)))});

  const std::vector<std::int32_t> documents_with = column_counts(added.bags);
  std::int32_t rare = 0;
  Places places = extend(corpus.vocabulary, added.vocabulary, [&](std::int32_t word) {
    const std::int32_t count = documents_with[word];
    if (count == 0 ||
        (text.stop_words && std::ranges::binary_search(*text.stop_words, added.vocabulary[word])))
      return false;
    rare += count < least;
    return count >= least;
  });
  if (rare > 0) notes(fmt::format("left out {} as too rare", count_of(rare, "new word")));
  return places;
}

Corpus merge_documents(const Model& model, const std::optional<Corpus>& added, double& new_share,
                       const Notes& notes) {
  const SparseView before = model.sparse(tensor::kBags);
  Corpus all{.ids = Labels(model.labels(tensor::kDocuments)),
             .vocabulary = Labels(vocabulary_of(model)),
             .text = model.parts().text};
  tensor::require(before.rows() == all.ids.size() && before.columns == all.vocabulary.size() &&
                      before.entries() > 0,
                  tensor::kBags);
  if (!added) {
    all.bags = copy_of(before);
    return all;
  }
  const Places documents = extend(
      all.ids, added->numbered_documents ? fresh_ids(model, all.ids, added->bags.rows(), notes)
                                         : added->ids);
  const Places words = extend_vocabulary(all, before, *added, notes);

  const SparseRows more = rename_columns(added->bags, words, all.vocabulary.size());
  Places sources(all.ids.size(), -1);
  std::int32_t changed = 0;
  for (std::int32_t i = 0; i < more.rows(); ++i) {
    sources[documents[i]] = i;
    changed += documents[i] < before.rows() && !same_row(before, documents[i], more, i);
  }
  all.bags.columns = more.columns;
  for (std::int32_t document = 0; document < all.ids.size(); ++document) {
    const SparseView from = sources[document] < 0 ? before : more;
    const std::int32_t row = sources[document] < 0 ? document : sources[document];
    append_rows(all.bags, from.slice(row, 1));
  }

  const std::int32_t fresh = all.ids.size() - before.rows();
  notes(fmt::format("added {} and {}", count_of(fresh, "document"),
                    count_of(all.vocabulary.size() - before.columns, "word")));
  if (const std::int32_t known = more.rows() - fresh; known > 0)
    notes(fmt::format("the model already had {}, of which {} changed", count_of(known, "document"),
                      changed));
  new_share = std::max(new_share, static_cast<double>(fresh + changed) / all.ids.size());
  return all;
}

/// The first title of an id is the one that counts, so the newest come first.
Titles merge_titles(const Model& model, const Dataset& added, const Dataset& all_data) {
  Titles all;
  const auto take = [&](LabelsView ids, LabelsView titles) {
    for (std::int32_t i = 0; i < titles.size(); ++i) {
      if (titles[i].empty()) continue;
      all.ids.push_back(ids[i]);
      all.titles.push_back(titles[i]);
    }
  };
  if (const std::optional<Corpus>& more = added.documents) {
    const LabelsView ids = all_data.documents->ids;
    const LabelsView appended{ids.offsets.last(more->bags.rows() + 1), ids.bytes};
    take(more->numbered_documents ? appended : more->ids, more->titles);
  }
  take(added.titles.ids, added.titles.titles);
  for (const auto& [ids_name, titles_name] :
       {std::pair(tensor::kDocuments, tensor::kDocumentTitles),
        std::pair(tensor::kItems, tensor::kItemTitles)}) {
    if (!model.has(ids_name)) continue;
    const LabelsView ids = model.labels(ids_name);
    take(ids, tensor::optional_titles(model, titles_name, ids.size()));
  }
  return all;
}

}  // namespace

Merged merge(const Model& model, const Dataset& added, const Notes& notes) {
  Merged merged;
  Dataset& data = merged.data;
  if (model.has(tensor::kBags))
    data.documents = merge_documents(model, added.documents, merged.new_share, notes);
  if (model.has(tensor::kLikes)) {
    const auto larger = [](float old, float weight) { return std::max(old, weight); };
    data.likes = merge_pairs(Scorer(model), added.likes, larger, merged.new_share, notes);
  }
  if (model.has(tensor::kRatings)) {
    const auto newer = [](float /*old*/, float rating) { return rating; };
    data.ratings = merge_pairs(Scorer(model), added.ratings, newer, merged.new_share, notes);
  }
  data.titles = merge_titles(model, added, data);
  return merged;
}

}  // namespace topick
