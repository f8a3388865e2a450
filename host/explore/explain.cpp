#include "topick/explain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <ranges>

#include "core/tensor_names.hpp"
#include "explore/heaviest.hpp"
#include "explore/points.hpp"
#include "models/common.hpp"
#include "models/model_spec.hpp"
#include "models/neighbours.hpp"
#include "topick/error.hpp"
#include "topick/recommend.hpp"

namespace topick {
namespace {

constexpr std::int32_t kWordsOfATopic = 6;
constexpr std::int32_t kTitlesOfATopic = 3;
constexpr std::int64_t kMostLikesTried = 256;
constexpr std::int64_t kFewestLikesTried = 16;
constexpr std::int64_t kMostScores = 1 << 26;

Reasons reasons_from(std::span<const Weighted> entries, const Names& names) {
  Reasons reasons;
  for (const auto [index, weight] : entries)
    reasons.push_back({std::string(names.ids[index]), weight, std::string(names.title(index))});
  return reasons;
}

/// Topics' numbers, with their likeliest words for titles.
struct TopicLabels {
  explicit TopicLabels(const Topics& topics) : numbers(numbered_labels(topics.count())) {
    const Names words{topics.words(), topics.word_titles()};
    const bool plain = words.titles.empty();
    for (const auto& top : topics.top_words(plain ? kWordsOfATopic : kTitlesOfATopic))
      lines.push_back(words.join(top, plain ? " " : " | "));
  }

  Labels numbers, lines;
};

/// Shares each topic's part of a score among the words of a bag, and returns a weight for each word
/// of the vocabulary. As theta_k is in proportion to alpha_k + sum_w n_w p(k | w, theta), a word
/// gets its term's share, and alpha's share goes to none.
std::vector<float> share_among_words(std::span<const float> parts, const Topics& topics,
                                     SparseView bag, std::span<const float> theta) {
  const std::span<const std::int32_t> words = bag.indices_of(0);
  Matrix tokens = topics.probabilities_by_word(words);
  std::vector<double> totals(topics.alpha().begin(), topics.alpha().end());
  for (std::int32_t i = 0; i < tokens.rows; ++i) {
    const double likelihood =
        std::inner_product(theta.begin(), theta.end(), tokens[i].begin(), 0.0);
    for (std::int32_t k = 0; k < topics.count(); ++k) {
      tokens[i][k] *= likelihood > 0 ? bag.values_of(0)[i] * theta[k] / likelihood : 0;
      totals[k] += tokens[i][k];
    }
  }
  std::vector<float> shares(topics.words().size());
  for (std::int32_t i = 0; i < tokens.rows; ++i) {
    for (std::int32_t k = 0; k < topics.count(); ++k) {
      if (totals[k] > 0) shares[words[i]] += parts[k] * tokens[i][k] / totals[k];
    }
  }
  return shares;
}

class Explainer {
 public:
  Explainer(const Model& model, const Question& question, const Device& device)
      : question_(question),
        device_(device),
        scorer_(model),
        items_{scorer_.items, scorer_.item_titles} {
    if (Topics::offered_by(model) && Topics(model).count() <= scorer_.item_vectors.columns) {
      topics_.emplace(model);
      topic_labels_.emplace(*topics_);
    }
    if (question.item) take_item(find_names(items_, Labels{*question.item}, "item")[0]);
  }

  Explanation answer(const Notes& notes) && {
    if (question_.user || !question_.liked.empty()) {
      explain_score(notes);
    } else {
      const Space space(scorer_.model, Subject::kItems);
      result_.similar =
          reasons_from(space.similar(std::array{item_}, question_.reasons, device_)[0], items_);
    }
    if (theta_.rows > 0) explain_offset();
    return std::move(result_);
  }

 private:
  struct User {
    SparseRows likes;
    Matrix vector;
    Matrix scores;
    Recommendations top;
  };

