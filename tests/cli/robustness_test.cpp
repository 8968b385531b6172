#include <algorithm>
#include <csignal>
#include <sstream>

#include "cli/tool.hpp"

namespace baleen::test {
namespace {

class OutputFiles : public Tool {
 protected:
  OutputFiles() {
    train("users.csv");
    write("scores.csv", "old scores");
    model = read("model");
  }

  void expect_nothing_changed() const {
    EXPECT_TRUE(read("model") == model);
    EXPECT_EQ(read("scores.csv"), "old scores");
    EXPECT_EQ(shell("ls -A | grep baleen-").out, "");
  }

  std::string model;
};

TEST_F(OutputFiles, AFullDiskLeavesTheOldFiles) {
  const std::string limited = "ulimit -f 2; '" BALEEN_TOOL "' ";
  expect_refusal(shell(limited + "train users.csv --target ltv --set epochs=1 --out model"),
                 "File too large");
  expect_refusal(shell(limited + "predict model users.csv --out scores.csv"),
                 "cannot write scores.csv");
  expect_refusal(run("predict model users.csv --out /dev/full"), "No space left");
  expect_nothing_changed();
}

TEST_F(OutputFiles, CtrlCInTheMiddleOfWritingLeavesTheOldFile) {
  // The input never ends. A shell would start a job in the background deaf to Ctrl-C.
  const Result result = shell(
      "(head -1 users.csv; yes 1,US,2026-03-10,1.5,0) | env --default-signal=INT '" BALEEN_TOOL
      "' predict model - --out scores.csv & "
      "until [ -s .baleen-* ] || ! kill -0 $!; do sleep 0.05; done; kill -INT $!; wait $!");
  EXPECT_EQ(result.status, 128 + SIGINT);
  expect_nothing_changed();
}

/// Equal words, and numbers that are equal up to the rounding of another processor.
void expect_alike(const std::string& actual, const std::string& expected) {
  const auto cells_of = [](std::string text) {
    std::ranges::replace(text, '\n', ',');
    std::istringstream stream(text);
    Cells cells;
    for (std::string cell; std::getline(stream, cell, ',');) cells.push_back(cell);
    return cells;
  };
  const Cells now = cells_of(actual), then = cells_of(expected);
  ASSERT_EQ(now.size(), then.size());
  for (std::size_t i = 0; i < now.size(); ++i) {
    if (now[i] == then[i]) continue;
    EXPECT_NEAR(std::stod(now[i]), std::stod(then[i]), 1e-3 * std::abs(std::stod(then[i])) + 1e-6)
        << i;
  }
}

TEST_F(Tool, StoredModelsOfFormat1GiveTheirStoredScores) {
  int models = 0;
  for (const auto& file : std::filesystem::directory_iterator(kStored)) {
    if (file.path().extension() != ".baleen") continue;
    SCOPED_TRACE(file.path());
    ++models;
    const Result result =
        run(message("predict ", file, ' ', kStored / "log.csv", " --quiet --out -"));
    EXPECT_EQ(result.err, "");
    expect_alike(result.out, read_bytes(std::filesystem::path(file).replace_extension(".csv")));
  }
  EXPECT_EQ(models, 15);
}

}  // namespace
}  // namespace baleen::test
