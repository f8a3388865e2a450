#pragma once

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <nlohmann/json.hpp>
#include <string>

#include "support/scratch.hpp"

namespace topick::test {

using Json = nlohmann::json;

/// Runs shell commands in a scratch folder, with the built programs on the path.
class ProgramTest : public testing::Test {
 protected:
  std::string in_scratch(const std::string& command) const {
    const std::string programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    return "cd '" + scratch_.folder().string() + "' && PATH='" + programs + "':$PATH && { " +
           command + "; } >stdout 2>stderr";
  }

  int status_of(const std::string& command) {
    return WEXITSTATUS(std::system(in_scratch(command).c_str()));
  }

  std::string output(const std::string& command) {
    EXPECT_EQ(status_of(command), 0) << command << "\n" << scratch_.read("stderr");
    return scratch_.read("stdout");
  }

  Json json(const std::string& command) { return Json::parse(output(command + " --json")); }

  void expect_refusal(const std::string& command, const std::string& words) {
    EXPECT_EQ(status_of(command), 2) << command;
    EXPECT_THAT(scratch_.read("stderr"), testing::HasSubstr(words)) << command;
    EXPECT_EQ(scratch_.read("stdout"), "") << command;
  }

  Scratch scratch_;
};

}  // namespace topick::test
