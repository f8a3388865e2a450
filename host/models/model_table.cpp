#include <fmt/format.h>

#include "models/model_spec.hpp"
#include "topick/error.hpp"

namespace topick {

ModelSpec lda_spec();
ModelSpec ctr_spec();
ModelSpec als_spec();

namespace {

const std::vector<ModelSpec>& table() {
  static const std::vector<ModelSpec> rows{lda_spec(), ctr_spec(), als_spec()};
  return rows;
}

}  // namespace

const ModelSpec& model_spec(std::string_view name) {
  std::string known;
  for (const ModelSpec& spec : table()) {
    if (spec.name == name) return spec;
    known += " " + spec.name;
  }
  throw InputError(fmt::format("this topick has no model '{}'; it has{}", name, known));
}

const ModelInfo& model_info(std::string_view name) { return model_spec(name); }

std::vector<const ModelInfo*> models() {
  std::vector<const ModelInfo*> infos;
  for (const ModelSpec& spec : table()) infos.push_back(&spec);
  return infos;
}

void ModelInfo::check_inputs(bool has_documents, bool has_likes) const {
  if (inputs == Inputs::kLikes && !has_likes) throw InputError(name + " needs --likes");
  if (inputs == Inputs::kDocumentsAndLikes && !(has_documents && has_likes)) {
    throw InputError(name + " needs both --likes and --docs");
  }
  if (inputs == Inputs::kDocumentsOrLikes && has_documents == has_likes) {
    throw InputError(name + (has_likes ? " learns from --docs or from --likes, not from both: use "
                                         "ctr for both, or --titles to name the liked items"
                                       : " needs --docs or --likes"));
  }
}

}  // namespace topick
