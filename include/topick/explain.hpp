#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "topick/device.hpp"
#include "topick/model.hpp"
#include "topick/notes.hpp"

namespace topick {

/// A user, an item, or both. A user without an item asks about their top recommendation.
struct Question {
  std::optional<std::string> user;
  Labels liked;  ///< a new user's items, in place of `user`
  std::optional<std::string> item;
  std::int32_t reasons = 5;  ///< the most of each kind
};

struct Reason {
  std::string id;  ///< a topic's number, a word, or an item's id
  float weight;
  std::string label;  ///< a topic's likeliest words, or an item's title
};

/// Strongest first. Empty where the model or the question offers none.
using Reasons = std::vector<Reason>;

struct Explanation {
  struct Verdict {
    float score;
    /// Its place among the user's recommendations, from 1; unset if they have it already.
    std::optional<std::int32_t> rank;
    /// The score for someone of whom nothing is known.
    std::optional<float> baseline;
  };

  std::string item, title;
  std::int32_t readers = 0;        ///< how many users like or rate the item
  std::optional<Verdict> verdict;  ///< given a user

  // Only if no item was asked about.
  Reasons tastes;   ///< the user's topics, u_k
  Reasons typical;  ///< the user's own likes that score highest

  Reasons topics;  ///< their parts of the score, u_k v_k
  Reasons words;   ///< the parts of those that the item's own words account for
  Reasons likes;   ///< what each past like adds to the score

  Reasons text;     ///< the topics of the item's text, theta_k
  Reasons added;    ///< the topics that its readers add, v_k - theta_k
  Reasons removed;  ///< and those that they take away, with negative weights
  Reasons similar;  ///< the items most like it; only if no user was asked about
};

/// Throws InputError for an unknown id, or a model that does not recommend.
Explanation explain(const Model& model, const Question& question,
                    const Device& device = Device("cpu"), const Notes& notes = ignore_notes);

}  // namespace topick
