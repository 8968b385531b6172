#include <nlohmann/json.hpp>

#include "cli/tool.hpp"
#include "support/scripted_server.hpp"

namespace baleen::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using Commands = Tool;

TEST_F(Commands, PredictWritesARowForEachUserInInputOrder) {
  EXPECT_THAT(train("users.csv").err, HasSubstr("Trained auto on 300 rows (75 payers"));
  const Result result =
      run("predict model users.csv --out scores.csv --quantiles 0.1,0.99 --embeddings");
  EXPECT_THAT(result.err, HasSubstr("Scored 300 rows"));
  const std::string scores = read("scores.csv");
  EXPECT_THAT(scores, StartsWith("user_id,predicted_ltv,pay_probability,whale_score,whale_given_"
                                 "payer,ltv_q10,ltv_q99,flags,embedding_1,"));
  EXPECT_EQ(std::ranges::count(scores, '\n'), 301);
  EXPECT_EQ(shell("cut -d, -f1 scores.csv").out, shell("cut -d, -f1 users.csv").out);
}

TEST_F(Commands, WhalesComeOutRanked) {
  train("users.csv");
  run("predict model users.csv --out all.csv");
  run("predict model users.csv --out top.csv --whales 5");
  EXPECT_EQ(shell("tail -n +2 top.csv | cut -d, -f4").out,
            shell("tail -n +2 all.csv | cut -d, -f4 | LC_ALL=C sort -gr | head -5").out);
}

TEST_F(Commands, EvaluateReportsMetricsAndFlaggedRows) {
  train("users.csv");
  Sheet sheet = sample_sheet();
  sheet[1][1] = "Atlantis";
  sheet[2][3] = sheet[3][3] = "7000000";
  write("new.csv", as_text(sheet));
  const auto json = nlohmann::json::parse(run("evaluate model new.csv --json --top 300").out);
  EXPECT_EQ(json["payers"], 75);
  EXPECT_EQ(json["whale_recall"][0]["recall"], 1);
  EXPECT_EQ(json["flagged_rows"]["rare_or_unseen_level"], 1);
  EXPECT_EQ(json["flagged_rows"]["extreme_number"], 2);
  write("free.csv", as_text({sheet[0], sheet[1]}));
  EXPECT_THAT(run("evaluate model free.csv").out, testing::ContainsRegex("Gini +undefined"));
}

TEST_F(Commands, ModelsListsPresetsWhoseProgramsTrain) {
  EXPECT_THAT(run("models").out, HasSubstr("\nexpltv  "));
  write("mine.json", run("models ziln").out);
  train("users.csv --model ziln");
  const std::string preset = read("model");
  EXPECT_EQ(train("users.csv --model mine.json").status, 0);
  EXPECT_TRUE(read("model") == preset);
}

TEST_F(Commands, TheDemoBeatsItsBaselineAndLeavesFilesThatWork) {
  const Result demo = run("demo --out demo --users 20000 --quiet");
  EXPECT_THAT(demo.out, testing::ContainsRegex("Gini +0\\.9[0-9]+ +0\\.[78]"));
  EXPECT_EQ(demo.err, "");
  for (const char* file : {"demo-test.csv", "demo-test-log.csv"})
    EXPECT_TRUE(run(message("predict demo/demo.baleen demo/", file, " --out -")).out ==
                read("demo/demo-scores.csv"))
        << file;
}

TEST_F(Commands, NegativeLabelsAreReported) {
  Sheet sheet = sample_sheet();
  sheet[1][4] = "-12.5";
  write("refunds.csv", as_text(sheet));
  EXPECT_THAT(train("refunds.csv").err, HasSubstr("1 labels are negative and add up to -12.50"));
}

