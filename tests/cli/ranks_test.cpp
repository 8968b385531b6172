#include <nlohmann/json.hpp>

#include "cli/tool.hpp"

namespace baleen::test {
namespace {

#ifdef BALEEN_MPIRUN

/// Synthetic users in an empty, a small and a large shard.
class Mpirun : public Tool {
 protected:
  Mpirun() {
    run("simulate --users 12000 --seed 1 --table --out all.csv");
    run("simulate --users 12000 --seed 2 --table --out fresh.csv");
    shell(
        "head -1 all.csv >part-0.csv; head -1001 all.csv >part-1.csv; sed 2,1001d all.csv "
        ">part-2.csv");
  }

  /// Over TCP on the loopback interface, as between machines. Open MPI does not free all it takes.
  static std::string on(int ranks) {
    return message(
        "ASAN_OPTIONS=detect_leaks=0 timeout 900 " BALEEN_MPIRUN
        " --allow-run-as-root --oversubscribe --bind-to none "
        "--mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo "
        "--mca mpi_yield_when_idle 1 -n ",
        ranks, " '" BALEEN_TOOL "' ");
  }

  double gini_of(const std::string& model) const {
    return nlohmann::json::parse(run("evaluate " + model + " fresh.csv --json").out).at("gini");
  }
};

TEST_F(Mpirun, TwoAndThreeRanksMatchOneProcess) {
  for (const char* model : {"expltv --set epochs=8", "boost --set trees=30"}) {
    const std::string training =
        message("train part-*.csv --target ltv --id user --set folds=2 --model ", model);
    run(training + " --out alone");
    for (const int ranks : {2, 3}) {
      const Result result = shell(on(ranks) + training + " --out shared");
      ASSERT_EQ(result.status, 0) << result.err;
      EXPECT_THAT(result.err, testing::HasSubstr("on 12000 rows"));
      EXPECT_NEAR(gini_of("shared"), gini_of("alone"), 0.01) << model << ranks;
    }
  }
}

TEST_F(Mpirun, PredictWritesAFileForEachRankWithRows) {
  run("train all.csv --target ltv --id user --model ridge --out model");
  EXPECT_THAT(shell(on(3) + "predict model part-*.csv --out scores.csv").err,
              testing::HasSubstr("Scored 12000 rows"));
  EXPECT_EQ(shell("ls scores*").out, "scores-2-of-3.csv\nscores-3-of-3.csv\n");
  EXPECT_TRUE(shell("cat scores-2-of-3.csv; sed 1d scores-3-of-3.csv").out ==
              run("predict model all.csv --out -").out);
  EXPECT_EQ(shell(on(3) + "predict model part-*.csv --whales 5 --out -").out,
            run("predict model all.csv --whales 5 --out -").out);
}

TEST_F(Mpirun, ShardsThatAreSavedDifferentlyGiveTheSameColumns) {
  std::string first = "zip,x,ltv\n", second = "LTV;X;Zip\n";
  for (int i = 0; i < 100; ++i) {
    first += message("0", i % 2, ',', i % 7, ',', i % 2 * 5, '\n');
    second += message(i % 3, ';', i % 5, ";", i % 2 == 0 ? "01" : "north", '\n');
  }
  write("a.csv", first), write("b.csv", second);
  const std::string training = "train a.csv b.csv --target ltv --model ridge --set folds=1 --out ";
  ASSERT_EQ(shell(on(3) + training + "shared").status, 0);
  run(training + "alone");
  EXPECT_EQ(run("explain shared").out, run("explain alone").out);
}

TEST_F(Mpirun, ALogMayBeCutAnywhere) {
  run("simulate --users 2000 --out log.csv");
  shell("head -5000 log.csv >log-1.csv; sed 2,5000d log.csv >log-2.csv");
  const std::string features =
      "features log-?.csv --user user --time time --amount amount --event event --observe 7d "
      "--horizon 60d --out ";
  EXPECT_EQ(shell(on(2) + features + "users.csv").err, run(features + "alone.csv").err);
  EXPECT_TRUE(shell("sort -u users-?-of-2.csv").out == shell("sort alone.csv").out);
}

TEST_F(Mpirun, ASearchFindsWhatOneProcessDoes) {
  const std::string search =
      "search part-0.csv part-1.csv --target ltv --id user --roots ridge,boost --trials 8 --quiet "
      "--out ";
  ASSERT_EQ(shell(on(2) + search + "shared").status, 0);
  run(search + "alone");
  EXPECT_TRUE(read("shared") == read("alone"));
}

TEST_F(Mpirun, AFaultInOneShardEndsTheJobAndIsNamed) {
  shell("echo broken >>part-2.csv");
  const Result result = shell(on(3) + "train part-*.csv --target ltv --id user --out model");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, testing::HasSubstr("rank 2: cannot read part-2.csv"));
  EXPECT_FALSE(std::filesystem::exists(folder / "model"));
}

TEST_F(Mpirun, AKilledRankLeavesNoModelAndTheJobResumes) {
  const std::string training =
      "train part-*.csv --target ltv --id user --set folds=2 --set epochs=10 --set batch_size=64 ";
  const std::string resumable =
      on(2) + training + "--checkpoint state --checkpoint-seconds 0 --out model";
  const Result killed =
      shell(resumable +
            " & until [ -n \"$(find state -size +2)\" ] || ! kill -0 $!; do sleep 0.01; done; "
            "pkill -KILL -n -P \"$(pgrep -P $!)\"; wait $!");
  EXPECT_EQ(killed.status, 128 + 9);
  EXPECT_THAT(killed.out + killed.err, testing::HasSubstr("exited on signal 9"));
  EXPECT_FALSE(std::filesystem::exists(folder / "model"));
  ASSERT_EQ(shell(resumable).status, 0);
  EXPECT_FALSE(std::filesystem::exists(folder / "state"));
  shell(on(2) + training + "--out unbroken");
  EXPECT_TRUE(read("model") == read("unbroken"));
}

#else

TEST_F(Tool, WithoutMpiItRefusesToBeOneOfSeveralRanks) {
  expect_refusal(shell("OMPI_COMM_WORLD_SIZE=2 '" BALEEN_TOOL "' models"), "built without MPI");
}

#endif

}  // namespace
}  // namespace baleen::test
