#include "topick/job.hpp"

#include "support/backends.hpp"
#include "support/generate.hpp"
#include "topick/error.hpp"
#include "topick/train.hpp"

namespace topick::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Job, GrowsWithTheSweepsAndIsEmptyForModelsThatUseNoDevice) {
  const Dataset data = Shop().generate();
  const Dataset likes{.likes = data.likes};
  for (const char* name : {"lda", "als"}) {
    const double once = training_job(name, likes, {{"iterations", 1}}).operations;
    EXPECT_GT(once, data.likes->by_user.values.size()) << name;
    EXPECT_DOUBLE_EQ(training_job(name, likes, {{"iterations", "50"}}).operations, 50 * once);
  }
  EXPECT_GT(training_job("ctr", data).operations,
            training_job("ctr", data, {{"topics", 2}}).operations);
  EXPECT_EQ(training_job("ease", likes).operations, 0);
}

TEST(Job, OfAnUpdateCountsTheModelsOwnData) {
  Dataset data = Shop().generate();
  const Options options{{"factors", 4}, {"iterations", 1}};
  const Model model = train("als", data, options, Device("cpu"));
  EXPECT_DOUBLE_EQ(updating_job(model, {}, 3).operations,
                   3 * training_job("als", data, options).operations);
}

// Whether there is a card or not, the reason shows if one was wanted.
TEST(Job, GoesToACardOnlyIfThatShouldFinishFirst) {
  const auto stays = HasSubstr("with its start");
  EXPECT_THAT(device_for("auto", {1e9}).reason(), stays);
  EXPECT_THAT(device_for("auto", {1e15}).reason(), Not(stays));
  EXPECT_THAT(device_for("auto", {1e15, 1e6}).reason(), stays);
  EXPECT_THAT(device_for("auto", {}).reason(), HasSubstr("no work for a card"));
  EXPECT_EQ(device_for("cpu", {1e15}).reason(), "");
}

TEST(Job, StartsNoCardForSmallFilesAndChecksTheRequestAtOnce) {
  EXPECT_FALSE(start_card("auto", 1e6).valid());
  EXPECT_FALSE(start_card("cpu", 1e12).valid());
  EXPECT_THROW(start_card("gpu", 0).wait(), InputError);
}

}  // namespace
}  // namespace topick::test
