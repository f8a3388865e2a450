#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "models/footprints.hpp"
#include "topick/error.hpp"

namespace topick {

ModelSpec hybrid_spec();
ModelSpec popularity_spec();
ModelSpec item_knn_spec();
ModelSpec user_knn_spec();
ModelSpec ease_spec();
ModelSpec tfidf_spec();
ModelSpec lda_spec();
ModelSpec ctr_spec();
ModelSpec als_spec();
ModelSpec bpr_spec();
ModelSpec mf_spec();
ModelSpec bias_spec();

namespace {

ModelSpec sized(ModelSpec spec, decltype(ModelSpec::footprint) footprint) {
  spec.footprint = footprint;
  return spec;
}

const std::vector<ModelSpec>& table() {
  static const std::vector<ModelSpec> rows{sized(hybrid_spec(), footprint_of_hybrid),
                                           sized(lda_spec(), footprint_of_lda),
                                           sized(ctr_spec(), footprint_of_ctr),
                                           sized(als_spec(), footprint_of_als),
                                           sized(bpr_spec(), footprint_of_sgd),
                                           sized(mf_spec(), footprint_of_sgd),
                                           bias_spec(),
                                           popularity_spec(),
                                           sized(item_knn_spec(), footprint_of_item_knn),
                                           user_knn_spec(),
                                           ease_spec(),
                                           tfidf_spec()};
  return rows;
}

}  // namespace

const ModelSpec& model_spec(std::string_view name) {
  std::string known;
  for (const ModelSpec& spec : table()) {
    if (spec.name == name) return spec;
    known += " " + spec.name;
  }
  if (name == "checkpoint")
    throw InputError("that is a checkpoint, not a model; end its run with --resume");
  throw InputError(fmt::format("this topick has no model '{}'; it has{}", name, known));
}

const ModelInfo& model_info(std::string_view name) { return model_spec(name); }

std::vector<const ModelInfo*> models() {
  std::vector<const ModelInfo*> infos;
  for (const ModelSpec& spec : table()) infos.push_back(&spec);
  return infos;
}

std::string ModelInfo::needs() const {
  std::vector<std::string> ways;
  for (const Inputs way : inputs) {
    std::vector<std::string_view> flags;
    if (way.likes) flags.emplace_back("--likes");
    if (way.ratings) flags.emplace_back("--ratings");
    if (way.documents) flags.emplace_back("--docs");
    ways.push_back(fmt::format("{}", fmt::join(flags, " and ")));
  }
  return fmt::format("{}", fmt::join(ways, ", or "));
}

Inputs ModelInfo::inputs_from(Inputs given) const {
  if (std::ranges::count(inputs, given) > 0) return given;
  // A model that can learn from text must not pass over it in silence.
  const bool reads = std::ranges::any_of(inputs, &Inputs::documents);
  const Inputs rest{.likes = given.likes, .ratings = given.ratings};
  if (!reads && std::ranges::count(inputs, rest) > 0) return rest;
  throw InputError(
      fmt::format("{} needs {}, and nothing more{}", name, needs(),
                  given.documents ? "; --titles names items without learning from them" : ""));
}

}  // namespace topick
