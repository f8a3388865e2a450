#include "train/checkpoint.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <xxhash.h>

#include <algorithm>
#include <set>

#include "topick/error.hpp"
#include "topick/train.hpp"

namespace topick {
namespace {

constexpr std::int64_t kVersion = 1;
constexpr auto kKind = "checkpoint";

/// XXH3-64 of each array in turn, seeded with the last one's.
class Digest {
 public:
  template <class... Parts>
  explicit Digest(const Parts&... parts) {
    (add(parts), ...);
  }

  void add(const Labels& labels) {
    add(labels.offsets);
    add(labels.bytes);
  }
  void add(const SparseRows& matrix) {
    add(matrix.offsets);
    add(matrix.indices);
    add(matrix.values);
  }
  void add(const std::ranges::contiguous_range auto& array) {
    hash_ = XXH3_64bits_withSeed(array.data(), std::span(array).size_bytes(), hash_);
  }
  std::string text() const { return fmt::format("{:016x}", hash_); }

 private:
  std::uint64_t hash_ = 0;
};

/// The names whose values differ, or that only one side has.
std::set<std::string> unequal(const Options& a, const Options& b) {
  std::vector<std::pair<std::string, OptionValue>> unshared;
  std::ranges::set_symmetric_difference(a.values(), b.values(), std::back_inserter(unshared));
  std::set<std::string> names;
  for (const auto& [name, value] : unshared) names.insert(name);
  return names;
}

std::string shown(const Options& options, const std::string& name) {
  return options.has(name) ? to_string(options.values().at(name)) : "not given";
}

void put_under(const std::string& prefix, const ModelParts& from, ModelParts& file) {
  for (const auto& [name, value] : from.options.values()) file.options.set(prefix + name, value);
  for (const auto& [name, tensor] : from.tensors) file.tensors[prefix + name] = tensor;
}

ModelParts parts_under(const std::string& prefix, const ModelParts& file) {
  ModelParts parts;
  for (const auto& [name, value] : file.options.values()) {
    if (name.starts_with(prefix)) parts.options.set(name.substr(prefix.size()), value);
  }
  for (const auto& [name, tensor] : file.tensors) {
    if (name.starts_with(prefix)) parts.tensors[name.substr(prefix.size())] = tensor;
  }
  return parts;
}

}  // namespace

Options digests_of(const Dataset& data, const Model* start) {
  Options digests{{"titles", Digest(data.titles.ids, data.titles.titles).text()}};
  if (const auto& corpus = data.documents) {
    digests.set("documents",
                Digest(corpus->ids, corpus->titles, corpus->vocabulary, corpus->bags).text());
  }
  const auto add_pairs = [&](const char* name, const auto& pairs) {
    if (pairs) digests.set(name, Digest(pairs->users, pairs->items, pairs->by_user).text());
  };
  add_pairs("likes", data.likes);
  add_pairs("ratings", data.ratings);
  if (start != nullptr) {
    Digest digest;
    for (const auto& [name, tensor] : start->parts().tensors) digest.add(tensor.bytes);
    digests.set("start", digest.text());
  }
  return digests;
}

std::string differences(const Recipe& saved, const Recipe& wanted) {
  if (saved.model != wanted.model)
    return fmt::format("the model was {} and is now {}", saved.model, wanted.model);

  // An option that is newer than the checkpoint counts as having had its default.
  Options earlier = saved.options;
  for (const OptionSpec& spec : model_info(wanted.model).options) {
    if (spec.fallback) earlier.set_if_absent(spec.name, *spec.fallback);
  }
  std::vector<std::string> found;
  for (const std::string& name : unequal(earlier, wanted.options)) {
    found.push_back(fmt::format("--{} was {} and is now {}", name, shown(earlier, name),
                                shown(wanted.options, name)));
  }
  if (!wanted.digests.values().empty()) {
    for (const std::string& name : unequal(saved.digests, wanted.digests)) {
      found.push_back(name == "start" ? "the model to update is another, or is updated already"
                      : name == "documents" ? "the documents differ, or the options for their text"
                                            : fmt::format("the {} differ", name));
    }
  }
  return fmt::format("{}", fmt::join(found, "; "));
}

Checkpoint Checkpoint::load(const std::filesystem::path& path) {
  const Model file = Model::load(path);
  const Options& header = file.options();
  if (file.kind() != kKind)
    throw InputError(fmt::format("{} is a model, not a checkpoint", path.string()));
  if (header.integer("version") > kVersion) {
    throw InputError(
        fmt::format("{} is a checkpoint of version {}, and this topick reads up to {}: upgrade it",
                    path.string(), header.integer("version"), kVersion));
  }
  Checkpoint checkpoint{
      .recipe = {shown(header, "model"), parts_under("option/", file.parts()).options,
                 parts_under("data/", file.parts()).options},
      .device = shown(header, "device"),
      .seconds = header.real("seconds"),
      .stage = shown(header, "stage"),
      .steps_done = header.integer("steps_done"),
      .stage_seconds = header.real("stage_seconds"),
      .state = parts_under("state/", file.parts())};
  const Options done = parts_under("done/", file.parts()).options;
  for (const auto& [name, kind] : done.values()) {
    ModelParts& result = checkpoint.results[name] =
        parts_under("result/" + name + "/", file.parts());
    result.kind = to_string(kind);
  }
  return checkpoint;
}

void Checkpoint::save(const std::filesystem::path& path) const {
  ModelParts file{kKind,
                  {{"version", kVersion},
                   {"model", recipe.model},
                   {"device", device},
                   {"seconds", seconds},
                   {"stage", stage},
                   {"steps_done", steps_done},
                   {"stage_seconds", stage_seconds}}};
  put_under("option/", {.options = recipe.options}, file);
  put_under("data/", {.options = recipe.digests}, file);
  put_under("state/", state, file);
  for (const auto& [name, result] : results) {
    file.options.set("done/" + name, result.kind);
    put_under("result/" + name + "/", result, file);
  }
  Model(std::move(file)).save(path);
}

}  // namespace topick
