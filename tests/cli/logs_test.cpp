#include <nlohmann/json.hpp>
#include <regex>

#include "cli/tool.hpp"

namespace baleen::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Logs : public Tool {
 protected:
  /// The named columns of a CSV file without quotes.
  std::string columns(const std::string& file, const std::string& names) const {
    return shell("awk -F, -v names='" + names +
                 "' 'NR == 1 { for (i = 1; i <= NF; ++i) at[$i] = i; n = split(names, wanted, \" "
                 "\"); next }"
                 "{ for (i = 1; i <= n; ++i) printf \"%s \", $at[wanted[i]] }' " +
                 file)
        .out;
  }

  Result features(const std::string& arguments) const {
    return run("features " + arguments + kColumns + " --observe 7d --horizon 9d --out -");
  }

  static constexpr const char* kColumns = " --user user --time time --amount amount";
};

TEST_F(Logs, OneModelScoresSeveralHorizonsAndAPipelineScoresALog) {
  run("simulate --users 600 --out log.csv");
  const std::string options =
      message("log.csv", kColumns, " --observe 7d --horizon 30d,7d,60d --quiet ");
  EXPECT_EQ(run("features " + options + "--out users.csv").err, "");
  EXPECT_EQ(run("train " + options + "--model multi-horizon --set epochs=2 --out model").err, "");
  const std::string scores = run("predict model log.csv --out -").out;
  EXPECT_THAT(scores, testing::StartsWith(
                          "user,predicted_ltv,predicted_ltv_by_7d,predicted_ltv_by_30d,flags"));
  EXPECT_EQ(run("predict model users.csv --out -").out, scores);
  EXPECT_EQ(run("evaluate model users.csv").status, 0);

  EXPECT_EQ(
      run("train " + options + "--model hurdle --set folds=2 --set positive.trees=5 --out model")
          .err,
      "");
  EXPECT_EQ(run("predict model users.csv --out -").out, run("predict model log.csv --out -").out);
  EXPECT_EQ(run("evaluate model log.csv --report report.html").status, 0);
}

TEST_F(Logs, TheDocumentedCommandsReadEachExport) {
  const std::string page = read_bytes(BALEEN_SOURCE "/docs/exports.md");
  const std::regex block("```text\nbaleen ([^`]*)\n```");
  shell("cp '" BALEEN_SOURCE "'/tests/cli/exports/* .");
  std::vector<std::string> found;
  for (std::sregex_iterator match(page.begin(), page.end(), block), end; match != end; ++match) {
    const Result result = run((*match)[1]);
    found.push_back(result.status == 0 ? columns("users.csv", "user spend ltv") : result.err);
  }
  EXPECT_THAT(found, testing::ElementsAre("1001.17 4.99 9.99 1002.10 0 0 ",
                                          "1001-17 4.99 9.99 1002-10 0 0 ",
                                          "a1b2 4.99 9.99 c3d4 0 0 ", "cus_A 4.99 9.99 cus_B 20 0 ",
                                          "a@example.com 4.99 9.99 b@example.com 0 0 "));
}

TEST_F(Logs, OrderFilesAndSpellingsOfTimeDoNotMatter) {  // T10
  write("a.csv", "user,time,amount\nu,30/12/2025,3\nu,02/01/2026,7\nu,15/01/2026,11\n");
  const std::string clean = features("a.csv").out;
  ASSERT_THAT(clean, HasSubstr("\nu,"));
  write("b.csv", "user,time,amount\nu,02/01/2026,7\n");
  write("c.csv", "Amount;Time;User\r\n11,00;15/01/2026;u\r\n3,00;30/12/2025;u\r\n");
  write("d.csv", "user,time,amount\nu,1768435200000,11\nu,1767052800000,3\nu,1767312000000,7\n");
  write("e.json", R"({"user":"u","time":"2025-12-29T16:00:00-08:00","amount":3}

{"user":"u","time":"2026-01-02 00:00:00.000000 UTC","amount":7.0,"more":{"x":[1,"}"]} }
{"more":"a,\"b","user":"u","time":"Jan 15, 2026, 12:00 AM","amount":11})");
  for (const char* files :
       {"b.csv c.csv", "d.csv", "e.json", "- < a.csv", "- --format jsonl < e.json"})
    EXPECT_EQ(features(files).out, clean) << files;
  expect_refusal(features("b.csv"), "give --date-order");
}

