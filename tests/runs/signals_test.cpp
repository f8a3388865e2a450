// The program under signals and limits. Chance decides where a kill lands, never whether a test
// passes. TOPICK_KILLS sets their number.
#include <csignal>
#include <iostream>
#include <random>
#include <thread>

#include "runs/fair.hpp"
#include "support/programs.hpp"
#include "train/checkpoint.hpp"
#include "train/stopwatch.hpp"

namespace topick::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

void pause_for(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

class Signals : public ProgramTest {
 protected:
  Signals() {
    const auto table = [](SparseView cells) {
      std::ostringstream text;
      for (std::int32_t row = 0; row < cells.rows(); ++row) {
        for (std::int64_t i = cells.offsets[row]; i < cells.offsets[row + 1]; ++i)
          text << row << ',' << cells.indices[i] << ',' << cells.values[i] << '\n';
      }
      return text.str();
    };
    const Dataset data = fair({.documents = true, .likes = true});
    scratch_.write("likes.csv", "user,item,weight\n" + table(data.likes->by_user));
    scratch_.write("few.csv",
                   "user,item,weight\n" + table(data.likes->by_user.view().slice(0, 99)));
    scratch_.write("ratings.csv", "user,item,rating\n" + table(data.likes->by_user));
    std::string documents = "id,text\n";
    for (std::int32_t item = 0; item < data.documents->ids.size(); ++item) {
      documents += std::to_string(item) + ",";
      for (const std::int32_t word : data.documents->bags.view().indices_of(item))
        documents += " word" + std::string(1, static_cast<char>('a' + word));
      documents += '\n';
    }
    scratch_.write("docs.csv", documents);
    fs::create_directory(scratch_ / "out");
  }

  /// Starts topick, saving to out/model.
  pid_t start(const std::string& arguments) {
    const std::string line = in_scratch("exec topick " + arguments + " -o out/model --device cpu");
    const pid_t child = fork();
    if (child == 0) _exit(execl("/bin/sh", "sh", "-c", line.c_str(), nullptr));
    return child;
  }
  static int end_of(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return status;
  }
  /// Waits until the child is topick and handles SIGTERM, or has ended.
  static void await_handlers(pid_t child) {
    for (;; pause_for(0.002)) {
      std::ifstream status("/proc/" + std::to_string(child) + "/status");
      std::uint64_t handled = 0;
      for (std::string word; status >> word;) {
        if (word == "(zombie)") return;
        if (word == "SigCgt:") status >> std::hex >> handled;
      }
      if ((handled >> (SIGTERM - 1) & 1) != 0 &&
          fs::read_symlink("/proc/" + std::to_string(child) + "/exe").filename() == "topick")
        return;
    }
  }
  std::int64_t files() const { return std::distance(fs::directory_iterator(scratch_ / "out"), {}); }

  fs::path checkpoint_ = scratch_ / "out/model.checkpoint";
};

TEST_F(Signals, SaveAndThenEndTheProgram) {
  const std::string endless = "train als --likes likes.csv --factors 2 --iterations 1000000000";
  for (const int signal : {SIGINT, SIGTERM}) {
    const pid_t child = start(endless + " --resume --checkpoint-every 1e9");
    await_handlers(child);
    kill(child, signal);
    EXPECT_EQ(WTERMSIG(end_of(child)), signal);
    EXPECT_THAT(scratch_.read("stderr"), HasSubstr("out/model.checkpoint holds sweep"));
    EXPECT_EQ(Checkpoint::load(checkpoint_).stage, "als");
    EXPECT_EQ(files(), 1);
  }
  expect_refusal("topick " + endless + " --resume --seed 9 -o out/model", "is now 9");
  expect_refusal("topick recommend out/model.checkpoint --user 1", "checkpoint");
}

TEST_F(Signals, KillsAtRandomMomentsLoseNothing) {
  const char* const asked = std::getenv("TOPICK_KILLS");
  const int wanted = asked != nullptr ? std::stoi(asked) : 8;
  output("topick train als --likes few.csv --factors 4 -o base");
  const std::string earlier = scratch_.read("base");
  const std::vector<std::string> jobs{
      "train hybrid --docs docs.csv --likes likes.csv --topics 3 --lda-iterations 4 --iterations 4",
      "train mf --ratings ratings.csv --factors 3 --iterations 5",
      "train lda --docs - --topics 4 --iterations 21 <docs.csv",
      "update base --likes likes.csv --iterations 10"};

  std::mt19937 random(1);
  std::size_t kills = 0, after_saves = 0, during_saves = 0;
  for (std::size_t j = 0; j < jobs.size(); ++j) {
    SCOPED_TRACE(jobs[j]);
    const std::string job = jobs[j] + " --checkpoint-every 0";
    const Stopwatch clock;
    ASSERT_EQ(end_of(start(job + " --threads 1")), 0) << scratch_.read("stderr");
    std::uniform_real_distribution<double> moment(0, clock.seconds() * 0.7);
    const std::string whole = scratch_.read("out/model");

    scratch_.write("out/model", earlier);
    for (bool is_last = false; !is_last;) {
      is_last = kills >= wanted * (j + 1) / jobs.size();
      const pid_t child = start(job + " --resume --threads " + std::to_string(1 + random() % 2));
      if (!is_last) {
        pause_for(moment(random));
        kill(child, SIGKILL);
      }
      const int status = end_of(child);
      const std::string model = scratch_.read("out/model");
      if (WIFEXITED(status)) {
        ASSERT_EQ(status, 0) << scratch_.read("stderr");
        ASSERT_TRUE(model == whole && files() == 1);
        scratch_.write("out/model", earlier);
        continue;
      }
      ASSERT_EQ(WTERMSIG(status), SIGKILL);
      ASSERT_TRUE(model == earlier || model == whole);
      const bool has_saved = fs::exists(checkpoint_);
      if (has_saved) Checkpoint::load(checkpoint_);
      ++kills;
      after_saves += has_saved ? 1 : 0;
      during_saves += files() > (has_saved ? 2 : 1) ? 1 : 0;
    }
  }
  std::cout << kills << " kills: " << after_saves << " left a checkpoint, and " << during_saves
            << " came during a save\n";
}

TEST_F(Signals, AJobTooLargeForMemoryIsRefusedWithItsNeed) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "ASan cannot run under a limit on memory";
#endif
  std::string likes = "user,item\n";
  for (int i = 0; i < 150'000; ++i) likes += std::to_string(i) + "," + std::to_string(i) + "\n";
  scratch_.write("many.csv", likes);
  const std::string train =
      "ulimit -d 500000; topick train als --likes many.csv --factors 1024 --device cpu --threads 1 "
      "-o out/model";
  EXPECT_EQ(status_of(train), 1);
  EXPECT_THAT(scratch_.read("stderr"),
              testing::ContainsRegex("needs at least .* GB .* ulimit -d; use fewer --factors"));
  EXPECT_EQ(status_of(train + " --no-room-check"), 1);
  EXPECT_THAT(scratch_.read("stderr"), HasSubstr("out of memory"));
}

}  // namespace
}  // namespace topick::test
