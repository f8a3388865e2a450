#include "topick/infer.hpp"

#include "core/checks.hpp"
#include "models/model_spec.hpp"
#include "topick/error.hpp"
#include "topick/topics.hpp"

namespace topick {

Matrix infer(const Model& model, SparseView bags, const Device& device) {
  check_bags(bags, Topics(model).words().size());
  const ModelSpec::FoldIn topics_of_bags = model_spec(model.kind()).topics_of_bags;
  if (topics_of_bags == nullptr) throw InputError(model.kind() + " cannot infer topics");
  return topics_of_bags(model, bags, device.backend());
}

}  // namespace topick
