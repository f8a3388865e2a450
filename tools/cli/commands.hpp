// Each file adds its own commands to the program.
#pragma once

#include "flags.hpp"
#include "topick/model.hpp"

namespace topick::cli {

void add_train(Flags program);
void add_update(Flags program);
void add_recommend(Flags program);
void add_predict(Flags program);
void add_topics(Flags program);      ///< topics, infer
void add_explore(Flags program);     ///< similar, cluster, explain
void add_evaluation(Flags program);  ///< split, evaluate, compare, tune
void add_tokenize(Flags program);
void add_import(Flags program);
void add_export(Flags program);
void add_describe(Flags program);  ///< info, models, devices

/// What `info` prints.
void print_info(const Model& model, bool as_json);

}  // namespace topick::cli
