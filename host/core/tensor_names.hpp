// The tensors behind the two views. They are part of the file format: see docs/model-file.md.
#pragma once

#include <string_view>

#include "topick/model.hpp"

namespace topick::tensor {

// Topics. Each table is stored either as probabilities or as sparse counts.
inline constexpr auto kAlpha = "alpha";
inline constexpr auto kBeta = "beta";
inline constexpr auto kTopicTokens = "topic_tokens";
inline constexpr auto kWords = "words";
inline constexpr auto kWordTitles = "word_titles";
inline constexpr auto kWordTopics = "word_topics";
inline constexpr auto kWordTopicCounts = "word_topic_counts";
inline constexpr auto kDocuments = "documents";
inline constexpr auto kDocumentTitles = "document_titles";
inline constexpr auto kDocumentTopics = "document_topics";
inline constexpr auto kDocumentTopicCounts = "document_topic_counts";
inline constexpr auto kBags = "bags";  // the training documents, for update and explain

// Scorer.
inline constexpr auto kUsers = "users";
inline constexpr auto kItems = "items";
inline constexpr auto kItemTitles = "item_titles";
inline constexpr auto kUserVectors = "user_vectors";
inline constexpr auto kItemVectors = "item_vectors";
inline constexpr auto kLikes = "likes";
inline constexpr auto kRatings = "ratings";  // in place of the likes
// Where scores are more than the vectors' products: recall@20 of hidden likes by each, if known.
inline constexpr auto kHiddenRecalls = "hidden_recalls";

/// Throws InputError, saying that the model is damaged, unless `holds`.
void require(bool holds, std::string_view name);

/// The titles of `count` things, or none.
LabelsView optional_titles(const Model& model, const std::string& name, std::int32_t count);

}  // namespace topick::tensor
