// Runs through the library: what they refuse, and what they leave when something fails.
#include "topick/run.hpp"

#include <gmock/gmock.h>
#include <malloc.h>
#include <sys/resource.h>

#include "core/parallel.hpp"
#include "runs/fair.hpp"
#include "support/generate.hpp"
#include "support/jobs.hpp"
#include "support/scratch.hpp"
#include "topick/update.hpp"
#include "train/checkpoint.hpp"
#include "train/room.hpp"

namespace topick::test {
namespace {

namespace fs = std::filesystem;
using Start = RunSettings::Start;
using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::ThrowsMessage;

template <class Failure = InputError>
auto fails_with(const std::string& words) {
  return ThrowsMessage<Failure>(HasSubstr(words));
}

/// `ulimit -f` while it lives.
class FileLimit {
 public:
  explicit FileLimit(rlim_t bytes) {
    getrlimit(RLIMIT_FSIZE, &usual_);
    const rlimit lower{bytes, usual_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &lower);
  }
  FileLimit(const FileLimit&) = delete;
  FileLimit& operator=(const FileLimit&) = delete;
  ~FileLimit() { setrlimit(RLIMIT_FSIZE, &usual_); }

 private:
  rlimit usual_{};
};

class Runs : public testing::Test {
 protected:
  topick::Run open(Start start) {
    settings_.start = start;
    return topick::Run(settings_, [this](const std::string& note) { notes_.push_back(note); });
  }
  Model fit(Start start, const Observer& observer = {}) {
    return open(start).train(model_, data_, options_, device_, observer);
  }
  /// Leaves a checkpoint, after so many chances to stop have passed.
  void interrupt(int chances, const std::function<void()>& work = {}) {
    settings_.should_stop = [&] { return chances-- == 0; };
    EXPECT_THAT([&] { work ? work() : void(fit(Start::kNew)); }, fails_with<Stopped>("--resume"));
    settings_.should_stop = {};
  }
  void edit_checkpoint(const std::function<void(ModelParts&)>& edit) {
    ModelParts parts = Model::load(checkpoint_).parts();
    edit(parts);
    Model(parts).save(checkpoint_);
  }
  std::string bytes_of(const Model& model) const {
    const Scratch elsewhere;
    model.save(elsewhere / "model");
    return elsewhere.read("model");
  }
  bool is_finished() const {
    return scratch_.read("model") == bytes_of(train(model_, data_, options_, device_)) &&
           std::distance(fs::directory_iterator(scratch_.folder()), {}) == 1;
  }