  void take_item(std::int32_t item) {
    item_ = item;
    result_.item = items_.ids[item];
    result_.title = items_.title(item);
    result_.readers = std::ranges::count(scorer_.likes.indices, item);
    if (!topics_ || !scorer_.model.has(tensor::kBags)) return;
    const std::vector<std::int32_t> document =
        find_labels(topics_->documents(), Labels{items_.ids[item]});
    if (document[0] < 0) return;
    bag_ = bags_of(scorer_.model, document);
    theta_ = topics_->document_proportions(document[0], 1);
  }

  User known_user(const Recommender& recommender) const {
    const std::vector<std::int32_t> user = recommender.find_users(Labels{*question_.user});
    return {select_rows(scorer_.likes, user), select_rows(scorer_.user_vectors, user),
            recommender.scores(user), recommender.for_users(user, 1)[0]};
  }

  User new_user(const Recommender& recommender, const Notes& notes) const {
    // Not among the braces: if it threw there, GCC 12 would free the likes twice.
    Recommendations top = recommender.for_likes(question_.liked, 1, notes);
    User user{.likes{items_.ids.size()}, .top = std::move(top)};
    const float like = value_of_a_like(scorer_);
    const std::vector<std::int32_t> places = find_labels(question_.liked, items_.ids);
    for (std::int32_t item = 0; item < std::ssize(places); ++item) {
      if (places[item] >= 0) user.likes.add(item, like);
    }
    user.likes.end_row();
    user.scores = recommender.scores(user.likes);
    if (topics_) {
      user.vector = spec().vectors_of_new_users(scorer_.model, scorer_.item_vectors, user.likes,
                                                device_.backend());
    }
    return user;
  }

  void explain_score(const Notes& notes) {
    const Recommender recommender(scorer_.model, {}, device_, notes);
    const User user = question_.user ? known_user(recommender) : new_user(recommender, notes);
    if (!question_.item) {
      if (user.top.empty()) throw InputError("this user has every item already; give an --item");
      take_item(user.top[0].item);
      explain_tastes(user);
    }
    result_.verdict = {user.scores[0][item_], rank_for(user)};
    if (topics_) explain_by_topics(user);
    if (scorer_.has_vectors() && spec().vectors_of_new_users == nullptr) return;

    const Matrix probes = recommender.scores(nothing_and_the_item());
    result_.verdict->baseline = probes[0][item_];
    if (!has_topics_of_likes(scorer_.model))
      explain_by_leaving_out(recommender, user.likes, likes_to_try(user.likes, probes));
  }

  void explain_tastes(const User& user) {
    if (topics_) result_.tastes = top_topics(user.vector[0].first(topics_->count()));
    std::vector<Weighted> own;
    own.reserve(user.likes.indices.size());
    for (const std::int32_t item : user.likes.indices) own.push_back({item, user.scores[0][item]});
    result_.typical = reasons_from(heaviest(std::move(own), question_.reasons), items_);
  }

  std::optional<std::int32_t> rank_for(const User& user) const {
    const std::span<const float> scores = user.scores[0];
    const auto is_ahead = [&](std::int32_t other) {
      return rank_key(scores[other], other) > rank_key(scores[item_], item_);
    };
    if (std::ranges::binary_search(user.likes.indices, item_)) return std::nullopt;
    return 1 + std::ranges::count_if(std::views::iota(0, items_.ids.size()), is_ahead) -
           std::ranges::count_if(user.likes.indices, is_ahead);
  }

  void explain_by_topics(const User& user) {
    std::vector<float> parts(topics_->count());
    for (std::size_t k = 0; k < parts.size(); ++k)
      parts[k] = user.vector[0][k] * scorer_.item_vectors[item_][k];
    result_.topics = top_topics(parts);
    const Names words{topics_->words(), topics_->word_titles()};
    const auto top_words = [&](SparseView bag, std::span<const float> theta) {
      return top(share_among_words(parts, *topics_, bag, theta), words);
    };
    if (theta_.rows > 0) result_.words = top_words(bag_, theta_[0]);
    if (!has_topics_of_likes(scorer_.model)) return;
    // Here the user is the document. Unlike leaving likes out, this has no sampling noise.
    result_.likes = top_words(ones_of(user.likes), user.vector[0]);
  }

