#include "text/word_counter.hpp"

#include <utility>
#include <vector>

#include "core/parallel.hpp"
#include "text/tokenizer.hpp"
#include "text/wording.hpp"

namespace topick {
namespace {

// A run is long enough that merging its words into the corpus's costs little beside counting them.
constexpr std::int64_t kRunBytes = 1 << 20;
constexpr std::int64_t kRunsPerThread = 4;

WordCounts count_run(Tokenizer& tokenizer, LabelsView texts, std::int32_t first,
                     std::int32_t last) {
  LabelIndex words;
  SparseRows bags;
  std::vector<std::int64_t> latest_entry;  // of each word, in `bags`
  for (std::int32_t text = first; text < last; ++text) {
    for (const std::string_view token : tokenizer.words(texts[text])) {
      const std::int32_t word = words.add(token);
      if (word == std::ssize(latest_entry)) latest_entry.push_back(-1);
      std::int64_t& entry = latest_entry[word];
      if (entry < bags.offsets.back()) {
        entry = std::ssize(bags.indices);
        bags.add(word, 0);
      }
      if (bags.values[entry]++ == kMaxWordCount) {
        throw InputError(fmt::format("the text {} has {} more than {} times; split it",
                                     excerpt(texts[text]), excerpt(token), kMaxWordCount));
      }
    }
    bags.end_row();
  }
  return {std::move(words).release(), std::move(bags)};
}

}  // namespace

void WordCounter::add(std::string_view text) {
  if (bags_.rows() + batch_.size() == kMaxLabels) {
    throw InputError(fmt::format("more than {} documents", kMaxLabels));
  }
  batch_.push_back(text);
  if (std::ssize(batch_.bytes) >= kRunBytes * kRunsPerThread * omp_get_max_threads()) count_batch();
}

WordCounts WordCounter::finish() && {
  count_batch();
  bags_.columns = words_.size();
  return {std::move(words_).release(), std::move(bags_)};
}

void WordCounter::count_batch() {
  const std::vector<std::int32_t> bounds = cut_by_cost(
      batch_.size(), kRunBytes, [&](std::int32_t text) { return std::ssize(batch_[text]); });
  std::vector<WordCounts> runs(bounds.size() - 1);
  parallel_for(
      std::ssize(runs), [&] { return Tokenizer(keep_numbers_); },
      [&](Tokenizer& tokenizer, std::int64_t run) {
        runs[run] = count_run(tokenizer, batch_, bounds[run], bounds[run + 1]);
      });
  for (const auto& [words, bags] : runs) {
    std::vector<std::int32_t> number(words.size());
    for (std::int32_t word = 0; word < words.size(); ++word) number[word] = words_.add(words[word]);
    for (std::int32_t row = 0; row < bags.rows(); ++row) {
      for (std::int64_t entry = bags.offsets[row]; entry < bags.offsets[row + 1]; ++entry) {
        bags_.add(number[bags.indices[entry]], bags.values[entry]);
      }
      bags_.end_row();
    }
  }
  batch_.bytes.clear();
  batch_.offsets.resize(1);
}

}  // namespace topick
