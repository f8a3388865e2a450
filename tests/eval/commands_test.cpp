// split, evaluate, compare and tune, run as a user would run them.
#include <fmt/format.h>

#include <set>

#include "support/generate.hpp"
#include "support/programs.hpp"

namespace topick::test {
namespace {

using testing::HasSubstr;
using Lines = std::multiset<std::string>;

class Evaluating : public ProgramTest {
 protected:
  /// Writes the planted shop as likes.csv, with weights and times, and items.csv.
  Evaluating() {
    const Dataset shop = Shop{.items = 60, .users = 60}.generate();
    std::string likes = "user,item,weight,time\n", items = "id,text";
    const SparseView by_user = shop.likes->by_user, bags = shop.documents->bags;
    for (std::int32_t user = 0; user < by_user.rows(); ++user) {
      for (const std::int32_t item : by_user.indices_of(user)) {
        likes += fmt::format("\"u, {}\",{},{},2020-01-{:02}\n", user, shop.likes->items[item],
                             1 + item % 2, 1 + (user + item) % 10);
      }
    }
    for (std::int32_t document = 0; document < bags.rows(); ++document) {
      items += fmt::format("\n{},about", shop.documents->ids[document]);
      for (const std::int32_t word : bags.indices_of(document)) items += fmt::format(" w{}", word);
    }
    scratch_.write("likes.csv", likes);
    scratch_.write("items.csv", items);
  }

  /// What a shell command prints, in any order.
  Lines lines(const std::string& command) {
    std::istringstream text(output(command));
    Lines found;
    for (std::string line; std::getline(text, line);) found.insert(line);
    return found;
  }
  Lines rows(const std::string& files) { return lines("tail -qn +2 " + files); }

