// The constants are fitted to the CPU figures in docs/performance.md. Being out by a factor of two
// costs at most about a card's start.
#include "topick/job.hpp"

#include <algorithm>
#include <numeric>

#include "core/tensor_names.hpp"
#include "models/common.hpp"
#include "models/model_spec.hpp"

namespace topick {
namespace {

constexpr double kTokenOperations = 500;
constexpr double kCardPhaseSeconds = 5e-5;  // a few launches
constexpr double kCardSolveSeconds = 3e-4;  // with a factorization by one block
// A card limits the SGD steps in flight, so an epoch has up to this many one after another.
constexpr double kCardSgdSteps = 8000;
constexpr double kCardSgdStepSeconds = 6e-7;

struct Sizes {
  void add_bags(SparseView bags) {
    documents += bags.rows();
    words += bags.entries();
    tokens = std::reduce(bags.values.begin(), bags.values.end(), tokens);
  }
  void add_pairs(SparseView matrix) {
    users += matrix.rows();
    items += matrix.columns;
    pairs += matrix.entries();
  }
  void add(const Dataset& data) {
    if (data.documents) add_bags(data.documents->bags);
    if (data.likes) add_pairs(data.likes->by_user);
    if (data.ratings) add_pairs(data.ratings->by_user);
  }

  double documents = 0, words = 0, tokens = 0;  ///< words: the distinct ones of each document
  double users = 0, items = 0, pairs = 0;
};

double value_or(const Options& options, std::string_view name, double chosen) {
  return options.has(name) ? static_cast<double>(options.integer(name)) : chosen;
}

Job gibbs_sweep(double tokens) { return {kTokenOperations * tokens, kCardPhaseSeconds}; }

Job solving_sweep(const Sizes& sizes, double rank) {
  return {rank * (8 * sizes.pairs + 1.5 * rank * (sizes.users + sizes.items)),
          2 * kCardSolveSeconds};
}

/// Models that do not use the device have no job.
Job job_of(std::string_view name, const Sizes& sizes, const Options& options) {
  const auto documents = static_cast<std::int32_t>(sizes.documents);
  const double rank = value_or(
      options, "factors", value_or(options, "topics", documents > 0 ? topics_for(documents) : 200));
  const double sweeps = value_or(options, "iterations", name == "bpr" ? 100 : 40);
  if (name == "lda") return gibbs_sweep(sizes.documents > 0 ? sizes.tokens : sizes.pairs) * sweeps;
  if (name == "als") return solving_sweep(sizes, rank) * sweeps;
  if (name == "ctr" || name == "hybrid") {
    const Job topic_step{rank * (4 * sizes.words + 30 * sizes.documents), kCardPhaseSeconds};
    const Job once = gibbs_sweep(sizes.tokens) * value_or(options, "lda-iterations", 0) +
                     (solving_sweep(sizes, rank) + topic_step) * sweeps;
    return once * (name == "hybrid" ? 2 : 1);  // It rehearses first.
  }
  if (name != "mf" && name != "bpr") return {};
  const Job epoch{sizes.pairs * (name == "bpr" ? 2 : 1) * (4 * rank + 50),
                  std::min(sizes.pairs, kCardSgdSteps) * kCardSgdStepSeconds};
  return epoch * (options.has("lambda") ? sweeps : 3 * sweeps);  // It searches for lambda.
}

}  // namespace

Job training_job(std::string_view name, const Dataset& data, const Options& options) {
  Sizes sizes;
  sizes.add(data);
  const ModelSpec& spec = model_spec(name);
  spec.inputs_from(data.inputs());
  const Options checked = check_options(spec.options, options);
  Job job = job_of(name, sizes, checked);
  job.card_bytes = spec.footprint(data, checked).card;
  return job;
}

Job updating_job(const Model& model, const Dataset& added, std::optional<std::int64_t> iterations) {
  Sizes sizes;
  sizes.add(added);
  const double new_size = sizes.tokens + sizes.pairs;
  if (model.has(tensor::kBags)) sizes.add_bags(model.sparse(tensor::kBags));
  for (const char* pairs : {tensor::kLikes, tensor::kRatings}) {
    if (model.has(pairs)) sizes.add_pairs(model.sparse(pairs));
  }
  Options options = model.options();
  options.set("lda-iterations", std::int64_t{0});
  if (iterations) options.set("iterations", *iterations);
  const double new_share = new_size / (sizes.tokens + sizes.pairs + 1);
  return job_of(model.kind(), sizes, options) * (iterations ? 1 : std::max(0.2, new_share));
}

}  // namespace topick
