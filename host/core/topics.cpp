#include "topick/topics.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/parallel.hpp"
#include "core/tensor_names.hpp"
#include "topick/error.hpp"

namespace topick {
namespace {

constexpr float kRounding = 1e-4F;  // of the prior, in a count that is recovered from a probability

/// The n heaviest entries offered for each topic; of equal ones, the first.
class Leaders {
 public:
  Leaders(std::int32_t topics, std::int32_t n) : n_(n), heaps_(topics) {}

  void offer(std::int32_t topic, Weighted entry) {
    std::vector<Weighted>& heap = heaps_[topic];
    if (std::ssize(heap) >= n_) {
      if (heap.empty() || !better(entry, heap.front())) return;
      std::ranges::pop_heap(heap, better);
      heap.pop_back();
    }
    heap.push_back(entry);
    std::ranges::push_heap(heap, better);
  }

  std::vector<std::vector<Weighted>> sorted() && {
    for (std::vector<Weighted>& heap : heaps_) std::ranges::sort_heap(heap, better);
    return std::move(heaps_);
  }

 private:
  static bool better(Weighted a, Weighted b) {
    return a.weight != b.weight ? a.weight > b.weight : a.index < b.index;
  }

  std::int32_t n_;
  std::vector<std::vector<Weighted>> heaps_;
};

double sum(std::span<const float> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

}  // namespace

std::string Names::join(std::span<const Weighted> entries, std::string_view separator) const {
  std::string line;
  for (const Weighted entry : entries)
    line.append(line.empty() ? "" : separator).append((*this)[entry.index]);
  return line;
}

Topics::Table::Table(const Model& model, const std::string& dense_name,
                     const std::string& sparse_name) {
  if (model.has(dense_name)) {
    dense = model.matrix(dense_name);
    rows = dense.rows;
    columns = dense.columns;
  } else {
    sparse = model.sparse(sparse_name);
    rows = sparse.rows();
    columns = sparse.columns;
  }
}

/// Calls `visit(topic, weight)` for what the row stores of `count` topics from `first` on.
template <class Visit>
void Topics::Table::visit(std::int32_t row, std::int32_t first, std::int32_t count,
                          Visit visit) const {
  if (sparse.offsets.empty()) {
    for (std::int32_t k = first; k < first + count; ++k) visit(k, dense[row][k]);
    return;
  }
  const auto topics = sparse.indices_of(row);
  auto i = std::ranges::lower_bound(topics, first) - topics.begin();
  for (; i < std::ssize(topics) && topics[i] < first + count; ++i) {
    visit(topics[i], sparse.values_of(row)[i]);
  }
}

bool Topics::offered_by(const Model& model) { return model.has(tensor::kAlpha); }

Topics::Topics(Model model) : model_(std::move(model)) {
  using namespace tensor;
  if (!offered_by(model_)) {
    throw InputError("this " + model_.kind() +
                     " model has no topics; lda and ctr have, and hybrid with --docs");
  }
  alpha_ = model_.vector(kAlpha);
  tokens_ = model_.vector(kTopicTokens);
  words_ = model_.labels(kWords);
  word_titles_ = optional_titles(model_, kWordTitles, words_.size());
  documents_ = model_.labels(kDocuments);
  document_titles_ = optional_titles(model_, kDocumentTitles, documents_.size());
  by_word_ = Table(model_, kWordTopics, kWordTopicCounts);
  by_document_ = Table(model_, kDocumentTopics, kDocumentTopicCounts);
  require(!alpha_.empty() && tokens_.size() == alpha_.size(), kTopicTokens);
  require(by_word_.rows == words_.size() && by_word_.columns == count(), kWordTopics);
  require(by_document_.rows == documents_.size() && by_document_.columns == count(),
          kDocumentTopics);

  no_prior_.resize(count());
  document_prior_sum_ = sum(document_prior());
  topic_scale_.assign(count(), 1);
  if (model_.has(kWordTopics)) return;
  require(model_.vector(kBeta).size() == 1, kBeta);
  word_prior_ = model_.vector(kBeta)[0];
  for (std::int32_t k = 0; k < count(); ++k) {
    topic_scale_[k] = 1 / (tokens_[k] + static_cast<double>(word_prior_) * words_.size());
  }
}

std::vector<float> Topics::shares() const {
  const double total = sum(tokens_);
  std::vector<float> result(tokens_.begin(), tokens_.end());
  for (float& share : result) share /= total;
  return result;
}

float Topics::word_probability(std::int32_t topic, float weight) const {
  return (weight + word_prior_) * topic_scale_[topic];
}

std::span<const float> Topics::document_prior() const {
  return by_document_.sparse.offsets.empty() ? no_prior_ : alpha_;
}

float Topics::document_total(std::int32_t document) const {
  double total = document_prior_sum_;
  by_document_.visit(document, 0, count(), [&](std::int32_t, float weight) { total += weight; });
  return total;
}

Matrix Topics::word_probabilities(std::int32_t first, std::int32_t count) const {
  Matrix result(count, words_.size());
  parallel_runs(words_.size(), 1024, [&](std::int32_t begin, std::int32_t end) {
    for (std::int32_t k = 0; k < count; ++k) {
      std::ranges::fill(result[k].subspan(begin, end - begin), word_probability(first + k, 0));
    }
    for (std::int32_t word = begin; word < end; ++word) {
      by_word_.visit(word, first, count, [&](std::int32_t k, float weight) {
        result[k - first][word] = word_probability(k, weight);
      });
    }
  });
  return result;
}

Matrix Topics::probabilities_by_word() const {
  std::vector<std::int32_t> words(words_.size());
  std::iota(words.begin(), words.end(), 0);
  return probabilities_by_word(words);
}

Matrix Topics::probabilities_by_word(std::span<const std::int32_t> words) const {
  Matrix result(std::ssize(words), count());
  parallel_runs(result.rows, 256, [&](std::int32_t begin, std::int32_t end) {
    for (std::int32_t i = begin; i < end; ++i) {
      const std::span<float> row = result[i];
      by_word_.visit(words[i], 0, count(), [&](std::int32_t k, float weight) { row[k] = weight; });
      for (std::int32_t k = 0; k < count(); ++k) row[k] = word_probability(k, row[k]);
    }
  });
  return result;
}

Matrix Topics::counts_by_word() const {
  const bool are_stored = !by_word_.sparse.offsets.empty();
  const float prior = model_.has(tensor::kBeta) ? sum(model_.vector(tensor::kBeta)) : 0;
  Matrix counts(words_.size(), count());
  parallel_runs(counts.rows, 256, [&](std::int32_t begin, std::int32_t end) {
    for (std::int32_t word = begin; word < end; ++word) {
      by_word_.visit(word, 0, count(), [&](std::int32_t k, float weight) {
        const float tokens =
            are_stored ? weight : weight * (tokens_[k] + prior * counts.rows) - prior;
        counts[word][k] = tokens > kRounding * prior ? tokens : 0;
      });
    }
  });
  return counts;
}

std::vector<double> Topics::probabilities_in(std::span<const float> proportions,
                                             std::span<const std::int32_t> words) const {
  std::vector<float> weights(count());
  std::ranges::transform(proportions, topic_scale_, weights.begin(), std::multiplies());
  std::vector<double> probabilities(words.size(), word_prior_ * sum(weights));
  for (std::size_t i = 0; i < words.size(); ++i) {
    double stored = 0;
    by_word_.visit(words[i], 0, count(),
                   [&](std::int32_t k, double weight) { stored += weight * weights[k]; });
    probabilities[i] += stored;
  }
  return probabilities;
}

Matrix Topics::document_proportions(std::int32_t first, std::int32_t count) const {
  Matrix result(count, this->count());
  parallel_runs(count, 256, [&](std::int32_t begin, std::int32_t end) {
    for (std::int32_t i = begin; i < end; ++i) {
      const std::span<float> row = result[i];
      std::ranges::copy(document_prior(), row.begin());
      by_document_.visit(first + i, 0, this->count(),
                         [&](std::int32_t k, float weight) { row[k] += weight; });
      const float total = document_total(first + i);
      for (float& share : row) share /= total;
    }
  });
  return result;
}

std::vector<std::vector<Weighted>> Topics::top_words(std::int32_t n) const {
  Leaders leaders(count(), n);
  const std::int64_t band = ceil_div(count(), omp_get_max_threads());
  parallel_runs(count(), band, [&](std::int32_t first, std::int32_t last) {
    for (std::int32_t word = 0; word < words_.size(); ++word) {
      by_word_.visit(word, first, last - first, [&](std::int32_t k, float weight) {
        leaders.offer(k, {word, word_probability(k, weight)});
      });
    }
  });
  return std::move(leaders).sorted();
}

std::vector<std::vector<Weighted>> Topics::top_documents(std::int32_t n) const {
  Leaders leaders(count(), n);
  const std::span<const float> prior = document_prior();
  for (std::int32_t document = 0; document < documents_.size(); ++document) {
    const float total = document_total(document);
    by_document_.visit(document, 0, count(), [&](std::int32_t k, float weight) {
      leaders.offer(k, {document, (weight + prior[k]) / total});
    });
  }
  return std::move(leaders).sorted();
}

}  // namespace topick