TEST_F(Logs, OffsetsAndZonesGiveOneInstantWhateverTheHost) {  // T12
  const auto recency = [&](const std::string& time, const std::string& options) {
    write("a.csv", "user,time,amount\nu," + time + ",1\n");
    shell(message("TZ=Asia/Tokyo '" BALEEN_TOOL "' features a.csv", kColumns,
                  " --cutoff 2026-03-03T07:30:00Z --horizon 1d --keep-immature --out f.csv ",
                  options));
    return columns("f.csv", "recency");
  };
  EXPECT_EQ(recency("2026-03-01T23:30:00-08:00", ""), "1 ");
  EXPECT_EQ(recency("2026-03-02 07:30:00", ""), "1 ");
  EXPECT_EQ(recency("2026-03-01 23:30:00", "--time-zone America/Los_Angeles"), "1 ");
  EXPECT_EQ(recency("01.03.2026 23:30", "--time-zone America/Los_Angeles"), "1 ");
  EXPECT_EQ(recency("2026-03-02T07:30:00Z", "--time-zone America/Los_Angeles"), "1 ");
  expect_refusal(features("a.csv --time-zone Mars/Olympus"), "no time zone 'Mars/Olympus'");
}

TEST_F(Logs, FaultsAreNamedWithTheirFileAndLine) {
  std::string rows = "Sales\n\nuser,time,amount\n";
  for (int i = 0; i < 60000; ++i) rows += "someone,2026-03-01 10:00:00,1.5\n";
  write("a.csv", rows + "\nu,yesterday,1\n");
  expect_refusal(features("a.csv"),
                 "a.csv: column 'time' must hold numbers or times, but line 60005 has 'yesterday'");
  write("a.jsonl", "{\"user\":\"u\",\"time\":1,\"amount\":1}\n{\"user\":\n");
  expect_refusal(features("a.jsonl"), "cannot read a.jsonl");
  write("a.csv", "user,time,amount\nu,20260301,$5\nTotal,20260301,$5\n");
  write("b.csv", "user,time,amount\nu,20260301,¥500\n");
  write("c.csv", "user,time,amount\nu,20260301,$5\n");
  expect_refusal(features("a.csv c.csv"), "row of totals");
  expect_refusal(features("b.csv c.csv"), "has amounts in $ after some in ¥");
  expect_refusal(features("b.csv --time-zone Asia/Tokyo"), "take no time zone");
  write("a.jsonl", "{\"user\":\"u\",\"time\":1}\n");
  expect_refusal(features("a.jsonl"), "no row has the field 'amount'");
  write("a.jsonl", "{\"user\":" + std::string(100000, '['));
  expect_refusal(features("a.jsonl"), "line 1 is nested more than 64");
  expect_refusal(run(message("features a.csv", kColumns, " --horizon 60 --observe 7d --out -")),
                 "is no duration", 2);
  expect_refusal(run(message("features a.csv", kColumns, " --horizon 60d --out -")),
                 "--observe or --cutoff", 2);
}

