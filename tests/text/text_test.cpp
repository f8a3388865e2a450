#include <fmt/core.h>
#include <gmock/gmock.h>
#include <omp.h>
#include <unicode/uchar.h>

#include <random>

#include "text/icu_status.hpp"
#include "text/tokenizer.hpp"
#include "text/vocabulary.hpp"

namespace topick {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Strings = std::vector<std::string>;

Strings words_of(std::string_view text, Tokenizer& tokenizer) {
  Strings words;
  for (const Tokenizer::Word& word : tokenizer.words(text)) words.emplace_back(word.text);
  return words;
}

Strings words_of(std::string_view text, const TextSettings& settings = {}) {
  Tokenizer tokenizer(settings);
  return words_of(text, tokenizer);
}

WordCounts count(const Strings& texts) {
  const TextSettings settings;
  WordCounter counter(settings);
  for (const std::string& text : texts) counter.add(text);
  return std::move(counter).finish();
}

Corpus corpus_of(const Strings& texts, const TextSettings& text = {}) {
  return choose_vocabulary(count(texts), text, ignore_notes);
}

TEST(Tokenizer, KeepsEveryScript) {
  const Corpus corpus = corpus_of({"Москва 北京 猫 किताब café cafe\u0301 AI"});
  EXPECT_EQ(corpus.vocabulary, (Labels{"москва", "北京", "猫", "किताब", "café", "ai"}));
  EXPECT_THAT(corpus.bags.values, ElementsAre(1, 1, 1, 1, 2, 1));
}

TEST(Tokenizer, JoinsSpellingsOfOneWord) {
  EXPECT_THAT(words_of("Anna's ANNA’S ‘anna’ Ａｎｎａ an\u00ADna"), testing::Each("anna"));
  EXPECT_THAT(words_of("don’t Straße ﬁn"), ElementsAre("don't", "strasse", "fin"));
}

TEST(Tokenizer, DropsNumbersUnlessAsked) {
  EXPECT_THAT(words_of("1984 r2d2 3.14 ___ ١٢ ☺"), ElementsAre("r2d2"));
  EXPECT_THAT(words_of("1984 r2d2 3.14 ___ ١٢ ☺", {.keep_numbers = true}),
              ElementsAre("1984", "r2d2", "3.14", "١٢"));
}

TEST(Tokenizer, JoinsChineseCharactersThatIcuLeavesSingle) {
  EXPECT_THAT(words_of("叶问的猫，狗 茶"), ElementsAre("叶问", "的", "猫", "狗", "茶"));
}

/// The tokeniser's definition, but for that joining, with ICU doing all of the work.
Strings words_by_icu(const std::string& text, icu::BreakIterator& breaks) {
  IcuStatus status;
  icu::UnicodeString folded = icu::Normalizer2::getNFKCCasefoldInstance(status)->normalize(
      icu::UnicodeString::fromUTF8(text), status);
  folded.findAndReplace(u"’", u"'").findAndReplace(u":", u" ").findAndReplace(u"@", u" ");
  breaks.setText(folded);
  Strings words;
  for (int start = 0, end = breaks.next(); end != icu::BreakIterator::DONE;
       start = end, end = breaks.next()) {
    icu::UnicodeString word(folded, start, end - start);
    if (word.endsWith(u"'s")) word.truncate(word.length() - 2);
    if (std::any_of(word.getBuffer(), word.getBuffer() + word.length(), u_isalnum))
      word.toUTF8String(words.emplace_back());
  }
  return words;
}

TEST(Tokenizer, AgreesWithIcuOnRandomText) {
  Strings pieces{"é", "\u0301", "Ж", "北京", "的", "カ", "’", "\u00A0", "\u200D", "א", "，", "İ"};
  for (int c = 1; c < 128; ++c) pieces.emplace_back(1, c);
  for (int copy = 0; copy < 12; ++copy) {
    for (const char c : std::string_view("aSs19_.',;  ")) pieces.emplace_back(1, c);
  }
  IcuStatus status;
  const std::unique_ptr<icu::BreakIterator> breaks(
      icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
  Tokenizer tokenizer({.keep_numbers = true});
  std::mt19937 random(1);
  for (int trial = 0; trial < 50'000; ++trial) {
    std::string text;
    for (int length = random() % 24; length > 0; --length) text += pieces[random() % pieces.size()];
    ASSERT_EQ(words_of(text, tokenizer), words_by_icu(text, *breaks)) << text;
  }
}

TEST(WordCounter, GivesOneResultOnAnyNumberOfThreads) {
  std::mt19937 random(2);
  Strings texts(600);  // more than one batch on one thread
  for (std::string& text : texts) {
    while (text.size() < 8000) (text += "longish_word_") += std::to_string(random() % 5000) + " ";
  }
  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);
  const WordCounts alone = count(texts);
  omp_set_num_threads(4);
  const WordCounts together = count(texts);
  omp_set_num_threads(threads);
  EXPECT_EQ(alone.words.size(), 5000);
  EXPECT_EQ(alone.words, together.words);
  EXPECT_EQ(alone.bags.offsets, together.bags.offsets);
  EXPECT_EQ(alone.bags.indices, together.bags.indices);
  EXPECT_EQ(alone.bags.values, together.bags.values);
}

TEST(WordCounter, TakesAMillionTokensInADocument) {
  std::string text;
  for (int i = 0; i < 500'000; ++i) text += "tea cup ";
  EXPECT_THAT(count({text}).bags.values, ElementsAre(500'000, 500'000));
}

TEST(Vocabulary, OfATinyCorpusIsWhole) {
  const Corpus corpus = corpus_of({"tea cup", "", "oak elm tea"});
  EXPECT_EQ(corpus.vocabulary, (Labels{"tea", "cup", "oak", "elm"}));
  EXPECT_THAT(corpus.bags.offsets, ElementsAre(0, 2, 2, 5));
  EXPECT_THAT(corpus.bags.indices, ElementsAre(0, 1, 0, 2, 3));
}

TEST(Vocabulary, OfARealCorpusLosesRareAndCommonWords) {
  Strings texts(600);
  for (int i = 0; i < 600; ++i) texts[i] = fmt::format("common rare{} kind{}", i, i % 2);
  const Corpus corpus = corpus_of(texts);
  EXPECT_EQ(corpus.vocabulary, (Labels{"kind0", "kind1"}));
  EXPECT_EQ(corpus.text.min_documents, 2);
  EXPECT_EQ(corpus.text.max_document_share, 0.5);
}

TEST(Vocabulary, DropsStopWordsAndInitials) {
  const Strings texts{"The tea of J. Doe", "чай и кофе", "我们的茶"};
  EXPECT_EQ(corpus_of(texts).vocabulary, (Labels{"tea", "doe", "чай", "кофе", "茶"}));
  EXPECT_EQ(corpus_of({texts[0]}, {.stop_words = Strings{"TEA", "Doe’s"}}).vocabulary,
            (Labels{"the", "of", "j"}));
}

TEST(Vocabulary, KeepsTheCommonestWordsInOrder) {
  EXPECT_EQ(corpus_of({"ash oak elm", "elm fir oak", "elm fir"}, {.max_words = 2}).vocabulary,
            (Labels{"oak", "elm"}));
}

TEST(Vocabulary, SaysWhyNothingIsLeft) {
  EXPECT_THAT([] { corpus_of({"tea", "oak"}, {.min_documents = 2}); },
              ThrowsMessage<InputError>(HasSubstr("--min-documents")));
  EXPECT_THAT([] { corpus_of({"the", "of"}); },
              ThrowsMessage<InputError>(HasSubstr("--stop-words")));
  EXPECT_THAT([] { corpus_of({"1 2"}); }, ThrowsMessage<InputError>(HasSubstr("--keep-numbers")));
  EXPECT_THROW(corpus_of({"tea"}, {.max_document_share = 50}), InputError);
}

}  // namespace
}  // namespace topick
