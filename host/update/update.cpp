#include "topick/update.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/checks.hpp"
#include "core/tensor_names.hpp"
#include "models/common.hpp"
#include "text/vocabulary.hpp"
#include "topick/error.hpp"
#include "train/journal.hpp"
#include "train/train_from.hpp"
#include "update/merge.hpp"

namespace topick {
namespace {

constexpr auto kIterations = "iterations";

/// The model's way of reading, without the pruning, which is `merge`'s to do.
TextSettings unpruned_text(const Model& model) {
  vocabulary_of(model);  // Refuses a model without text.
  TextSettings text = model.parts().text;
  text.min_documents = 1;
  text.max_document_share = 1;
  text.max_words = 0;
  return text;
}

/// The form that stands for a stem in the new documents may not be the one that the model has.
Corpus spelled_as_in(const Model& model, Corpus corpus) {
  const LabelsView known = vocabulary_of(model);
  const std::vector<std::int32_t> places = find_words(known, corpus.vocabulary, corpus.text);
  const Labels given = std::exchange(corpus.vocabulary, {});
  for (std::int32_t word = 0; word < given.size(); ++word)
    corpus.vocabulary.push_back(places[word] < 0 ? given[word] : known[places[word]]);
  return corpus;
}

/// As everywhere, LDA-C without a vocabulary numbers the model's own words.
void name_numbered_words(Corpus& corpus, LabelsView known) {
  const std::int32_t count = corpus.vocabulary.size();
  if (count <= known.size()) {
    corpus.vocabulary = Labels(LabelsView{known.offsets.first(count + 1), known.bytes});
  } else if (Labels(known) != numbered_labels(known.size())) {
    throw InputError(
        fmt::format("the documents have the word id {}, but the model has only {} words; "
                    "name them with --vocab",
                    count - 1, known.size()));
  }
}

void check_kinds(const Model& model, Inputs added) {
  const Inputs held = inputs_of(model);
  const auto check = [&](bool Inputs::* kind, std::string_view flag) {
    if (!(added.*kind) || held.*kind) return;
    throw InputError(
        fmt::format("this {} model was trained without {}, so an update cannot add any; "
                    "train a new model",
                    model.kind(), flag));
  };
  check(&Inputs::likes, "--likes");
  check(&Inputs::ratings, "--ratings");
  check(&Inputs::documents, "--docs");
}

std::int64_t sweeps_for(const Options& options, double new_share) {
  const std::int64_t from_scratch = options.integer(kIterations);
  if (!options.has("seed")) return from_scratch;  // With no random start to replace, it refits.
  constexpr double kLeastShare = 0.2;
  constexpr std::int64_t kLeastSweeps = 3;
  const std::int64_t sweeps = std::llround(from_scratch * std::max(kLeastShare, new_share));
  return std::min(from_scratch, std::max(sweeps, kLeastSweeps));
}

Model with_titles(const Model& model, const Dataset& data) {
  using namespace tensor;
  ModelParts parts = model.parts();
  for (const auto& [ids, titles] :
       {std::pair{kItems, kItemTitles}, {kDocuments, kDocumentTitles}, {kWords, kWordTitles}}) {
    if (model.has(titles)) parts.put(titles, titles_of(model.labels(ids), data));
  }
  return Model(std::move(parts));
}

Model updated(const Model& model, const Dataset& added, std::optional<std::int64_t> iterations,
              const Device& device, const Observer& observer, Journal* journal) {
  check_kinds(model, added.inputs());
  check_dataset(added);
  const Merged merged = merge(model, added, observer.notes);

  Options options = model.options();
  const bool sweeps = options.has(kIterations);
  if (sweeps) {
    options.set(kIterations, iterations.value_or(sweeps_for(options, merged.new_share)));
  } else if (iterations) {
    observer.notes(model.kind() + " has no sweeps, so --iterations changes nothing");
  }
  if (merged.new_share == 0 && !iterations) {
    if (journal) journal->check({model.kind(), options, digests_of(merged.data, &model)});
    return with_titles(model, merged.data);
  }

  ModelParts parts =
      train_from(&model, model.kind(), merged.data, options, device, observer, journal);
  // or each update would be shorter than the last
  if (sweeps) parts.options.set(kIterations, model.options().integer(kIterations));
  return Model(std::move(parts));
}

}  // namespace

Inputs inputs_of(const Model& model) {
  return {model.has(tensor::kBags), model.has(tensor::kLikes), model.has(tensor::kRatings)};
}

Corpus read_added_documents(const Model& model, const DocumentsFile& file, const Notes& notes) {
  Corpus corpus = read_documents(file, unpruned_text(model), notes);
  if (corpus.numbered_words) name_numbered_words(corpus, vocabulary_of(model));
  return spelled_as_in(model, std::move(corpus));
}

Corpus make_added_corpus(const Model& model, LabelsView texts) {
  return spelled_as_in(model, make_corpus(texts, unpruned_text(model)));
}

Model update(const Model& model, const Dataset& added, std::optional<std::int64_t> iterations,
             const Device& device, const Observer& observer) {
  return updated(model, added, iterations, device, observer, nullptr);
}

Model Run::update(const Model& model, const Dataset& added, std::optional<std::int64_t> iterations,
                  const Device& device, const Observer& observer) {
  return finish(updated(model, added, iterations, device, observer, journal_.get()));
}

}  // namespace topick
