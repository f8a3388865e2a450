// Dictionaries, names, phrases and stems, by the words that come out.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <omp.h>

#include <cmath>
#include <random>

#include "core/json.hpp"
#include "text/vocabulary.hpp"
#include "topick/text.hpp"

namespace topick {
namespace {

using Strings = std::vector<std::string>;

/// The words of the last text.
std::string last_of(const Strings& texts, const TextSettings& text = {}) {
  const Labels words = tokenize(as_labels(texts), text);
  return std::string(words[words.size() - 1]);
}

Strings after(int copies, const std::string& text, const std::string& last) {
  Strings texts(copies, text);
  texts.push_back(last);
  return texts;
}

TEST(Segmentation, CutsChineseIntoWordsOrCharactersOrNotAtAll) {
  const Strings text{"北京大学 AI模型 E-Mail:茶 ，"};
  EXPECT_EQ(last_of(text), "北京 大学 ai 模型 mail 茶");
  EXPECT_EQ(last_of(text, {.stop_words = Strings{}, .segmentation = Segmentation::kCharacters}),
            "北 京 大 学 ai 模 型 e mail 茶");
  EXPECT_EQ(last_of(text, {.segmentation = Segmentation::kSpaces}), "北京大学 ai模型 e-mail:茶");
}

TEST(Segmentation, KeepsADictionarysWordsWhole) {
  const TextSettings text{.dictionary = dictionary_words({"云计算 5 n", "云计算平台\t3", "猫",
                                                          "C++", "New York", "Windows 95", "art"})};
  EXPECT_EQ(last_of({"云计算平台和云计算，熊猫"}, text), "云计算平台 云计算 熊猫");
  EXPECT_EQ(last_of({"NEW YORK's c++ party; Windows 95, new yorker"}, text),
            "new_york c++ party windows_95 new yorker");
}

TEST(StopWords, AreChosenByLanguage) {
  const Strings text{"the tea 的 茶 и чай 王"};
  EXPECT_EQ(last_of(text), "tea 茶 чай");
  EXPECT_EQ(last_of(text, {.stop_words = built_in_stop_words("english")}), "tea 的 茶 и чай 王");
  EXPECT_EQ(last_of(text, {.stop_words = built_in_stop_words("chinese")}), "the tea 茶 и чай 王");
  EXPECT_EQ(last_of(text, {.stop_words = built_in_stop_words("russian")}), "the tea 的 茶 чай 王");
  EXPECT_EQ(built_in_stop_words("elvish"), std::nullopt);
}

TEST(Stems, ShowAsTheirCommonestFormAndLeaveStopWordsOut) {
  const TextSettings text{.stemmers = {"english", "russian"}};
  EXPECT_EQ(last_of({"studies studies книги книги", "Study studied книга книгами"}, text),
            "studies studies книги книги");
  EXPECT_EQ(last_of({"like like liked likes likes"}, text), "likes likes likes");
}

TEST(Names, AreJoinedSplitOrDropped) {
  const Strings texts = after(3, "It stars John Doe and Renée Roe, as a Roman poet",
                              "John F. Kennedy’s john met Renée Zellweger-Smith, John\nRoman Law");
  EXPECT_EQ(last_of(texts, {.names = NameRule::kJoin}),
            "john_f_kennedy john met renée_zellweger_smith john roman law");
  EXPECT_EQ(last_of(texts, {.names = NameRule::kDrop}), "john met john roman law");
  EXPECT_EQ(last_of(texts), "john kennedy john met renée zellweger smith john roman law");
}

TEST(Names, AreNotLearnedFromTitles) {
  EXPECT_EQ(last_of(after(9, "plain prose\nLearning with Neural Networks", "Neural Networks"),
                    {.names = NameRule::kJoin}),
            "neural networks");
}

TEST(Phrases, JoinAtTheirMutualInformation) {
  // Of 29 tokens, green is 7, tea is 5, and they are neighbours 5 times.
  const Strings texts =
      after(4, "green tea, oak, elm",
            "green, green, green tea, ash, ash, ash, ash, ash, ash, ash, ash, ash");
  const double npmi = std::log(5.0 * 29 / (7 * 5)) / -std::log(5.0 / 29);
  EXPECT_THAT(last_of(texts, {.phrase_threshold = npmi - 1e-6}),
              testing::StartsWith("green green green_tea ash"));
  EXPECT_THAT(last_of(texts, {.phrase_threshold = npmi + 1e-6}),
              testing::StartsWith("green green green tea ash"));
}

TEST(Phrases, GrowToFourWordsButNotAcrossStopWordsOrPunctuation) {
  const TextSettings text{.stemmers = {"english"}, .phrase_threshold = kPhraseThreshold};
  const std::string line = "hidden markov chain models of speech. signals";
  EXPECT_EQ(last_of(after(5, line, "hidden markov chained model, markov\nchain"), text),
            "hidden_markov_chain_models markov chain");
  EXPECT_EQ(last_of(after(5, line, "speech signals"), text), "speech signals");
  EXPECT_EQ(last_of(after(5, "人工智能，茶", "人工智能"), text), "人工智能");
  EXPECT_EQ(
      last_of({line + ", " + line + ", " + line + ", " + line + ", " + line}, text).substr(0, 14),
      "hidden markov ");
}

TEST(Joins, DependOnNeitherThreadsNorTheBatch) {
  std::mt19937 random(3);
  Labels texts;
  for (int i = 0; i < 30; ++i) {
    std::string text;
    while (text.size() < 40'000) {  // two runs in all
      const int n = random() % 40;
      text += fmt::format(
          fmt::runtime(random() % 2 == 0 ? "a_rather_long_word{0} pair{0}s " : "Anne{0} Doe{1}, "),
          n, random() % 3);
    }
    texts.push_back(text);
  }
  const auto corpus_on = [&](int threads, LabelsView batch, const TextSettings& text) {
    const int before = omp_get_max_threads();
    omp_set_num_threads(threads);
    WordCounter counter(text);
    for (std::int32_t i = 0; i < batch.size(); ++i) counter.add(batch[i]);
    Corpus corpus = choose_vocabulary(std::move(counter).finish(), text, ignore_notes);
    omp_set_num_threads(before);
    return corpus;
  };
  const TextSettings asked{
      .stemmers = {"english"}, .names = NameRule::kJoin, .phrase_threshold = kPhraseThreshold};
  const Corpus alone = corpus_on(1, texts, asked);
  const Corpus together = corpus_on(3, texts, asked);
  EXPECT_EQ(alone.vocabulary.size(), 40 + 40 * 3);
  EXPECT_EQ(alone.text, together.text);
  EXPECT_EQ(alone.vocabulary, together.vocabulary);
  EXPECT_EQ(alone.bags.values, together.bags.values);
  EXPECT_EQ(text_settings_from_json(as_json(alone.text)), alone.text);
  EXPECT_EQ(tokenize(Labels{texts[7]}, alone.text)[0], tokenize(texts, asked)[7]);
}

TEST(Joins, AreNoneInAModelThatListsNone) {
  const TextSettings old = text_settings_from_json(
      Json::parse(R"({"max_words":0,"keep_numbers":false,"stop_words":["it"]})"));
  EXPECT_EQ(last_of(after(9, "It stars John Doe", "It stars John Doe 王"), old),
            "stars john doe 王");
}

}  // namespace
}  // namespace topick
