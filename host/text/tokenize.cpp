#include <optional>
#include <utility>

#include "text/vocabulary.hpp"
#include "topick/text.hpp"

namespace topick {
namespace {

Labels words_seen(LabelsView texts, std::optional<LabelsView> known, const TextSettings& text,
                  const Notes& notes) {
  WordCounter counter(text);
  for (std::int32_t i = 0; i < texts.size(); ++i) counter.add(texts[i]);
  std::vector<TokenizedTexts::Run> runs;
  const WordCounts counts = std::move(counter).finish(&runs);
  const Corpus corpus = known ? apply_vocabulary(counts, *known, text, notes)
                              : choose_vocabulary(counts, text, notes);
  const LabelsView vocabulary = known.value_or(corpus.vocabulary);
  const std::vector<std::int32_t> places = find_words(vocabulary, counts.words, corpus.text);

  Labels result;
  for (const TokenizedTexts::Run& run : runs) {
    for (std::int32_t i = 0; i < run.size(); ++i) {
      std::string line;
      for (const Token token : run[i]) {
        if (places[token.word] >= 0)
          line.append(line.empty() ? "" : " ").append(vocabulary[places[token.word]]);
      }
      result.push_back(line);
    }
  }
  return result;
}

}  // namespace

Labels tokenize(LabelsView texts, const TextSettings& text, const Notes& notes) {
  return words_seen(texts, std::nullopt, text, notes);
}

Labels tokenize(LabelsView texts, const Model& model, const Notes& notes) {
  return words_seen(texts, vocabulary_of(model), model.parts().text, notes);
}

}  // namespace topick
