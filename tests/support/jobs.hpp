// One data set and one list of options, cut to fit any model.
#pragma once

#include "topick/train.hpp"

namespace topick::test {

inline Dataset select_inputs(const Dataset& all, Inputs inputs) {
  return {inputs.documents ? all.documents : std::nullopt, inputs.likes ? all.likes : std::nullopt,
          inputs.ratings ? all.ratings : std::nullopt};
}

inline Options known_to(const ModelInfo& model, const Options& options) {
  Options known;
  for (const auto& [name, value] : options.values()) {
    for (const OptionSpec& spec : model.options) {
      if (spec.name == name || spec.alias == name) known.set(name, value);
    }
  }
  return known;
}

}  // namespace topick::test
