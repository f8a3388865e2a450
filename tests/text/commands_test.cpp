// Text options, MALLET's state and the ctr program's flags, as users meet them.
#include <cstring>

#include "support/programs.hpp"

namespace topick::test {
namespace {

using testing::FloatNear;
using testing::HasSubstr;
using testing::Not;
using testing::Pointwise;

class TextCommands : public ProgramTest {
 protected:
  TextCommands() {
    std::string texts;
    for (int i = 0; i < 6; ++i) {
      texts += "Readers praise Ada Byron for running steam engines. 云计算\n";
      texts += "Gardens grow, and she runs; Ada Byron keeps running\n";
    }
    scratch_.write("old.txt", texts);
    scratch_.write("words.txt", "云计算 5 n\n");
  }

  std::string notes() const { return scratch_.read("stderr"); }
};

TEST_F(TextCommands, AModelReadsNewTextAsItReadItsOwn) {
  scratch_.write("stop.txt", "keeps\n");
  const std::string options =
      " --docs old.txt --docs-format lines --dictionary words.txt --stem english "
      "--names join --phrase-threshold 0.95 --stop-words english,stop.txt";
  const std::string seen = output("topick tokenize" + options);
  output("topick train lda --topics 2 --iterations 5 -o m" + options + " && rm words.txt stop.txt");
  EXPECT_EQ(output("topick tokenize m --docs old.txt --docs-format lines"), seen);

  scratch_.write("new.txt", "Ada Byron keeps a run of steam engine 云计算 mugs\n");
  EXPECT_EQ(output("topick tokenize m --docs new.txt"),
            "id,text\n0,ada_byron running steam_engines 云计算\n");
  output("topick infer m --docs new.txt");
  EXPECT_THAT(notes(), HasSubstr("skipped 1 unknown token"));
  output("topick update m --docs new.txt");
  EXPECT_THAT(notes(), HasSubstr("added 1 document and 1 word"));
  scratch_.write("mug.txt", "mug\n");
  EXPECT_EQ(output("topick tokenize m --docs mug.txt"), "id,text\n0,mugs\n");
  EXPECT_THAT(output("topick similar m --word 'Steam engine' --min-count 0"),
              HasSubstr("steam_engines,"));
}

TEST_F(TextCommands, OptionsThatCanDoNothingAreRefused) {
  scratch_.write("likes.csv", "user,item\na,0\nb,1\n");
  scratch_.write("bags.ldac", "2 0:3 1:1\n");
  expect_refusal("topick train hybrid --likes likes.csv --stem english -o m", "give --docs");
  expect_refusal("topick train lda --docs bags.ldac --phrases -o m", "lost their order");
  expect_refusal("topick tokenize --docs old.txt --stem elvish", "russian");
  expect_refusal("topick tokenize --docs old.txt --stop-words englsh", "englsh");
  expect_refusal("topick tokenize m --docs old.txt --phrases", "as it was trained");
  expect_refusal("topick train lda --docs old.txt --dictionary words.txt -o words.txt",
                 "overwrite");
}

class Migration : public ProgramTest {
 protected:
  static constexpr std::string_view kHeader =
      "#doc source pos typeindex type topic\n#alpha : 0.1 0.3 \n#beta : 0.5\n";

  /// The texts `tea cup`, an empty one and `oak elm`, in an alphabet that starts with cup.
  void import_state() {
    scratch_.write("state", std::string(kHeader) +
                                "0 C:\\My Texts\\a.txt 0 1 tea 0\n0 C:\\My Texts\\a.txt 1 0 cup 0\n"
                                "2 NA 0 2 oak 1\n2 NA 1 3 elm 0\n");
    output("gzip state && topick import state.gz -o m && topick export m --to npy -o out");
  }