TEST_F(Logs, OneCommandTrainsAndAnotherScoresANewLog) {
  run("simulate --users 3000 --seed 1 --refund-share 0.1 --out past.parquet --truth truth.csv");
  run("simulate --users 1000 --seed 2 --out fresh.csv.gz");
  EXPECT_THAT(read("truth.csv"), testing::StartsWith("user,expected_ltv\nu1,"));
  const std::string log =
      message("past.parquet", kColumns, " --attributes country --cutoff 2026-03-01 --horizon 30d");
  EXPECT_THAT(run("train " + log + " --model boost --out model").err,
              AllOf(HasSubstr("left out: user new after the cutoff"),
                    HasSubstr("refunds among the kept"), HasSubstr("Trained boost")));
  EXPECT_THAT(run("predict model fresh.csv.gz --out now.csv").err,
              HasSubstr("1000 users, observed until 2026-06"));
  run(message("features fresh.csv.gz", kColumns,
              " --attributes country --cutoff 2026-03-15 --horizon 30d --out f.csv"));
  EXPECT_TRUE(
      run("predict model f.csv --out -").out ==
      shell("zcat fresh.csv.gz | '" BALEEN_TOOL "' predict model - --cutoff 2026-03-15 --out -")
          .out);
  const auto json = nlohmann::json::parse(
      run("evaluate model fresh.csv.gz --json --report r.html --cohort platform,install_week").out);
  EXPECT_GT(json["gini"], 0.7);
  EXPECT_THAT(read("r.html"),
              AllOf(HasSubstr("<td>android</td>"), HasSubstr("<td>2026-01-12</td>")));
  EXPECT_THAT(run("compare " + log + " --models early-spend,bg-nbd --folds 2").out,
              HasSubstr("Difference from early-spend"));
}

TEST_F(Logs, TrainingWarnsOfALeakEvenWhenQuiet) {
  Sheet sheet = sample_sheet();
  for (Cells& row : sheet) row.push_back(row[4] == "ltv" ? "revenue" : row[4]);
  write("users.csv", as_text(sheet));
  EXPECT_THAT(train("users.csv --quiet").err,
              HasSubstr("Warning: 'revenue' alone all but determines the target"));
}

TEST_F(Logs, PredictStreamsFiveMillionUsersInLittleMemory) {  // T14
  run("train users.csv --target ltv --id user_id --model ridge --out model");
  shell(
      "awk 'NR == 1; NR > 1 { rows = rows $0 \"\\n\" } END { for (i = 0; i < 16667; ++i) printf "
      "\"%s\", rows }' users.csv |"
      " /usr/bin/time -f %M -o peak '" BALEEN_TOOL
      "' predict model - --out - --threads 2 | awk '!seen[$0]++; END { print NR }' > distinct");
  EXPECT_TRUE(read("distinct") == run("predict model users.csv --out -").out + "5000101\n");
#ifndef __SANITIZE_ADDRESS__
  EXPECT_LT(std::stoi(read("peak")), 256 * 1024);
#endif
}

TEST_F(Logs, RealLogsGiveTheKnownUsersAndTotals) {
  const char* data = std::getenv("BALEEN_DATA");
  if (data == nullptr) GTEST_SKIP() << "BALEEN_DATA is not set";
  shell(message("ln -s ", std::filesystem::absolute(data), " data"));
  const auto summary = [&](const std::string& arguments) {
    run("features data/" + arguments + " --out f.csv");
    return shell(
               "awk -F, 'NR > 1 { total += $NF } END { printf \"%d %.2f\", NR - 1, total }' f.csv")
        .out;
  };
  EXPECT_EQ(summary("cdnow/transactions.csv.gz --user customer_id --time date --amount "
                    "dollar_value --cutoff 1997-10-01 --horizon 273d"),
            "23570 776961.13");
  EXPECT_EQ(summary("online_retail/transactions.csv.gz --user CustomerID --time InvoiceDate "
                    "--amount UnitPrice --quantity Quantity --cutoff 2011-09-01 --horizon 91d"),
            "3360 2495209.29");
  const auto values = [&](const std::string& arguments) {
    return shell("'" BALEEN_TOOL "' features data/indie_mobile/" + arguments +
                 " --observe 2d --horizon 3d --attributes Country --out - | tail -n +2")
        .out;
  };
  const std::string clean = values(
      "sessions.csv --user user_id --time session_date --install install_date --amount revenue_usd "
      "--session session_id --numbers game_time_ms");
  EXPECT_GT(clean.size(), 100000);
  EXPECT_TRUE(clean == values("sessions_raw.csv --user 'ID User' --time 'Session Date' --install "
                              "'Install Date' --amount 'Revenue ($)' --session 'ID Session' "
                              "--numbers 'Game Time (ms)' --date-order dmy"));
}

}  // namespace
}  // namespace baleen::test
