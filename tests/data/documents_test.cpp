#include <cmath>
#include <tuple>

#include "data/reading.hpp"
#include "support/archives.hpp"

namespace topick::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using namespace std::string_literals;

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
  EXPECT_EQ(corpus_.labels, (Labels{"5", "5"}));
}

TEST_F(ReadDocuments, AsksWhenTheFirstColumnLooksLikeText) {
  const char* table = "tea tea tea tea tea tea tea tea tea tea cup\toak\n";
  EXPECT_THAT(read(table), HasSubstr("looks like text"));
  EXPECT_EQ(read(table, {.text_columns = {"1"}}), "0: tea*10 cup");
  EXPECT_THAT(read(table, {.id_column = "1"}), testing::EndsWith("cup: oak"));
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
  EXPECT_EQ(read("id,text\n7,tea\n7,cup\n", {.id_column = "none"}), "0: tea | 1: cup");
}

TEST_F(ReadDocuments, NamesTheLineOfABadRow) {
  EXPECT_THAT(read("id,text\n1,\"tea\ncup\"\n2,oak, elm\n"), HasSubstr("docs:4: 3 fields"));
  EXPECT_THAT(read("id,text\n1,\"tea\n2,\"oak\"\n"), HasSubstr("docs:2: a quoted field"));
  EXPECT_THAT(read("tea\ncaf\xE9\noak\n"), HasSubstr("docs:2: bytes that are not valid UTF-8"));
  EXPECT_THAT(read("Export\n{\"text\":\"tea\"}\n{\"text\":\"oak\"}"), HasSubstr("docs:1: "));
  EXPECT_THAT(read("```\n{\"text\":\"tea\"}\n```\n"), HasSubstr("docs:1: "));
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

TEST_F(ReadDocuments, ReadsEveryKindOfBag) {
  using enum DocumentsFormat;
  const std::string market = "%%MatrixMarket matrix ";
  for (const auto& [format, bytes] : std::vector<std::pair<DocumentsFormat, std::string>>{
           {kDetect, "3   \n3\n3\n1 1 3\n1 3 1\n3 2 5\n"},
           {kDetect,
            market + "coordinate real general\n%\n3 3 5\n3 2 5.0\n1 3 1\n1 1 2\n1 1 1e0\n2 2 0"},
           {kDetect, market + "array integer general\n3 3\n3\n0\n0\n0\n0\n5\n1\n0\n0\n"},
           {kDetect, archive_of(sparse_arrays("csr"), ARCHIVE_FORMAT_ZIP)},
           {kDetect, archive_of(sparse_arrays("csc"), ARCHIVE_FORMAT_ZIP)},
           {kDetect, archive_of(sparse_arrays("coo"), ARCHIVE_FORMAT_ZIP)},
           {kCountedLists, "4 0 0 2 0\n0\n1 1:5\n"},
           {kSvmLight, "# made by hand\n+1 qid:4 1:3 3:1 # one\n-1\n+1 2:5\n"},
           {kSvmLightFromZero, "+1 0:3 2:1\n-1\n+1 1:5\n"},
       }) {
    EXPECT_EQ(read(bytes, {.format = format}), "0: 0*3 2 | 1: | 2: 1*5") << bytes;
  }
  EXPECT_EQ(corpus_.labels, (Labels{"+1", "-1", "+1"}));
  EXPECT_EQ(read(market + "coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n"), "0: 1 | 1: 0 1");
  EXPECT_THAT(read("0 1:3 3:1\n"), HasSubstr("--docs-format svmlight"));
  EXPECT_THAT(read("1 0:3\n", {.format = kSvmLight}), HasSubstr("svmlight0"));
}

TEST_F(ReadDocuments, AsksWhenAMatrixSeemsTurned) {
  const char* words_by_documents = "3\n2\n2\n1 1 4\n3 2 1\n";
  DocumentsFile file{.vocabulary = scratch_.write("vocab", "2\n1\tcup\t0\n2\toak\t1\n0\ttea\t1\n")};
  EXPECT_THAT(read(words_by_documents, file), HasSubstr("--transpose-docs"));
  file.transposed = true;
  EXPECT_EQ(read(words_by_documents, file), "0: tea*4 | 1: oak");
}

TEST_F(ReadDocuments, RefusesMatricesThatBreakTheirWord) {
  for (const auto& [bytes, cause] : std::vector<std::pair<const char*, const char*>>{
           {"10000000000000\n5\n1\n1 1 1\n", "the header claims 10000000000000 rows"},
           {"2000000000\n5\n1\n1 1 1\n", "but only 1 entries"},
           {"5\n2000000000\n1\n1 1 1\n", "but only 1 entries"},
           {"2\n5\n10000000000000\n1 1 1\n", "cut short"},
           {"2\n5\n1\n1 1 1\n1 2 1\n", "promises 1 entries, but there are 2"},
           {"2\n5\n1\n1 1 -1\n", "docs:4: the count '-1'"},
           {"2\n5\n1\n1 1 0.25\n", "docs:4: the count '0.25'"},
           {"2\n5\n1\n1 1 nan\n", "docs:4: the count 'nan'"},
           {"2\n5\n1\n0 1 1\n", "docs:4: the entry lies outside"},
           {"2\n5\n1\n1 1\n", "docs:4: expected 'row column value'"},
           {"%%MatrixMarket matrix coordinate complex general\n1 1 1\n1 1 1 0\n", "docs:1: "},
           {"%%MatrixMarket matrix array real general\n2000000000 2000000000\n1\n", "cut short"},
       }) {
    EXPECT_THAT(read(bytes), HasSubstr(cause)) << bytes;
  }
  for (const auto& [index, array, cause] : std::vector<std::tuple<int, std::string, const char*>>{
           {0, npy("|S3", "()", "dia"), "tocsr"},
           {1, npy("<i8", {10'000'000'000'000L, 3L}), "the header claims"},
           {2, npy("<i4", {0, 3, 2, 3}), "do not fit"},
           {3, npy("<i4", {2, 0, 3}), "do not fit"},
           {3, npy("<i4", {2, 0, -1}), "out of range"},
           {4, npy("<f4", "(10000000000000,)", ""), "shorter than its header"},
           {4, npy("<f4", {1.F, NAN, 1.F}), "the count 'nan'"},
           {4, npy("|O", "(3,)", "pickle"), "type is not supported"},
       }) {
    Files arrays = sparse_arrays("csr");
    arrays[index].second = array;
    EXPECT_THAT(read(archive_of(arrays, ARCHIVE_FORMAT_ZIP)), HasSubstr(cause));
  }
}

TEST_F(ReadDocuments, ReadsMalletsLines) {
  EXPECT_EQ(read("d1, en, tea cup\n\nmy file\tfr\toak\n", {.format = DocumentsFormat::kMallet}),
            "d1: tea cup | my file: oak");
  EXPECT_EQ(corpus_.labels, (Labels{"en", "fr"}));
  for (const char separator : {' ', '\t'}) {
    std::string lines;
    for (int i = 0; i < 20; ++i)
      lines += fmt::format("d{0}{1}{2}{1}tea\n", i, separator, i % 2 == 0 ? "news" : "sport");
    EXPECT_THAT(read(lines), testing::StartsWith("d0: tea | d1: tea |"));
    EXPECT_EQ(corpus_.labels[1], "sport");
  }
}

TEST_F(ReadDocuments, SendsMalletsStateToImport) {
  EXPECT_THAT(read("#doc source pos typeindex type topic\n#alpha : 1\n#beta : 1\n0 NA 0 0 tea 0\n"),
              HasSubstr("topick import"));
}

TEST_F(ReadDocuments, AsksWhenTheFirstLineCountsTheOthers) {
  EXPECT_THAT(read("2\ntea\noak\n"), HasSubstr("--docs-format gibbslda"));
  EXPECT_EQ(read("2\ntea\noak\n\n", {.format = DocumentsFormat::kGibbsLda}), "0: tea | 1: oak");
  EXPECT_THAT(read("3\ntea\noak\n", {.format = DocumentsFormat::kGibbsLda}),
              HasSubstr("promises 3"));
}

TEST_F(ReadDocuments, ReadsConllUBySentenceOrDocument) {
  const auto word = [](const char* id, const char* form) {
    return fmt::format("{}\t{}\t_\t_\t_\t_\t_\t_\t_\t_\n", id, form);
  };
  const std::string sentences = "# sent_id = a\n" + word("1-2", "teacup") + word("1", "tea") +
                                word("2", "cup") + "\n# sent_id = b\n" + word("1", "oak");
  EXPECT_EQ(read(sentences), "a: tea cup | b: oak");
  EXPECT_EQ(read("# newdoc id = all\n" + sentences), "all: tea cup oak");
}

TEST_F(ReadDocuments, ReadsTheFilmsOfEveryMovieLens) {
  for (const char* bytes : {
           "1|Tea: Caf\xE9, The "
           "(1995)|01-Jan-1995||http://x.org/?Tea|0|1|0|0|0|0|0|0|0|0|0|0|0|0|0|0|0|0|1\n",
           "1::Tea: Caf\xE9, The (1995)::Action|Western\n",
           "movieId,title,genres\n1,\"Tea: Caf\xE9, The (1995)\",Action|Western\n",
       }) {
    EXPECT_EQ(read(bytes, {.encoding = "Latin-1"}), "1: tea café action western") << bytes;
    EXPECT_EQ(corpus_.titles, Labels{"Tea: Café, The (1995)"}) << bytes;
  }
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