  double figure(const std::string& command, const std::string& scope, const std::string& metric) {
    for (const Json& row : json(command)) {
      if (row["scope"] == scope && row["metric"] == metric) return row["value"];
    }
    return NAN;
  }
};

TEST_F(Evaluating, EverySplitKeepsEveryRowOnce) {
  for (const char* by : {"random", "time", "items", "users"}) {
    output(fmt::format("topick split --likes likes.csv --by {0} -o {0}", by));
    EXPECT_EQ(rows(fmt::format("{}/[tk]*.csv", by)), rows("likes.csv")) << by;
  }
  EXPECT_LT(output("cut -d, -f5 time/train.csv | sort | tail -1"),
            output("tail -n +2 time/test.csv | cut -d, -f5 | sort | head -1"));
  EXPECT_EQ(rows("items/items.csv"), lines("tail -n +2 items/test.csv | cut -d, -f3 | sort -u"));
  EXPECT_EQ(status_of("tail -n +2 items/items.csv | grep -wf - items/train.csv"), 1);
  EXPECT_EQ(status_of("tail -n +2 users/test.csv | cut -d, -f1,2 | grep -Ff - users/train.csv"), 1);
}

TEST_F(Evaluating, ASeedFixesTheSplitAndFoldsDoNotOverlap) {
  output("for s in 1 01 2; do topick split --likes likes.csv --seed $s -o $s; done");
  EXPECT_EQ(rows("1/test.csv"), rows("01/test.csv"));
  EXPECT_NE(rows("1/test.csv"), rows("2/test.csv"));
  output("topick split --likes likes.csv --by items --folds 3 -o k");
  EXPECT_EQ(rows("k/fold?/test.csv"), rows("likes.csv"));
}

TEST_F(Evaluating, RatingsKeepTheirValuesAndEveryUserTrains) {
  scratch_.write("stars", "a;x;0\na;y;-1,5\nb;x;2\nc;x;3\nc;y;4\n");
  output("topick split --ratings stars --test-share 0.9 -o s");
  EXPECT_EQ(rows("s/*.csv"), (Lines{"a,x,0", "a,y,-1.5", "b,x,2", "c,x,3", "c,y,4"}));
  EXPECT_EQ(output("cut -d, -f1 s/train.csv"), "user\na\nb\nc\n");
}

TEST_F(Evaluating, HeldOutDocumentsGiveAPerplexity) {
  output("topick split --docs items.csv -o d");
  output("topick train lda --docs d/train.csv --topics 3 --iterations 50 -o m");
  output("echo 'new,unheard w1 w4' >> d/test.csv");
  EXPECT_LT(figure("topick evaluate m --docs d/test.csv", "documents", "perplexity"), 14);
  EXPECT_THAT(scratch_.read("stderr"), HasSubstr("vocabulary"));
  EXPECT_GT(figure("topick evaluate m", "topics", "umass"), -100);
  EXPECT_THAT(scratch_.read("stderr"), HasSubstr("training documents"));

  scratch_.write("bags", "2 0:1 2:3\n1 1:2\n0\n");
  output("topick split --docs bags -o b");
  EXPECT_EQ(lines("cat b/*.ldac"), lines("cat bags"));
}

TEST_F(Evaluating, CompareMatchesTheSameStepsByHand) {
  const Json trials = json("topick compare --likes likes.csv --docs items.csv --models als,ctr");
  EXPECT_THAT(scratch_.read("stderr"), HasSubstr("best by cold_ndcg@20: ctr"));
  ASSERT_EQ(trials.size(), 2);
  EXPECT_EQ(trials[0]["standing"], "best");
  EXPECT_GE(trials[0]["warm_ndcg@20"], trials[1]["warm_ndcg@20"]);
  const Json& als = trials[trials[0]["model"] == "als" ? 0 : 1];
  EXPECT_EQ(als["cold_ndcg@20"], 0);

  output("topick split --likes likes.csv --cold-share 0.1 -o s");
  output("topick train als --likes s/train.csv -o m");
  EXPECT_NEAR(figure("topick evaluate m --likes s/test.csv", "warm", "recall@20"),
              als["warm_recall@20"].get<double>(), als["warm_recall@20_margin"].get<double>());
}

TEST_F(Evaluating, TuneKeepsToItsBudgetAndSavesTheBest) {
  const Json trials = json("topick tune als --likes likes.csv --factors 3 --trials 5 -o tuned");
  ASSERT_EQ(trials.size(), 5);
  std::set<std::string> flags;
  for (const Json& trial : trials) flags.insert(trial["flags"].get<std::string>());
  EXPECT_EQ(flags.size(), 5);
  EXPECT_TRUE(flags.contains("--factors 3"));
  output(fmt::format("topick train als --likes likes.csv {} -o again && cmp tuned again",
                     trials[0]["flags"].get<std::string>()));

  const std::string grid = "topick tune als --likes likes.csv --factors 1,2,3 --lambda-user 1,9";
  EXPECT_EQ(json(grid).size(), 6);
  EXPECT_EQ(json(grid + " --trials 4").size(), 4);
}

TEST_F(Evaluating, WrongCallsNameTheirRemedy) {
  scratch_.write("train.csv", "user,item\na,x\n");
  scratch_.write("days.csv", "user,item,date\na,x,01/02/2020\na,y,02/02/2020\n");
  expect_refusal("topick split --likes train.csv -o .", "overwrite");
  expect_refusal("topick split --likes train.csv -o s", "more data");
  expect_refusal("topick split --likes train.csv --by time -o s", "column of times");
  expect_refusal("topick split --likes days.csv --by time -o s", "year first");
  expect_refusal("topick split --likes likes.csv --test-share 1 -o s", "below 1");
  expect_refusal("topick compare", "give --likes");
  expect_refusal("topick compare --likes absent --models ctr", "ctr needs");
  expect_refusal("topick compare --likes absent --metric rmse", "recall@N");
  expect_refusal("topick tune als --likes absent --factors 1,0", "--factors must be");
  output("topick train als --likes likes.csv --factors 2 -o m");
  expect_refusal("topick evaluate m", "give --likes");
  expect_refusal("topick evaluate m --ratings likes.csv", "predicts no ratings");
}

}  // namespace
}  // namespace topick::test