TEST_F(Commands, BadInputIsNamedAndLeavesTheModelUntouched) {
  write("model", "precious");
  Sheet sheet = sample_sheet();
  write("one.csv", as_text({sheet[0], sheet[4]}));
  write("header.csv", as_text({sheet[0]}));
  write("empty.csv", "");
  write("ragged.csv", as_text(sheet) + "1,2\n");
  sheet[7][4] = "free";
  write("text.csv", as_text(sheet));
  for (std::size_t i = 1; i < sheet.size(); ++i) sheet[i][4] = "0";
  write("zeros.csv", as_text(sheet));
  expect_refusal(train("none.csv"), "cannot read none.csv");
  expect_refusal(train("users.csv --ignore age"), "no column 'age'");
  expect_refusal(train("text.csv"),
                 "text.csv: column 'ltv' must hold numbers, but line 8 has 'free'");
  expect_refusal(train("zeros.csv"), "no payers");
  expect_refusal(train("one.csv"), "the table has 1");
  expect_refusal(train("header.csv"), "no rows");
  expect_refusal(train("empty.csv"), "it is empty");
  expect_refusal(train("ragged.csv"), "line 302 has 2 cells, but the header has 5");
  expect_refusal(train("users.csv --model best"), "no model 'best'");
  expect_refusal(train("users.csv --ignore ltv"), "'ltv' cannot be ignored");
  EXPECT_EQ(read("model"), "precious");
}

TEST_F(Commands, BadInputIsNamedAndLeavesTheScoresUntouched) {
  train("users.csv");
  write("scores.csv", "precious");
  write("cut", read("model").substr(0, read("model").size() - 100));
  shell("cut -d, -f1,3- users.csv > less.csv");
  expect_refusal(run("predict cut users.csv --out scores.csv"), "cut short");
  expect_refusal(run("predict model less.csv --out scores.csv"), "no column 'country'");
  expect_refusal(run("predict model users.csv --out users.csv"), "would overwrite the input");
  expect_refusal(run("predict model users.csv --out no/scores.csv"), "no folder");
  expect_refusal(run("predict model users.csv --out /dev/full"), "No space left");
  EXPECT_EQ(read("scores.csv"), "precious");
}

TEST_F(Commands, WithoutAGpuTheToolStartsAndCudaIsAnErrorNotTheCpu) {
  train("users.csv");
  expect_refusal(shell("CUDA_VISIBLE_DEVICES= '" BALEEN_TOOL
                       "' predict model users.csv --device cuda --out -"),
                 "CUDA");
}

TEST_F(Commands, BadUsageExitsWithTwo) {
  expect_refusal(run(""), "subcommand is required", 2);
  expect_refusal(run("train users.csv --out model"), "--target is required", 2);
  expect_refusal(train("users.csv --threads 0"), "--threads", 2);
  EXPECT_EQ(run("train --help").status, 0);
}

TEST_F(Commands, AnIdThatIsAFormulaStaysText) {
  train("users.csv");
  Sheet sheet = sample_sheet();
  sheet[1][0] = "=1+1";
  sheet[2][0] = "-Mx3_a";
  write("ids.csv", as_text(sheet));
  const Result result = run("predict model ids.csv --out -");
  EXPECT_THAT(result.out, testing::AllOf(HasSubstr("\n'=1+1,"), HasSubstr("\n-Mx3_a,")));
  EXPECT_THAT(result.err, HasSubstr("1 texts got a leading '"));
}

TEST_F(Commands, ExplainsEachKindOfLearner) {
  const auto explained = [&](const std::string& model, const std::string& options = "") {
    EXPECT_EQ(run("train users.csv --target ltv --id user_id --out model --model " + model).status,
              0);
    return run("explain model " + options).out;
  };
  EXPECT_THAT(explained("poisson-tree"),
              testing::AllOf(HasSubstr("Rule 1: rate "), HasSubstr("Complexity")));
  EXPECT_THAT(explained("tree", "--dot"), testing::StartsWith("digraph tree {"));
  EXPECT_THAT(explained("forest --set permutation_importance=true"),
              HasSubstr("Error if shuffled"));
  EXPECT_THAT(explained("boost", "--tree 1"), HasSubstr("Rule 1: step "));
  EXPECT_THAT(run("predict model users.csv --contributions --out -").out,
              HasSubstr("baseline,from_first_spend"));
  EXPECT_THAT(explained("logistic"), HasSubstr("country = US"));
  expect_refusal(run("predict model users.csv --contributions --out -"), "only a model of trees");
  EXPECT_THAT(explained("svm --set cost=1 --set gamma=1"), HasSubstr("support vectors; cost 1"));
  train("users.csv");
  expect_refusal(run("explain model"), "a network has no rules");
}