  /// Two new users: one who likes nothing, and one who likes only the item.
  SparseRows nothing_and_the_item() const {
    return {items_.ids.size(), {0, 0, 1}, {item_}, {value_of_a_like(scorer_)}};
  }

  /// Positions in `likes`. Of very many, those that a like of the item would itself move most.
  static std::vector<std::int32_t> likes_to_try(const SparseRows& likes, const Matrix& probes) {
    std::vector<std::int32_t> tried(likes.indices.size());
    std::iota(tried.begin(), tried.end(), 0);
    std::ranges::sort(tried, {}, [&](std::int32_t like) {
      return std::pair(probes[0][likes.indices[like]] - probes[1][likes.indices[like]], like);
    });
    const std::int64_t most =
        std::clamp(kMostScores / probes.columns, kFewestLikesTried, kMostLikesTried);
    tried.resize(std::min(most, std::ssize(tried)));
    return tried;
  }

  void explain_by_leaving_out(const Recommender& recommender, const SparseRows& likes,
                              std::vector<std::int32_t> tried) {
    tried.push_back(-1);  // The last row leaves none out.
    SparseRows variants{items_.ids.size()};
    for (const std::int32_t left_out : tried) {
      for (std::int32_t like = 0; like < std::ssize(likes.indices); ++like) {
        if (like != left_out) variants.add(likes.indices[like], likes.values[like]);
      }
      variants.end_row();
    }
    std::vector<float> drops(tried.size());
    recommender.visit_scores(variants, [&](std::int64_t row, std::span<const float> scores) {
      drops[row] = scores[item_];
    });
    const float whole = drops.back();
    drops.pop_back();
    for (float& drop : drops) drop = whole - drop;

    for (const auto [row, drop] : heaviest(drops, question_.reasons)) {
      const std::int32_t item = likes.indices[tried[row]];
      std::string label(items_.title(item));
      if (scorer_.of_ratings)
        label += fmt::format("{}(rated {})", label.empty() ? "" : " ", likes.values[tried[row]]);
      result_.likes.push_back({std::string(items_.ids[item]), drop, label});
    }
  }

  void explain_offset() {
    std::vector<float> offset(topics_->count());
    std::ranges::transform(scorer_.item_vectors[item_], theta_[0], offset.begin(), std::minus());
    result_.text = top_topics(theta_[0]);
    if (result_.readers == 0) return;
    result_.added = top_topics(offset);
    std::ranges::transform(offset, offset.begin(), std::negate());
    result_.removed = top_topics(offset);
    for (Reason& reason : result_.removed) reason.weight = -reason.weight;
  }

  Reasons top(std::span<const float> weights, const Names& names) const {
    return reasons_from(heaviest(weights, question_.reasons), names);
  }
  Reasons top_topics(std::span<const float> weights) const {
    return top(weights, {topic_labels_->numbers, topic_labels_->lines});
  }
  const ModelSpec& spec() const { return model_spec(scorer_.model.kind()); }

  const Question& question_;
  const Device& device_;
  Scorer scorer_;
  Names items_;
  std::optional<Topics> topics_;  // if they are the leading columns of the vectors
  std::optional<TopicLabels> topic_labels_;
  std::int32_t item_ = -1;
  SparseRows bag_;  // These two have a row if the item has a text.
  Matrix theta_;
  Explanation result_;
};

}  // namespace

Explanation explain(const Model& model, const Question& question, const Device& device,
                    const Notes& notes) {
  if (question.user && !question.liked.empty())
    throw InputError("give --user or --liked, not both");
  if (!question.user && question.liked.empty() && !question.item)
    throw InputError("there is nothing to explain; give --user, --liked or --item");
  if (question.reasons < 1) throw InputError("-n must be at least 1");
  return Explainer(model, question, device).answer(notes);
}

}  // namespace topick
