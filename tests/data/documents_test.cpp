#include "data/reading.hpp"

namespace topick::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using namespace std::string_literals;

class ReadDocuments : public Reading {
 protected:
  std::string read(std::string_view bytes, DocumentsFile file = {}, const TextSettings& text = {}) {
    file.path = scratch_.write("docs", bytes);
    return or_error([&] {
      corpus_ = read_documents(file, text, notes_);
      return show(corpus_.ids, corpus_.vocabulary, corpus_.bags);
    });
  }

  Corpus corpus_;
};

TEST_F(ReadDocuments, GivesOneResultForEverySpelling) {
  for (const char* bytes : {
           "id,text\n07,tea cup\nx,oak\n",
           "year,Abstract,Item,Title\n1999,cup,07,tea\n2001,,x,oak\n",
           "sku;plot\r\n07;tea, cup\r\n;\r\nx;oak",
           "doc,content\n07,\"\"\"tea\"\",\n\ncup\"\nx,oak\n",
           "id,words\n07,tea cup\nx,oak\n",
           "07\ttea\tcup\nx\toak\t\n",
           "07,tea cup\nx,oak\n",
           "07,\"tea,\ncup\"\nx,oak\n",
           R"({"id":"07","text":["tea","cup"],"year":1}
              {"title":"oak","text":null,"id":"x"})",
       }) {
    EXPECT_EQ(read(bytes), "07: tea cup | x: oak") << bytes;
  }
}

TEST_F(ReadDocuments, NumbersRowsThatHaveNoId) {
  EXPECT_EQ(read("{\"text\":\"tea\"}\n{\"text\":\"oak\"}\n"), "0: tea | 1: oak");
  EXPECT_EQ(read("text,label\ntea,5\noak,5\n"), "0: tea | 1: oak");
}

TEST_F(ReadDocuments, TakesTheColumnsAskedFor) {
  const char* table = "code,title,Notes\n1,Tea,cup\n2,Oak,elm\n";
  EXPECT_EQ(read(table, {.id_column = "title", .text_columns = {"notes"}}), "Tea: cup | Oak: elm");
  EXPECT_THAT(noted_, HasSubstr("ids from 'title', text from 'Notes'"));
  EXPECT_EQ(corpus_.titles, (Labels{"Tea", "Oak"}));
  EXPECT_EQ(read("tea\tpot\t1\noak\telm\t2\n", {.id_column = "3", .text_columns = {"1"}}),
            "1: tea | 2: oak");
  EXPECT_THAT(read(table, {.text_columns = {"4"}}), HasSubstr("one of code, title, Notes"));
  EXPECT_THAT(read("id,left,right\n1,tea,cup\n"), HasSubstr("--text-columns"));
}

TEST_F(ReadDocuments, TellsBareQuotesFromQuotingInTsv) {
  read(
      "id\ttitle\ttext\n1\t\"Weird Al\" Yankovic\t\"open\n2\t\"Tall\t6 feet 5\"\n3\tA "
      "\"B\"\t\"end");
  EXPECT_EQ(corpus_.titles, (Labels{"\"Weird Al\" Yankovic", "\"Tall", "A \"B\""}));
  EXPECT_EQ(
      read("id\ttitle\ttext\n1\t\"\"\"Tea\"\"\tcup\"\t\"pot\n\nlid\"\n2\tOak\t\"elm\nash\"\n"),
      "1: tea cup pot lid | 2: oak elm ash");
  EXPECT_EQ(corpus_.titles, (Labels{"\"Tea\" cup", "Oak"}));
}

TEST_F(ReadDocuments, MergesOnlyIdenticalRows) {
  EXPECT_EQ(read("id,text\n1,tea\n2,oak\n1,tea\n"), "1: tea | 2: oak");
  EXPECT_THAT(noted_, HasSubstr("merged 1 repeated row"));
  EXPECT_THAT(read("id,text\n1,tea\n2,oak\n1,cup\n"),
              HasSubstr("docs:4: the id '1' is also in line 2"));
}

TEST_F(ReadDocuments, NamesTheLineOfABadRow) {
  EXPECT_THAT(read("id,text\n1,\"tea\ncup\"\n2,oak, elm\n"), HasSubstr("docs:4: 3 fields"));
  EXPECT_THAT(read("id,text\n1,\"tea\n2,\"oak\"\n"), HasSubstr("docs:2: a quoted field"));
  EXPECT_THAT(read("tea\ncaf\xE9\noak\n"), HasSubstr("docs:2: bytes that are not valid UTF-8"));
  EXPECT_THAT(read("Export\n{\"text\":\"tea\"}\n{\"text\":\"oak\"}"), HasSubstr("docs:1: "));
  EXPECT_THAT(read("id,text\n"), HasSubstr("no rows"));
}

TEST_F(ReadDocuments, LeavesProseAsLines) {
  EXPECT_EQ(read("tea cup\n\noak elm"), "0: tea cup | 1: | 2: oak elm");
  EXPECT_EQ(read("Tea, cup\nOak, elm\n"), "0: tea cup | 1: oak elm");
  EXPECT_EQ(read("Title, plot\n\tOak\n"), "0: title plot | 1: oak");
  EXPECT_EQ(read("Summary\n\"Oak\n"), "0: summary | 1: oak");
  EXPECT_EQ(read("3 10:30 trains\n"), "0: trains");
  EXPECT_EQ(read("tea,cup\n", {.format = DocumentsFormat::kLines}), "0: tea cup");
}

