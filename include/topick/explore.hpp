#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "topick/device.hpp"
#include "topick/notes.hpp"
#include "topick/topics.hpp"

namespace topick {

enum class Subject { kItems, kUsers, kDocuments, kWords };

struct Cluster {
  std::int32_t size;
  float cohesion;                      ///< its members' mean similarity to its centre
  std::vector<std::int32_t> examples;  ///< members that are both well known and central
  /// What sets it apart: the words of its texts, or the items of its users. May be empty.
  std::vector<std::string> traits;
};

struct Clustering {
  std::vector<Weighted> members;  ///< for each, its cluster and its similarity to the centre
  std::vector<Cluster> clusters;  ///< largest first, and none empty
};

struct ClusterSettings {
  std::optional<std::int32_t> clusters;  ///< unset: chosen from the number of members
  std::uint64_t seed = 1;
  std::int32_t examples = 5;  ///< and as many traits
};

/// A model's items, users, documents or words as unit vectors, whose products are similarities.
class Space {
 public:
  /// Members with fewer than `min_count` likes or tokens are too rare to be placed well: they get
  /// neighbours and a cluster, but are nobody's neighbour and move no centre. Unset, it is chosen
  /// from the data, and spares items that are placed by their text.
  /// Throws InputError if the model has no such subject.
  Space(const Model& model, Subject subject, std::optional<std::int32_t> min_count = {},
        const Notes& notes = ignore_notes);

  /// "item", "user", "document" or "word".
  std::string_view noun() const;
  LabelsView ids() const;
  LabelsView titles() const;  ///< one for each member, or none
  /// The length of a vector; 0 where members are compared by sparse likes or words.
  std::int64_t dimensions() const;

  /// Positions in ids(). Words are folded as in a text. Throws InputError for an unknown one.
  std::vector<std::int32_t> find(LabelsView wanted) const;

  /// For each member the n others that are most like it, best first; of equals, the commoner.
  std::vector<std::vector<Weighted>> similar(std::span<const std::int32_t> members, std::int32_t n,
                                             const Device& device = Device("cpu")) const;

  /// Spherical k-means. One seed gives one result on a device, with any thread count.
  Clustering cluster(const ClusterSettings& settings = {},
                     const Device& device = Device("cpu")) const;

 private:
  struct Index;
  std::shared_ptr<const Index> index_;
};

}  // namespace topick