TEST_F(Commands, TreesTakeAnExposureAndSayThatTheyUseTheCpu) {
  write(
      "counts.csv", "x,days,n\n" + [] {
        std::string rows;
        for (int i = 0; i < 50; ++i) rows += "0,2,1\n1,4,12\n";
        return rows;
      }());
  const Result result =
      run("train counts.csv --target n --exposure days --model poisson-tree --set shrink=0 "
          "--device cuda --out model");
  EXPECT_THAT(result.err, HasSubstr("this runs on the CPU"));
  write("new.csv", "x,Days\n1,10\n");
  EXPECT_THAT(run("predict model new.csv --out -").out,
              HasSubstr("will_pay,mode,rate,flags\n1,30,1,1,30,3,"));
}

TEST_F(Commands, ComparesModelsSideBySide) {
  const std::string command = "compare users.csv --target ltv --id user_id --folds 3 --models ";
  EXPECT_THAT(run(command + "tree,ridge").out,
              testing::AllOf(HasSubstr("G-mean"), HasSubstr("Difference from tree")));
  const auto json = nlohmann::json::parse(run(command + "tree,ridge --json").out);
  EXPECT_EQ(json["models"][1]["model"], "ridge");
  EXPECT_LT(json["models"][1]["metrics"]["rmse"]["low"],
            json["models"][1]["metrics"]["rmse"]["high"]);
  EXPECT_TRUE(json["models"][1]["metrics"]["recall"]["value"].is_null());
  expect_refusal(run(command + "tree,best"), "there is no model 'best'");
}

TEST_F(Commands, SearchesAndWritesTheModelItsProgramAndAReport) {
  const std::string command =
      "search users.csv --target ltv --id user_id --trials 6 --set epochs=3 --out model ";
  const Result result = run(command + "--journal journal --program best.json --report page.html");
  EXPECT_THAT(result.out, HasSubstr("On 60 sealed test rows")) << result.err;
  EXPECT_THAT(read("page.html"), HasSubstr("Search tree"));
  EXPECT_EQ(run("train users.csv --target ltv --id user_id --model best.json --out again").status,
            0);
  EXPECT_EQ(read("again"), read("model"));
  const auto json = nlohmann::json::parse(run(command + "--journal journal --json").out);
  EXPECT_EQ(json["trials"].size(), 6);
  EXPECT_EQ(json["front"][0], json["winner"]);
  expect_refusal(run(command + "--journal users.csv"), "would overwrite the input");
  expect_refusal(run(command + "--journal model"), "cannot both be");
  expect_refusal(run(command + "--journal best.json"), "not a journal");
}

TEST_F(Commands, SearchesWithALanguageModel) {
  ScriptedServer server({http_reply(200, completion(R"({"edits": ["shallower trees"]})")),
                         http_reply(200, completion(R"({"boost": {"depth": 2}})"))});
  const Result result =
      run("search users.csv --target ltv --id user_id --trials 2 --roots boost "
          "--out model --llm " +
          server.url());
  if (result.err.contains("without libcurl")) GTEST_SKIP() << result.err;
  EXPECT_THAT(result.err,
              testing::AllOf(HasSubstr("\"shallower trees\": Gini"), HasSubstr("68 tokens")));
  EXPECT_THAT(server.finish().at(0), testing::Not(HasSubstr("sterreich")));
}

}  // namespace
}  // namespace baleen::test