  Scratch scratch_;
  fs::path checkpoint_ = scratch_ / "model.checkpoint";
  RunSettings settings_{scratch_ / "model"};
  Device device_{"cpu"};
  std::string model_ = "als";
  Dataset data_ = fair({.likes = true});
  Options options_{{"factors", 4}, {"iterations", 6}};
  std::vector<std::string> notes_;
};

TEST_F(Runs, ResumingNothingStartsAtTheBeginning) {
  fit(Start::kResume);
  EXPECT_THAT(notes_, Contains(HasSubstr("starts at the beginning")));
  EXPECT_TRUE(is_finished());
}

TEST_F(Runs, NamesWhatDiffersAndKeepsTheCheckpoint) {
  interrupt(2);
  const std::string saved = scratch_.read("model.checkpoint");
  EXPECT_THAT([&] { open(Start::kResume).check("als", {{"topics", 5}, {"background", 0.5}}); },
              ThrowsMessage<InputError>(AllOf(HasSubstr("--factors was 4 and is now 5"),
                                              HasSubstr("--iterations was 6 and is now 15"),
                                              HasSubstr("--background was not given"))));
  EXPECT_THAT([&] { open(Start::kResume).check("bpr", {}); }, fails_with("was als and is now bpr"));
  data_.likes->by_user.values[7] += 1;
  EXPECT_THAT([&] { fit(Start::kResume); }, fails_with("the likes differ"));
  EXPECT_EQ(scratch_.read("model.checkpoint"), saved);
}

TEST_F(Runs, ANewRunDiscardsOnlyAShortOne) {
  interrupt(2);
  fit(Start::kNew);
  EXPECT_THAT(notes_, Contains(HasSubstr("discarding")));
  interrupt(2);
  edit_checkpoint([](ModelParts& parts) { parts.options.set("seconds", 600.0); });
  EXPECT_THAT([&] { open(Start::kNew); }, fails_with("holds 10 min of training"));
  fit(Start::kRestart);
  EXPECT_TRUE(is_finished());
}

TEST_F(Runs, RestartingSparesAFileThatIsNoCheckpoint) {
  settings_.checkpoint = scratch_.write("notes", "dear");
  EXPECT_THAT([&] { fit(Start::kRestart); }, fails_with("another --checkpoint"));
  EXPECT_EQ(scratch_.read("notes"), "dear");
  fs::remove(settings_.checkpoint);
  interrupt(2);
  fit(Start::kRestart);
  EXPECT_TRUE(is_finished());
}

TEST_F(Runs, RefusesADamagedOrNewerCheckpoint) {
  interrupt(2);
  const std::string whole = scratch_.read("model.checkpoint");
  const auto expect_refusal = [&](const std::string& words) {
    EXPECT_THAT([&] { fit(Start::kResume); }, fails_with(words));
    scratch_.write("model.checkpoint", whole);
  };
  scratch_.write("model.checkpoint", whole.substr(0, whole.size() - 9));
  expect_refusal("damaged");
  edit_checkpoint([](ModelParts& parts) { parts.options.set("version", 2); });
  expect_refusal("upgrade");
  edit_checkpoint([](ModelParts& parts) { parts.options.set("steps_done", 7); });
  expect_refusal("no sweep 7 of als");
  edit_checkpoint([](ModelParts& parts) { parts.put("state/user_factors", Matrix(1, 4)); });
  expect_refusal("'user_factors'");
  train(model_, data_, options_, device_).save(checkpoint_);
  expect_refusal("not a checkpoint");
}

TEST_F(Runs, GoesOnFromAnotherDeviceAndWithoutANewerOption) {
  interrupt(2);
  Checkpoint saved = Checkpoint::load(checkpoint_);
  saved.device = "cuda:0";
  saved.recipe.options = options_;
  saved.save(checkpoint_);
  fit(Start::kResume);
  EXPECT_THAT(notes_, Contains(HasSubstr("began on cuda:0")));
  EXPECT_TRUE(is_finished());
}

TEST_F(Runs, OneOutputHasOneRun) {
  const topick::Run first = open(Start::kNew);
  EXPECT_THAT([&] { open(Start::kResume); }, fails_with("another run is writing"));
  EXPECT_NO_THROW(topick::Run({scratch_ / "other"}));
}

TEST_F(Runs, AnUpdateResumesOnlyFromItsOwnModel) {
  const Model old = train(model_, fair({.likes = true}, 100), options_, device_);
  interrupt(2, [&] { open(Start::kNew).update(old, data_, 5, device_); });
  const Model whole = update(old, data_, 5, device_);
  EXPECT_THAT([&] { open(Start::kResume).update(whole, data_, std::nullopt, device_); },
              fails_with("updated already"));
  open(Start::kResume).update(old, data_, 5, device_);
  EXPECT_TRUE(scratch_.read("model") == bytes_of(whole));
}

TEST_F(Runs, FindsAFullDiskBeforeReadingOrTraining) {
  scratch_.write("model", "earlier");
  {
    const FileLimit limit(0);
    EXPECT_THAT([&] { open(Start::kNew); }, fails_with<Error>("ulimit -f"));
  }
  const FileLimit limit(4000);
  EXPECT_THAT([&] { fit(Start::kNew); }, fails_with<Error>("it needs at least"));
  EXPECT_EQ(scratch_.read("model"), "earlier");
}

TEST_F(Runs, AFailedCheckpointSparesTheLastOneAndTheRun) {
  settings_.interval = 0;
  std::optional<FileLimit> limit;
  const auto fill_the_disk_for_a_while = [&](const Progress& progress) {
    if (progress.steps_done == 2) limit.emplace(1000);
    if (progress.steps_done != 4) return;
    limit.reset();
    EXPECT_EQ(Checkpoint::load(checkpoint_).steps_done, 1);
  };
  fit(Start::kNew, {.progress = fill_the_disk_for_a_while, .interval = 0});
  EXPECT_THAT(notes_, Contains(HasSubstr("holds sweep 1 of als; training goes on")).Times(2));
  EXPECT_TRUE(is_finished());
}

TEST_F(Runs, AModelThatCannotBeSavedAnywhereLeavesItsCheckpoint) {
  scratch_.write("model", "earlier");
  interrupt(5);
  settings_.checks_room = false;
  {
    const FileLimit limit(1000);
    EXPECT_THAT([&] { fit(Start::kResume); }, fails_with<Error>("the checkpoint stands"));
  }
  EXPECT_EQ(scratch_.read("model"), "earlier");
  fit(Start::kResume);
  EXPECT_TRUE(is_finished());
}

TEST_F(Runs, AModelWhoseFolderIsGoneIsSavedElsewhere) {
  const auto remove_folder = [&](const Progress&) { fs::remove_all(scratch_.folder()); };
  try {
    fit(Start::kNew, {.progress = remove_folder});
    FAIL();
  } catch (const Error& failure) {
    const std::string message = failure.what(), before = "saved as ";
    const std::size_t first = message.find(before) + before.size();
    const fs::path spare = message.substr(first, message.rfind(" instead") - first);
    ASSERT_TRUE(scratch_.read(spare.string()) == bytes_of(train(model_, data_, options_, device_)));
    fs::remove(spare);
    fs::remove(spare.parent_path());
  }
}

// The samples were saved by the first version that had checkpoints. Never replace one. A row that
// has no file yet writes it.
TEST_F(Runs, TheSampleCheckpointsResume) {
  struct Sample {
    std::string model;
    Inputs inputs;
    Options options;
    std::string stage;
    std::int64_t steps;
  };
  const Options two{{"topics", 2}, {"iterations", 6}};
  for (const Sample& sample : {Sample{"lda", {.documents = true}, two, "lda", 5},
                               Sample{"als", {.likes = true}, two, "als", 3},
                               Sample{"ctr", {.documents = true, .ratings = true}, two, "ctr", 3},
                               Sample{"mf", {.ratings = true}, two, "trying lambda 0.98", 3},
                               Sample{"hybrid", {.likes = true}, two, "blend", 7}}) {
    SCOPED_TRACE(sample.model);
    std::tie(model_, options_) = std::tie(sample.model, sample.options);
    data_ = fair(sample.inputs);
    std::vector<std::pair<std::string, std::int64_t>> seen;
    const Observer observer{
        .progress = [&](const Progress& at) { seen.emplace_back(at.stage.name, at.steps_done); },
        .interval = 0};
    const fs::path file = fs::path(SAMPLES) / (model_ + ".checkpoint");
    if (!fs::exists(file)) {
      topick::Run run({.output = settings_.output, .checkpoint = file, .should_stop = [&] {
                         return std::ranges::count(seen, std::pair(sample.stage, sample.steps)) > 0;
                       }});
      EXPECT_THROW(run.train(model_, data_, options_, device_, observer), Stopped);
      ADD_FAILURE() << "wrote " << file << "; commit it";
      continue;
    }
    fs::copy_file(file, checkpoint_);
    EXPECT_EQ(fit(Start::kResume, observer).kind(), model_);
    EXPECT_EQ(seen.at(0), std::pair(sample.stage, sample.steps + 1));
  }
}

TEST(Room, IsTheTightestOfTheMachineAndItsGroups) {
  const Scratch root;
  const auto write = [&](const fs::path& name, std::string_view text) {
    fs::create_directories((root.folder() / name).parent_path());
    root.write(name.string(), text);
  };
  write("proc/meminfo", "MemTotal: 99 kB\nMemAvailable: 50 kB\nSwapFree: 10 kB\n");
  EXPECT_EQ(room_in_system(root.folder()).bytes, 60 * 1024);

  write("proc/self/cgroup", "4:memory:/docker/1\n1:cpu:/\n0::/jobs/7\n");
  write("sys/fs/cgroup/jobs/7/memory.max", "max\n");
  write("sys/fs/cgroup/jobs/memory.max", "30000\n");
  write("sys/fs/cgroup/jobs/memory.swap.max", "500\n");
  write("sys/fs/cgroup/jobs/memory.stat", "anon 4000\nfile 25000\n");
  EXPECT_EQ(room_in_system(root.folder()).bytes, 26500);

  // A container sees its own group at the top, under none of the path's names.
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9000\n");
  write("sys/fs/cgroup/memory/memory.memsw.limit_in_bytes", "9000\n");
  write("sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_rss 2000\n");
  EXPECT_EQ(room_in_system(root.folder()).bytes, 7000);
}

double resident_bytes(const std::string& key) {
  std::ifstream status("/proc/self/status");
  for (std::string word; word != key && status >> word;) continue;
  double kibibytes = 0;
  status >> kibibytes;
  return 1024 * kibibytes;
}

TEST(Room, NoFootprintIsAnOverestimate) {
  constexpr double kSlack = 1 << 20;  // Linux counts resident pages in batches.
  const Scratch scratch;
  Dataset all = Shop{1500, 1500, 1500}.generate();
  all.ratings = Ratings{all.likes->users, all.likes->items, all.likes->by_user};
  for (const ModelInfo* model : models()) {
    SCOPED_TRACE(model->name);
    const Dataset data = select_inputs(all, model->inputs.front());
    const Options options = known_to(
        *model, {{"topics", 192}, {"iterations", 1}, {"lda-iterations", 1}, {"lambda", 1}});
    const Footprint need =
        model_spec(model->name).footprint(data, check_options(model->options, options));
    if (need.cpu < kSlack) continue;
    malloc_trim(0);
    std::ofstream("/proc/self/clear_refs") << 5;  // resets the peak
    const double before = resident_bytes("VmRSS:");
    train(model->name, data, options, Device("cpu")).save(scratch / "model");
    EXPECT_LE(need.cpu, resident_bytes("VmHWM:") - before + kSlack);
    EXPECT_LE(need.model, fs::file_size(scratch / "model"));
  }
}

TEST(Room, RunningOutOnAnyThreadReachesTheCaller) {
  EXPECT_THROW(parallel_for(64,
                            [](std::int64_t task) {
                              if (task % 2 == 1) throw std::bad_alloc();
                            }),
               std::bad_alloc);
}

}  // namespace
}  // namespace topick::test