TEST_F(ReadDocuments, KeepsTheWordIdsOfLdaC) {
  EXPECT_EQ(read("0\n3 4:1 0:2.0 0:1\n1 2:5"), "0: | 1: 0*3 4 | 2: 2*5");
  EXPECT_EQ(corpus_.vocabulary.size(), 5);
  const DocumentsFile file{.vocabulary = scratch_.write("vocab", "The\ntea\noak\nelm\n\n")};
  EXPECT_EQ(read("2 0:3 2:1\n1 2:5\n", file), "0: The*3 oak | 1: oak*5");
  EXPECT_EQ(corpus_.vocabulary, (Labels{"The", "tea", "oak", "elm"}));
  EXPECT_EQ(read("2 0:3 2:1\n1 2:5\n", file, {.min_documents = 2}), "0: oak | 1: oak*5");
  EXPECT_EQ(read("2 0:3 2:1\n", file, {.stop_words = std::vector{"the"s}}), "0: oak");
  EXPECT_THAT(read("1 4:1\n", file), HasSubstr("docs:1: word id 4"));
  EXPECT_THAT(read("1 0:1\n", {.vocabulary = scratch_.write("vocab", "tea\n\noak\n")}),
              HasSubstr("vocab:2: "));
  EXPECT_THAT(read("1 0:1\n", {.vocabulary = scratch_.write("vocab", "tea\ntea\n")}),
              HasSubstr("vocab:2: "));
}

TEST_F(ReadDocuments, RefusesBadLdaC) {
  for (const char* line : {"2 0:1", "x 0:1", "1 0", "1 -1:1", "1 0:-1", "1 0:0.5", "1 0:nan",
                           "1 2000000000:1", "1 0:16777217"}) {
    EXPECT_THAT(read("1 0:1\n"s + line), HasSubstr("docs:2: ")) << line;
  }
  EXPECT_THAT(read("1 0:1\n2 0:16777216 0:1"), HasSubstr("counts in document 1 add up"));
}

TEST_F(ReadDocuments, MapsNewDocumentsToAModelsWords) {
  const Labels words{"oak", "tea"};
  const auto read_new = [&](std::string_view bytes, const std::filesystem::path& vocabulary = {}) {
    noted_.clear();
    const Corpus corpus =
        read_new_documents({scratch_.write("new", bytes), vocabulary}, words, {}, notes_);
    EXPECT_TRUE(corpus.vocabulary.empty());
    EXPECT_THAT(noted_, HasSubstr("skipped 1 unknown token "));
    return show(corpus.ids, words, corpus.bags);
  };
  EXPECT_EQ(read_new("The tea mug oak\n"), "0: oak tea");
  EXPECT_EQ(read_new("mug\n"), "0:");
  EXPECT_EQ(read_new("2 1:2 2000000000:1\n"), "0: tea*2");
  EXPECT_EQ(read_new("3 0:2 1:1 2:1\n", scratch_.write("vocab", "tea\nmug\noak\n")),
            "0: oak tea*2");
}

TEST_F(ReadDocuments, TakesTextsInMemory) {
  const Corpus corpus = make_corpus(Labels{"tea cup", "", "oak elm"});
  EXPECT_EQ(show(corpus.ids, corpus.vocabulary, corpus.bags), "0: tea cup | 1: | 2: oak elm");
  const Corpus more = make_new_corpus(Labels{"elm mug tea"}, corpus.vocabulary, corpus.text);
  EXPECT_EQ(show(more.ids, corpus.vocabulary, more.bags), "0: tea elm");
  EXPECT_THROW(make_corpus(Labels{"tea caf\xE9"}), InputError);
}

TEST_F(ReadDocuments, ReadsTitlesAlone) {
  for (const char* bytes :
       {"id\tname\n0\tTea\n1\tOak\n", "0\t9\tTea\tcup\n1\t\tOak\telm\n", "Tea\nOak\n"}) {
    const Titles titles = read_titles({scratch_.write("items", bytes)});
    EXPECT_EQ(titles.ids, (Labels{"0", "1"})) << bytes;
    EXPECT_EQ(titles.titles, (Labels{"Tea", "Oak"})) << bytes;
  }
  EXPECT_TRUE(read_titles({scratch_.write("items", "id,text\n1,tea\n")}).ids.empty());
  EXPECT_TRUE(read_titles({scratch_.write("items", "1 0:1\n")}).ids.empty());
}

TEST_F(ReadDocuments, ReadsListsOfIdsAndWords) {
  EXPECT_EQ(read_item_ids(scratch_.write("ids", "item\r\n007\n\n\"ан,на\"\nitem")),
            (Labels{"007", "ан,на", "item"}));
  EXPECT_EQ(read_item_ids(scratch_.write("ids", "7\n")), Labels{"7"});
  EXPECT_THAT(read_words(scratch_.write("words", " Tea \n\noak")), ElementsAre("Tea", "oak"));
  EXPECT_THAT(read_words(scratch_.write("words", "")), ElementsAre());
}

}  // namespace
}  // namespace topick::test
