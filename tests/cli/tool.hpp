#pragma once

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace baleen::test {

using Cells = std::vector<std::string>;
using Sheet = std::vector<Cells>;

/// A header and 300 invented users.
inline Sheet sample_sheet() {
  Sheet sheet{{"user_id", "country", "installed", "first_spend", "ltv"}};
  for (int i = 1; i <= 300; ++i) {
    sheet.push_back({message("00", i), std::array{"US", "NA", "Österreich"}[i % 3],
                     message("2026-03-", 10 + i % 19), i % 50 == 0 ? "" : message(i % 7, ".5"),
                     i % 4 == 0 ? message(i % 7 * 10 + i % 3, ".99") : "0"});
  }
  return sheet;
}

inline std::string as_text(const Sheet& sheet, const std::string& separator = ",",
                           const std::string& line_end = "\n") {
  std::string text;
  for (const Cells& row : sheet) {
    for (std::size_t i = 0; i < row.size(); ++i)
      text += row[i] + (i + 1 < row.size() ? separator : line_end);
  }
  return text;
}

/// Runs the built tool in a folder of its own.
class Tool : public testing::Test {
 protected:
  struct Result {
    int status;
    std::string out;
    std::string err;
  };

  Tool() { write("users.csv", as_text(sample_sheet())); }

  void write(const std::string& name, const std::string& bytes) const {
    write_bytes(folder / name, bytes);
  }
  std::string read(const std::string& name) const { return read_bytes(folder / name); }

  Result shell(const std::string& command) const {
    const int status =  // NOLINTNEXTLINE(bugprone-command-processor): the tests are shell lines.
        std::system(message("cd ", folder / "", " && (", command, ") >.out 2>.err").c_str());
    return {WEXITSTATUS(status), read(".out"), read(".err")};
  }

  Result run(const std::string& arguments) const { return shell("'" BALEEN_TOOL "' " + arguments); }

  Result train(const std::string& arguments) const {
    return run("train " + arguments +
               " --target ltv --id user_id --set epochs=3 --set folds=2 --out model");
  }

  /// The scores that a model trained on the file gives to the same file.
  std::string scores_of(const std::string& arguments) const {
    EXPECT_EQ(train(arguments + " --quiet").err, "");
    return run("predict model " + arguments + " --out -").out;
  }

  static void expect_refusal(const Result& result, const std::string& cause, int status = 1) {
    EXPECT_EQ(result.status, status) << cause;
    EXPECT_THAT(result.err, testing::HasSubstr(cause));
    EXPECT_EQ(result.out, "");
  }

  ScratchFolder folder;
};

}  // namespace baleen::test
