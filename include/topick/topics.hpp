#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "topick/model.hpp"

namespace topick {

struct Weighted {
  std::int32_t index;
  float weight;
};

/// Ids, and the titles to show in their place.
struct Names {
  LabelsView ids, titles;

  std::string_view title(std::int32_t i) const { return titles.empty() ? "" : titles[i]; }
  std::string_view operator[](std::int32_t i) const { return title(i).empty() ? ids[i] : title(i); }
  /// The entries' names on one line.
  std::string join(std::span<const Weighted> entries, std::string_view separator) const;
};

/// A model's topics. Weights are stored sparse or dense, whichever its trainer found natural.
class Topics {
 public:
  static bool offered_by(const Model& model);
  /// Throws InputError for a model without topics.
  explicit Topics(Model model);

  std::int32_t count() const { return static_cast<std::int32_t>(alpha_.size()); }
  std::span<const float> alpha() const { return alpha_; }
  /// The prior weight of each word in a topic; 0 where it is already part of the stored topics.
  float word_prior() const { return word_prior_; }
  /// How many tokens belong to each topic, and what share of all that is.
  std::span<const float> tokens() const { return tokens_; }
  std::vector<float> shares() const;

  /// In a model of likes the words are items and the documents are users. Titles may be empty.
  LabelsView words() const { return words_; }
  LabelsView word_titles() const { return word_titles_; }
  LabelsView documents() const { return documents_; }
  LabelsView document_titles() const { return document_titles_; }

  /// p(word | topic) for every word: `count` rows from topic `first` on.
  Matrix word_probabilities(std::int32_t first, std::int32_t count) const;
  /// The transpose of all those rows.
  Matrix probabilities_by_word() const;
  /// Its rows for these words alone.
  Matrix probabilities_by_word(std::span<const std::int32_t> words) const;
  /// Words x topics: the tokens behind those probabilities, without the prior.
  Matrix counts_by_word() const;
  /// p(word | document) for each of the words, in a document with these proportions.
  std::vector<double> probabilities_in(std::span<const float> proportions,
                                       std::span<const std::int32_t> words) const;
  /// p(topic | document) for every topic: `count` rows from training document `first` on.
  Matrix document_proportions(std::int32_t first, std::int32_t count) const;

  /// For each topic its likeliest words, best first. Words that it has never seen are left out.
  std::vector<std::vector<Weighted>> top_words(std::int32_t n) const;
  /// For each topic the training documents that have the largest share of it.
  std::vector<std::vector<Weighted>> top_documents(std::int32_t n) const;

 private:
  struct Table {
    Table() = default;
    Table(const Model& model, const std::string& dense_name, const std::string& sparse_name);
    template <class Visit>
    void visit(std::int32_t row, std::int32_t first, std::int32_t count, Visit visit) const;

    MatrixView dense;
    SparseView sparse;
    std::int64_t rows = 0;
    std::int64_t columns = 0;
  };

  float word_probability(std::int32_t topic, float weight) const;
  std::span<const float> document_prior() const;
  float document_total(std::int32_t document) const;

  Model model_;
  std::span<const float> alpha_, tokens_;
  LabelsView words_, word_titles_, documents_, document_titles_;
  Table by_word_, by_document_;
  float word_prior_ = 0;
  std::vector<float> topic_scale_, no_prior_;
  double document_prior_sum_ = 0;
};

}  // namespace topick
