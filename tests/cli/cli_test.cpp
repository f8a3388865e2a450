// The programs, run as a user would run them.
#include <cstring>
#include <numeric>

#include "reference/reference.hpp"
#include "support/programs.hpp"

namespace topick::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class Cli : public ProgramTest {
 protected:
  Matrix read_npy(const std::string& name, std::int64_t rows, std::int64_t columns) {
    const std::string bytes = scratch_.read(name);
    const std::size_t data = 10 + static_cast<unsigned char>(bytes.at(8));
    EXPECT_THAT(bytes, StartsWith("\x93NUMPY\x01"));
    EXPECT_EQ(data % 64, 0);
    EXPECT_THAT(bytes.substr(0, data),
                HasSubstr("{'descr': '<f4', 'fortran_order': False, 'shape': (" +
                          std::to_string(rows) + ", " + std::to_string(columns) + "), }"));
    Matrix matrix(rows, columns);
    EXPECT_EQ(bytes.size() - data, matrix.values.size() * sizeof(float));
    std::memcpy(matrix.values.data(), &bytes[data],
                std::min(bytes.size() - data, matrix.values.size() * sizeof(float)));
    return matrix;
  }

  /// Users 007 and 7 have seen two and three of the three items.
  void train_small() {
    scratch_.write("likes.csv",
                   "user,item\n007,A\n007,B\n7,A\n7,B\n7,C\n9007199254740993,C\n\"ан,на\",A\n");
    output("topick train als --likes likes.csv --factors 8 -o small.topick");
  }
};

TEST_F(Cli, GivesEachFileItsFormatAndEncoding) {
  scratch_.write("likes", "7 0 1\n8 1 2\n");
  scratch_.write("docs", "3\ncaf\xE9\ntea\noak\n");
  const std::string train = "topick train tfidf --docs docs --likes - -o m <likes ";
  expect_refusal(train + "--format lists", "--encoding");
  expect_refusal(train + "--format table", "could mean either file");
  expect_refusal("topick train als --likes likes -o m --format gibbslda", "fits no file");
  output(train + "--format gibbslda --likes-format lists --encoding latin1");
  EXPECT_THAT(scratch_.read("stderr"),
              testing::AllOf(HasSubstr("read 4 likes"), HasSubstr("read 3 documents")));
  EXPECT_THAT(output("printf '0|7' | topick predict m --pairs - --columns 2,1"),
              StartsWith("user,item,score\n7,0,"));
  expect_refusal("tar cf all docs likes && topick train als --likes all/likes -o all", "overwrite");
}

TEST_F(Cli, TheMainJob) {
  output(
      "topick-bookshop . && topick train ctr --likes likes.tsv --docs items.tsv -o m --topics 14 "
      "--lda-iterations 60 --iterations 4");
  EXPECT_THAT(scratch_.read("stderr"),
              testing::AllOf(HasSubstr("device: "), HasSubstr("ctr: sweep 4/4")));
  EXPECT_THAT(output("topick topics m -n 3"),
              testing::ContainsRegex("(dragon|wizard|sword) (dragon|wizard|sword)"));
  EXPECT_THAT(output("topick recommend m --user 9"), StartsWith("user,item,score\n9,b"));
  EXPECT_THAT(output("topick infer m --docs new-items.tsv"), StartsWith("id,topic_0,topic_1,"));

  // A book's shelf is its number modulo 12, and the new ones start at 1200.
  for (const Json& row :
       json("topick recommend m --liked b2 b14 b26 --docs new-items.tsv --only-new -n 3")) {
    EXPECT_THAT(row["item"].get<std::string>(), testing::AnyOf("b1202", "b1214", "b1226"));
  }

  output("topick export m --to npy -o out/");
  const auto users =
      Json::parse(scratch_.read("out/user_ids.json")).get<std::vector<std::string>>();
  const auto items =
      Json::parse(scratch_.read("out/item_ids.json")).get<std::vector<std::string>>();
  const Matrix user_vectors = read_npy("out/user_vectors.npy", 1500, 14);
  const Matrix item_vectors = read_npy("out/item_vectors.npy", 1200, 14);
  const Json recommended = json("topick recommend m --user 9");
  ASSERT_EQ(recommended.size(), 10);
  for (const Json& row : recommended) {
    EXPECT_NEAR(
        row["score"].get<double>(),
        reference::dot(
            user_vectors[std::ranges::find(users, "9") - users.begin()],
            item_vectors[std::ranges::find(items, row["item"].get<std::string>()) - items.begin()]),
        1e-5);
    EXPECT_THAT(row["title"].get<std::string>(), StartsWith("The "));
  }
  const std::int64_t words = std::ssize(Json::parse(scratch_.read("out/vocabulary.json")));
  for (const Matrix& table :
       {read_npy("out/topic_word.npy", 14, words), read_npy("out/doc_topic.npy", 1200, 14)}) {
    EXPECT_NEAR(std::accumulate(table[5].begin(), table[5].end(), 0.0), 1, 1e-5);
  }
  EXPECT_EQ(Json::parse(scratch_.read("out/manifest.json"))["files"]["alpha.npy"]["shape"],
            Json{14});
}