  std::vector<float> exported(const std::string& name, std::size_t count) const {
    const std::string bytes = scratch_.read("out/" + name);
    std::vector<float> values(count);
    std::memcpy(values.data(), &bytes[bytes.size() - count * sizeof(float)], count * sizeof(float));
    return values;
  }
};

TEST_F(Migration, AStateGivesMalletsPhiAndTheta) {
  import_state();
  EXPECT_EQ(Json::parse(scratch_.read("out/vocabulary.json")), (Json{"cup", "tea", "oak", "elm"}));
  EXPECT_THAT(exported("topic_word.npy", 8),
              Pointwise(FloatNear(1e-6),
                        {1.5 / 5, 1.5 / 5, 0.5 / 5, 1.5 / 5, 0.5 / 3, 0.5 / 3, 1.5 / 3, 0.5 / 3}));
  EXPECT_THAT(exported("doc_topic.npy", 6),
              Pointwise(FloatNear(1e-6), {2.1 / 2.4, 0.3 / 2.4, 0.25, 0.75, 1.1 / 2.4, 1.3 / 2.4}));
  EXPECT_THAT(output("topick topics m --examples 1"), HasSubstr("C:\\My Texts\\a.txt"));
}

TEST_F(Migration, EmptyAndUnknownTextsGetThePrior) {
  import_state();
  scratch_.write("texts", "tea cup\n\noak elm\nmug zebra\n");
  const Json rows = json("topick infer m --docs texts");
  ASSERT_EQ(rows.size(), 4);
  for (const Json& row : rows)
    EXPECT_NEAR(row["topic_0"].get<double>() + row["topic_1"].get<double>(), 1, 1e-6);
  for (const int row : {1, 3}) EXPECT_NEAR(rows[row]["topic_0"], 0.25, 1e-6);
}

TEST_F(Migration, TrainingGoesOnFromAState) {
  std::string state(kHeader);
  for (int document = 0; document < 20; ++document) {
    for (int token = 0; token < 10; ++token) {
      const int word = document % 2;
      state += std::to_string(document) + " NA " + std::to_string(token) +
               (word == 0 ? " 0 the 1\n" : " 1 well-known 0\n");
    }
  }
  scratch_.write("state", state);
  scratch_.write("new.txt", "The well-known mug of\n");
  output("topick import state -o m && topick update m --iterations 20 --docs new.txt");
  EXPECT_THAT(output("topick topics m -n 1"),
              testing::ContainsRegex("0,.*,well-known\n1,.*,the\n"));
  EXPECT_EQ(output("topick tokenize m --docs new.txt"), "id,text\n0,the well-known mug\n");
}

TEST_F(Migration, ADamagedStateIsRefusedByLine) {
  for (const auto& [lines, cause] :
       {std::pair{"0 NA 0 0 tea 2\n", "alpha has 2 values"},
        {"0 NA 0 0 tea 0\n0 NA 2 0 tea 0\n", "missing or out of order"},
        {"1 NA 0 0 tea 0\n0 NA 0 0 tea 0\n", "out of order"},
        {"10000000000000 NA 0 0 tea 0\n", "far beyond"},
        {"0 NA 0 0 tea 0\n0 NA 1 1 tea 0\n", "had the typeindex 0"},
        {"0 NA 0 0 tea 0\n0 NA 1 0 cup 0\n", "the same typeindex"},
        {"0 NA 0 0 te", "the topic is 'te'"},
        {"", "no tokens"}}) {
    scratch_.write("state", std::string(kHeader) + lines);
    expect_refusal("topick import state -o m", cause);
  }
  scratch_.write("keys", "0\t0.5\ttea cup \n");
  expect_refusal("topick import keys -o m", "--output-state");
}

TEST_F(Migration, CtrTakesItsOriginalFlags) {
  scratch_.write("users.dat", "2 0 2\n1 2\n3 0 1 2\n");
  scratch_.write("mult.dat", "2 0:3 1:1\n1 2:2\n2 1:1 2:5\n");
  scratch_.write("vocab.dat", "tea\ncup\noak\n");
  const std::string train = "topick train ctr --lda-iterations 2 --vocab vocab.dat ";
  const std::string original = train + "--user users.dat --mult mult.dat -o a ";
  output(train +
         "--likes users.dat --docs mult.dat --confidence 2 --background 0.02 --lambda-user 0.03 "
         "--lambda-item 40 --topics 2 --iterations 3 --seed 9 --smoothing 0 -o b");
  output(original +
         "--item items.dat --a 2 --b 0.02 --lambda_u 0.03 --lambda_v 40 --num_factors 2 "
         "--max_iter 3 --random_seed 9 --alpha_smooth 0 --theta_opt --save_lag -1");
  EXPECT_THAT(scratch_.read("stderr"), HasSubstr("--item is not needed"));
  EXPECT_EQ(scratch_.read("a"), scratch_.read("b"));

  output(original + "--theta_opt -q");
  EXPECT_THAT(scratch_.read("stderr"), Not(HasSubstr("not needed")));
  expect_refusal(original + "--theta_init final.gamma", "--lda-iterations");
  expect_refusal(original + "--lda_regression", "--fixed-topics");
  expect_refusal(original + "--a 1 --confidence 2", "are the same");
  expect_refusal(train + "--user users.dat --mult mult.dat --directory out", "named by -o");
}

}  // namespace
}  // namespace topick::test
