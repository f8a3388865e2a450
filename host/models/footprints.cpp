#include "models/footprints.hpp"

#include <algorithm>
#include <numeric>

#include "backend/gibbs_designs.hpp"
#include "models/common.hpp"
#include "models/hybrid/signals.hpp"

namespace topick {
namespace {

constexpr double kFloat = sizeof(float);
constexpr double kEntry = sizeof(std::int32_t) + sizeof(float);

/// A sparse matrix's measures; zeros for one that is absent.
struct Shape {
  Shape() = default;
  explicit Shape(SparseView matrix)
      : rows(matrix.rows()),
        columns(matrix.columns),
        entries(static_cast<double>(matrix.entries())) {}

  double bytes() const { return kEntry * entries; }
  /// Of a vector for each row and each column.
  double vector_bytes(double rank) const { return kFloat * rank * (rows + columns); }

  double rows = 0, columns = 0, entries = 0;
};

Shape pairs_of(const Dataset& data) {
  if (data.ratings) return Shape(data.ratings->by_user);
  return data.likes ? Shape(data.likes->by_user) : Shape();
}

double rank_of(const Options& options, std::int32_t documents) {
  for (const char* name : {"topics", "factors"}) {
    if (options.has(name)) return static_cast<double>(options.integer(name));
  }
  return static_cast<double>(topics_for(documents));
}

/// The sums of its samples are left out: their size follows from how the topics fall.
Footprint sampler_of(Shape bags, double tokens, double topics) {
  constexpr double kTopic = sizeof(Topic), kSparseToken = 12, kCardToken = 12;
  const double table = kFloat * bags.columns * topics;
  const bool is_dense = cpu_samples_densely(bags.columns, topics, tokens);
  return {.cpu = is_dense ? 2 * kTopic * tokens + table : kSparseToken * tokens,
          .card = kCardToken * tokens + table,
          .checkpoint = kTopic * tokens};
}

/// An item has at least the other likes of any one of its users to choose its neighbours from.
double neighbour_bytes(SparseView likes, std::int64_t neighbours) {
  std::vector<std::int32_t> least(likes.columns);
  for (std::int32_t user = 0; user < likes.rows(); ++user) {
    const auto others = static_cast<std::int32_t>(std::min(likes.length(user) - 1, neighbours));
    for (const std::int32_t item : likes.indices_of(user))
      least[item] = std::max(least[item], others);
  }
  return kEntry * std::reduce(least.begin(), least.end(), 0.0);
}

double tokens_of(const Dataset& data) {
  return static_cast<double>(token_offsets(data.documents->bags).back());
}

}  // namespace

Footprint footprint_of_data(const Dataset& data, const Options& /*options*/) {
  return {.model = pairs_of(data).bytes(), .cpu = pairs_of(data).bytes()};
}

Footprint footprint_of_lda(const Dataset& data, const Options& options) {
  const Shape bags = data.documents ? Shape(data.documents->bags) : pairs_of(data);
  const double topics = rank_of(options, static_cast<std::int32_t>(bags.rows));
  Footprint need = sampler_of(bags, data.documents ? tokens_of(data) : bags.entries, topics);
  need.model = bags.bytes() + (data.documents ? 0 : bags.vector_bytes(topics));
  need.cpu = std::max(need.cpu, need.model);
  return need;
}

// The CPU borrows the likes, and frees their transpose before it copies the model out.
Footprint footprint_of_als(const Dataset& data, const Options& options) {
  const Shape likes = pairs_of(data);
  const double vectors = likes.vector_bytes(rank_of(options, 0));
  const double model = likes.bytes() + vectors;
  return {.model = model, .cpu = model, .card = model + likes.bytes(), .checkpoint = vectors};
}

Footprint footprint_of_ctr(const Dataset& data, const Options& options) {
  const Shape pairs = pairs_of(data), bags(data.documents->bags);
  const double rank = rank_of(options, data.documents->ids.size());
  const double dense = pairs.vector_bytes(rank) + bags.vector_bytes(rank);
  const double model = pairs.bytes() + bags.bytes() + dense;
  const double copies_of_topics = bags.vector_bytes(rank);
  const double sweeping = 2 * bags.bytes() + dense + kFloat * rank * bags.rows;
  const Footprint start = sampler_of(bags, tokens_of(data), rank);
  return {.model = model,
          .cpu = std::max({start.cpu, sweeping + pairs.bytes() / 2, model + copies_of_topics}),
          .card = std::max(start.card, sweeping + 2 * pairs.bytes()),
          .checkpoint = dense};
}

// The rehearsal trains on most of the likes again, while the first model is held.
Footprint footprint_of_hybrid(const Dataset& data, const Options& options) {
  constexpr double kLeastRehearsedShare = 0.7;
  Footprint need = data.documents
                       ? footprint_of_ctr(data, options)
                       : footprint_of_als(data, options.has("topics")
                                                    ? options
                                                    : check_options(model_info("als").options, {}));
  const double neighbours = neighbour_bytes(data.likes->by_user, hybrid::kNeighboursByLikes);
  const double one = std::max(need.cpu, need.model + 2 * neighbours);
  need.model += neighbours;
  need.cpu = std::max(one, need.model + kLeastRehearsedShare * one);
  return need;
}

// The neighbours are held twice while they are transposed, and the likes four times.
Footprint footprint_of_item_knn(const Dataset& data, const Options& options) {
  const double pairs = pairs_of(data).bytes();
  const double neighbours =
      data.ratings ? 0 : neighbour_bytes(data.likes->by_user, options.integer("neighbours"));
  return {.model = pairs + neighbours, .cpu = 4 * pairs + 2 * neighbours};
}

// The start or the result is held beside the solver's vectors. A card's items have half precision.
Footprint footprint_of_sgd(const Dataset& data, const Options& options) {
  const Shape pairs = pairs_of(data);
  const double rank = rank_of(options, 0), vectors = pairs.vector_bytes(rank);
  const double model = pairs.bytes() + vectors;
  return {.model = model,
          .cpu = model + vectors,
          .card = model - kFloat / 2 * rank * pairs.columns,
          .checkpoint = vectors};
}

}  // namespace topick
