#include "text/stems.hpp"

#include <fmt/ranges.h>
#include <libstemmer.h>

#include <memory>
#include <ranges>
#include <utility>

#include "core/parallel.hpp"
#include "text/wording.hpp"

namespace topick {
namespace {

/// One for each thread.
class Stemmer {
 public:
  explicit Stemmer(const std::vector<std::string>& languages) {
    for (const std::string& language : languages) {
      if (stemmers_.emplace_back(sb_stemmer_new(language.c_str(), "UTF_8"), sb_stemmer_delete))
        continue;
      std::vector<std::string_view> known;
      for (const char** name = sb_stemmer_list(); *name != nullptr; ++name)
        known.emplace_back(*name);
      throw InputError(fmt::format("--stem has no language {}; it has {}", excerpt(language),
                                   fmt::join(known, ", ")));
    }
  }

  std::string_view stem_of_phrase(std::string_view phrase) {
    joined_.clear();
    for (const auto word : std::views::split(phrase, '_'))
      (joined_ += stem({word.begin(), word.end()})) += '_';
    return std::string_view(joined_).substr(0, joined_.size() - 1);
  }

 private:
  /// By the first language that changes the word. A language leaves other scripts alone.
  std::string_view stem(std::string_view word) {
    for (const auto& stemmer : stemmers_) {
      const sb_symbol* const symbols = sb_stemmer_stem(
          stemmer.get(), reinterpret_cast<const sb_symbol*>(word.data()), word.size());
      if (symbols == nullptr) throw std::bad_alloc();
      const std::string_view result(reinterpret_cast<const char*>(symbols),
                                    sb_stemmer_length(stemmer.get()));
      if (result != word) return result;
    }
    return word;
  }

  std::vector<std::unique_ptr<sb_stemmer, decltype(&sb_stemmer_delete)>> stemmers_;
  std::string joined_;
};

}  // namespace

Stems::Stems(std::vector<std::string> languages) : languages_(std::move(languages)) {
  const Stemmer trial(languages_);
}

std::vector<std::int32_t> Stems::add(LabelsView words) {
  constexpr std::int32_t kRun = 4096;
  std::vector<Labels> runs(ceil_div(words.size(), kRun));
  parallel_runs(words.size(), kRun, [&](std::int32_t first, std::int32_t last) {
    Stemmer stemmer(languages_);
    Labels stems;
    for (std::int32_t i = first; i < last; ++i) stems.push_back(stemmer.stem_of_phrase(words[i]));
    runs[first / kRun] = std::move(stems);
  });
  std::vector<std::int32_t> numbers(words.size());
  for (std::int32_t i = 0; i < words.size(); ++i) numbers[i] = stems_.add(runs[i / kRun][i % kRun]);
  return numbers;
}

}  // namespace topick
