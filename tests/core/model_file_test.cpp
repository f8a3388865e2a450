#include <gmock/gmock.h>

#include <limits>

#include "core/files.hpp"
#include "support/scratch.hpp"
#include "topick/error.hpp"
#include "topick/model.hpp"
#include "topick/scorer.hpp"

namespace topick::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class ModelFile : public testing::Test {
 protected:
  ModelFile() {
    parts_.put("ids", Labels{"007", "ан,на", ""});
    parts_.put("dense", Matrix(2, 3, 0.25F));
    parts_.put("sparse", SparseRows{5, {0, 0, 2}, {1, 4}, {2, 3}});
    parts_.put("empty", Matrix(0, 4));
    Model(parts_).save(path_);
  }

  std::ptrdiff_t files() const {
    return std::distance(fs::directory_iterator(scratch_.folder()), {});
  }

  Scratch scratch_;
  fs::path path_ = scratch_ / "model.topick";
  ModelParts parts_{
      "toy",
      {{"seed", 9'007'199'254'740'993}, {"beta", 1.0}, {"fixed", true}, {"how", "gibbs"}},
      {std::vector<std::string>{"的", "the"}, 3, 0.5, 100, true}};
};

TEST_F(ModelFile, ComesBackWhole) {
  const Model model = Model::load(path_);
  EXPECT_EQ(model.kind(), "toy");
  EXPECT_EQ(model.options(), parts_.options);
  EXPECT_EQ(model.parts().text, parts_.text);
  EXPECT_EQ(Labels(model.labels("ids")), (Labels{"007", "ан,на", ""}));
  EXPECT_THAT(model.matrix("dense")[1], ElementsAre(0.25F, 0.25F, 0.25F));
  EXPECT_THAT(model.sparse("sparse").indices_of(1), ElementsAre(1, 4));
  EXPECT_EQ(model.matrix("empty").columns, 4);

  model.save(scratch_ / "again.topick");
  EXPECT_EQ(scratch_.read("again.topick"), scratch_.read("model.topick"));
}

TEST_F(ModelFile, AnyChangedByteOrCutIsRefused) {
  const std::string bytes = scratch_.read("model.topick");
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    std::string changed = bytes;
    changed[i] ^= 1 << i % 8;
    EXPECT_THROW(Model::load(scratch_.write("bad", changed)), InputError) << "byte " << i;
    EXPECT_THROW(Model::load(scratch_.write("bad", bytes.substr(0, i))), InputError)
        << "cut at " << i;
  }
}

TEST_F(ModelFile, ANewerVersionIsNamed) {
  std::string bytes = scratch_.read("model.topick");
  bytes.replace(bytes.find(R"("version":"2")"), 13, R"("version":"9")");
  EXPECT_THAT([&] { Model::load(scratch_.write("newer", bytes)); },
              ThrowsMessage<InputError>(HasSubstr("format version 9")));
}

TEST_F(ModelFile, ARealIsNotTakenForASize) {
  std::string bytes = scratch_.read("model.topick");
  bytes.replace(bytes.find("[2,3]"), 5, "[1e9]");
  EXPECT_THAT([&] { Model::load(scratch_.write("real", bytes)); },
              ThrowsMessage<InputError>(HasSubstr("malformed")));
}

TEST_F(ModelFile, ACutOrLongerFileIsToldByItsHeader) {
  const std::string bytes = scratch_.read("model.topick");
  EXPECT_THAT([&] { Model::load(scratch_.write("cut", bytes.substr(0, bytes.size() - 1))); },
              ThrowsMessage<InputError>(HasSubstr("cut short")));
  EXPECT_THAT([&] { Model::load(scratch_.write("longer", bytes + "\n")); },
              ThrowsMessage<InputError>(HasSubstr("follows its end")));
}

TEST_F(ModelFile, ALongHeaderOpensAndAHostileOneDoesNot) {
  parts_.text.stop_words.emplace(20'000, std::string(60, 'x'));
  Model(parts_).save(path_);
  EXPECT_EQ(Model::load(path_).parts().text.stop_words, parts_.text.stop_words);

  const std::string nested = std::string("\0\0\1\0\0\0\0\0{\"a\":", 13) + std::string(1 << 17, '[');
  EXPECT_THAT([&] { Model::load(scratch_.write("nested", nested)); },
              ThrowsMessage<InputError>(HasSubstr("malformed")));
}

TEST_F(ModelFile, ALargeFileIsCheckedToItsEnd) {
  const std::vector<std::byte> zeros(40 << 20);
  parts_.tensors["zeros"] = {ElementType::kByte, {std::ssize(zeros)}, zeros};
  Model(parts_).save(path_);
  EXPECT_EQ(Model::load(path_).matrix("dense")[1][2], 0.25F);
  std::fstream(path_).seekp(-9, std::ios::end).put(1);
  EXPECT_THAT([&] { Model::load(path_); }, ThrowsMessage<InputError>(HasSubstr("checksum")));
}

TEST_F(ModelFile, ViewsCheckTheStructure) {
  parts_.put("sparse", SparseRows{5, {0, 2}, {1, 5}, {2, 3}});
  parts_.put("items", Labels{"x"});
  parts_.put("bags", SparseRows{5, {0, 1}, {1}, {0}});
  const Model model(parts_);
  EXPECT_THROW(model.sparse("sparse"), InputError);
  EXPECT_THROW(model.sparse("bags"), InputError);
  EXPECT_THROW(model.matrix("ids"), InputError);
  EXPECT_THROW(Scorer{model}, InputError);
}

TEST_F(ModelFile, ANanOrAnInfinityNeverEntersAModel) {
  for (const float bad :
       {std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::infinity()}) {
    EXPECT_THAT([&] { parts_.put("dense", Matrix(1, 1, bad)); },
                ThrowsMessage<Error>(HasSubstr("diverged")));
  }
}

TEST_F(ModelFile, AnUnfinishedWriteLeavesNoTrace) {
  const std::string before = scratch_.read("model.topick");
  AtomicFile(path_).write("half a model");
  check_writable(path_);
  EXPECT_EQ(scratch_.read("model.topick"), before);
  EXPECT_EQ(files(), 1);
  EXPECT_THROW(check_writable(scratch_ / "no/such/folder"), InputError);
  EXPECT_THROW(check_writable(scratch_.folder()), InputError);
}

TEST_F(ModelFile, ReplacingKeepsOpenModelsLinksAndPermissions) {
  const Model old = Model::load(path_);
  fs::permissions(path_, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(path_, scratch_ / "link");
  parts_.put("dense", Matrix(1, 1, 7));
  Model(parts_).save(scratch_ / "link");

  EXPECT_EQ(old.matrix("dense")[0][0], 0.25F);
  EXPECT_EQ(Model::load(path_).matrix("dense")[0][0], 7);
  EXPECT_EQ(fs::status(path_).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

}  // namespace
}  // namespace topick::test