TEST_F(Cli, IdsComeBackAsTypedAndSeenItemsNever) {
  train_small();
  EXPECT_THAT(
      output("topick recommend small.topick --user 7 007 ан,на -n 3 | sed 's/,[^,]*$//' | sort"),
      "\"ан,на\",B\n\"ан,на\",C\n007,C\nuser,item\n");
  output("topick export small.topick --to npy -o out");
  EXPECT_THAT(Json::parse(scratch_.read("out/user_ids.json")).get<std::vector<std::string>>(),
              ElementsAre("007", "7", "9007199254740993", "ан,на"));
  expect_refusal("topick recommend small.topick --user 8", "no user '8'");

  scratch_.write("candidates", "item\nB\nnone\n");
  EXPECT_EQ(json("topick recommend small.topick --all-users --candidates candidates").size(), 2);
  EXPECT_THAT(scratch_.read("stderr"), HasSubstr("does not know 1 of the candidates"));
}

TEST_F(Cli, ManyRowsKeepTheirOrderOnAnyThreads) {
  train_small();
  std::string pairs = "user,item\n";
  for (int i = 0; i < 30'000; ++i) pairs += std::to_string(i) + ",A\n";
  scratch_.write("pairs.csv", pairs);
  const std::string predict = "topick predict small.topick --pairs pairs.csv --threads ";
  EXPECT_TRUE(output(predict + "3 | cut -d, -f1,2") == pairs);
  const Json rows = json(predict + "1");
  ASSERT_EQ(rows.size(), 30'000);
  EXPECT_EQ(rows[29'999]["user"], "29999");
}

TEST_F(Cli, AnIdInBracketsIsNoList) {
  scratch_.write("likes.tsv", "user\titem\n[a,b]\tx\na\ty\n");
  output("topick train popularity --likes likes.tsv -o m");
  EXPECT_EQ(output("topick recommend m --user '[a,b]'"), "user,item,score\n\"[a,b]\",y,1\n");
}

TEST_F(Cli, AnExportReplacesAnEarlierOneAndNothingElse) {
  train_small();
  output(
      "topick train lda --likes likes.csv -o m && topick export m --to npy -o out && touch "
      "out/mine.npy");
  EXPECT_EQ(
      output("topick export small.topick --to npy -o out && LC_ALL=C ls out | xargs"),
      "item_ids.json item_vectors.npy manifest.json mine.npy user_ids.json user_vectors.npy\n");
  output("topick train ease --likes likes.csv -o m");
  expect_refusal("topick export m --to npy -o out", "no vectors");
}

TEST_F(Cli, AModelRemembersHowItsTextWasRead) {
  scratch_.write("docs.txt", "Москва 北京 猫 किताब café cafe\u0301 AI\nthe 1984 tea\n");
  scratch_.write("stop.txt", "TEA\n");
  const Json info =
      json("topick train lda --docs docs.txt --stop-words stop.txt --keep-numbers --topics 2 -o m");
  EXPECT_EQ(info["words"], 8);
  EXPECT_EQ(info["tokens"], 9);
  const Json rows = json("printf 'tea\\n\\n1984\\n' >new.txt && topick infer m --docs new.txt");
  EXPECT_EQ(rows.at(0)["topic_0"], rows.at(1)["topic_0"]);
  EXPECT_NE(rows.at(2)["topic_0"], rows.at(1)["topic_0"]);
}

TEST_F(Cli, ATitleStaysTextInASpreadsheet) {
  scratch_.write("likes.csv", "user,item\na,x\n");
  scratch_.write("items.csv", "item,title\nx,=1+1\n");
  output("topick train lda --likes likes.csv --titles items.csv --topics 1 -o m");
  EXPECT_EQ(output("topick topics m"), "topic,share,words\n0,1,'=1+1\n");
}

TEST_F(Cli, AFailedRunLeavesTheOldModel) {
  train_small();
  const std::string before = scratch_.read("small.topick");
  scratch_.write("bad.csv", "user,item,weight\na,x,1\nb,y,NaN\n");
  expect_refusal("topick train als --likes bad.csv -o small.topick", "bad.csv:3:");
  EXPECT_EQ(
      status_of("trap '' XFSZ; ulimit -f 2; topick train als --likes likes.csv -q -o small.topick"),
      1);
  EXPECT_THAT(scratch_.read("stderr"), HasSubstr("cannot write"));
  EXPECT_EQ(scratch_.read("small.topick"), before);
  EXPECT_EQ(output("ls -A | grep -c tmp || true"), "0\n");
}

TEST_F(Cli, AWrongCallExitsWithTwoAndSaysWhy) {
  train_small();
  expect_refusal("topick", "--help");
  expect_refusal("topick frobnicate", "frobnicate");
  expect_refusal("topick train ldaa --likes likes.csv -o m", "no model 'ldaa'");
  expect_refusal("topick train ctr --likes likes.csv -o m", "needs --likes and --docs");
  expect_refusal("topick train lda --likes likes.csv --topics 16385 -o m", "from 1 to 16384");
  expect_refusal("topick train als --likes likes.csv --factors 1025 -o m", "from 1 to 1024");
  expect_refusal("topick train als --likes likes.csv --beta 1 -o m", "--beta");
  expect_refusal("topick train als --likes likes.csv -o likes.csv", "overwrite an input");
  expect_refusal("topick train als --likes - -o likes.csv < likes.csv", "overwrite an input");
  expect_refusal("topick train als --likes likes.csv -o no/folder/m", "cannot write");
  expect_refusal("topick train als --likes missing.csv -o m", "missing.csv");
  expect_refusal("topick train als --likes likes.csv --device cuda:999 -o m",
                 "cannot use cuda:999");
  expect_refusal("topick topics small.topick", "has no topics");
  expect_refusal("topick topics likes.csv", "not a topick model");
  expect_refusal("topick recommend small.topick", "--user");
  expect_refusal("topick recommend small.topick --liked Z", "knows none");
  expect_refusal("topick export small.topick --to pdf -o out", "npy");
}

TEST_F(Cli, OutputThatCannotBeWrittenIsAFailure) {
  EXPECT_EQ(status_of("topick models >/dev/full"), 1);
}

TEST_F(Cli, TheBenchmarkReportsEveryKernel) {
  std::vector<std::string> kernels;
  for (const Json& row :
       json("topick-bench --corpus news --likes-shape netflix --scale 0.001 --topics 8 --factors 8 "
            "--sweeps 1 --device cpu")) {
    kernels.push_back(row["kernel"]);
    EXPECT_GT(row["per_second"].get<double>(), 0);
    EXPECT_GT(row["host_peak_mib"].get<double>(), 0);
  }
  EXPECT_THAT(kernels, ElementsAre("lda", "gibbs", "topic-step", "als", "mf", "top-k", "ctr"));
}

}  // namespace
}  // namespace topick::test
