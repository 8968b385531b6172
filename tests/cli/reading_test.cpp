#include <regex>

#include "cli/tool.hpp"

namespace baleen::test {
namespace {

std::string replaced(const std::string& text, const char* pattern, const char* replacement) {
  return std::regex_replace(text, std::regex(pattern), replacement);
}

class Reading : public Tool {
 protected:
  void expect_same_scores(const std::string& bytes, const std::string& options = "") const {
    write("variant.csv", bytes);
    EXPECT_TRUE(scores_of("variant.csv " + options) == clean) << bytes.substr(0, 200);
  }

  void expect_refused(const std::string& bytes, const std::string& cause) const {
    write("variant.csv", bytes);
    expect_refusal(train("variant.csv"), cause);
  }

  Sheet sheet = sample_sheet();
  std::string csv = as_text(sheet);
  std::string clean = scores_of("users.csv");
};

TEST_F(Reading, SeparatorsAndLineEndsDoNotMatter) {
  ASSERT_EQ(std::ranges::count(clean, '\n'), 301);
  expect_same_scores(as_text(sheet, "\t", "\r\n"));
  expect_same_scores(as_text(sheet, ", "));
  expect_same_scores("\xEF\xBB\xBF" + replaced(as_text(sheet, ";"), "\\.", ","));
}

TEST_F(Reading, TitlesEmptyRowsAndUnnamedColumnsAreSkipped) {
  expect_same_scores("\"Report, March\",,,,\nltv\n\n" +
                     replaced(csv, "\n0077,", "\n\n,,,,\n  \n0077,") + ",,,,\n");
  for (std::size_t i = 0; i < sheet.size(); ++i)
    sheet[i].insert(sheet[i].begin(), i == 0 ? "" : message(i));
  expect_same_scores(as_text(sheet));
}

TEST_F(Reading, HeadersMatchWhateverTheirCaseAndSpaces) {
  sheet[0] = {"User ID", " COUNTRY", "Installed", "First Spend", "LTV "};
  write("variant.csv", as_text(sheet));
  EXPECT_TRUE(run("predict model variant.csv --out -").out == clean);
  expect_same_scores(as_text(sheet));
}

TEST_F(Reading, ThousandsSeparatorsAndACurrencySignAreRead) {
  write("users.csv", replaced(csv, ",6\\.5,", ",1234006.5,"));
  clean = scores_of("users.csv");
  expect_same_scores(replaced(csv, ",6\\.5,", ",\"$$1,234,006.50\","));
  const std::string german = replaced(as_text(sheet, ";"), "\\.", ",");
  expect_same_scores(replaced(german, ";6,5;", ";1.234.006,50 €;"));
  expect_same_scores(replaced(german, ";6,5;", ";1\u00a0234\u00a0006,5;"));
}

TEST_F(Reading, TheOrderOfColumnsDoesNotMatter) {
  for (Cells& row : sheet) std::ranges::reverse(row);
  expect_same_scores(as_text(sheet));
}

TEST_F(Reading, CodesThatLookLikeNumbersAreCategories) {
  for (std::size_t i = 1; i < sheet.size(); ++i)
    sheet[i][1] = i == 200 ? "2A032" : message("0100", i % 9);
  write("codes.csv", as_text(sheet));
  EXPECT_THAT(train("codes.csv").err,
              testing::HasSubstr("read as categories, because it holds '2A032'"));
  write("few.csv", as_text({sheet[0], sheet[1]}));
  EXPECT_THAT(run("predict model few.csv --out -").err,
              testing::Not(testing::HasSubstr("flagged")));
}

TEST_F(Reading, DatesMayBeSpelledInOtherWays) {
  for (const char* spelling :
       {"$1/03/2026", "3/$1/26", "$1.03.2026", "2026/03/$1", "$1 Mar 2026", "2026-03-$1T00:00:00Z",
        "2026-03-$1 00:00:00 UTC", "2026-03-$1 05:00:00 +0500"}) {
    expect_same_scores(replaced(csv, "2026-03-(\\d\\d)", spelling));
  }
}

TEST_F(Reading, WhatIsAmbiguousIsRefusedWithTheOptionThatSettlesIt) {
  expect_refused(replaced(csv, "2026-03-\\d\\d", "01/02/2026"), "give --date-order");
  const std::string three_decimals =
      replaced(replaced(as_text(sheet, ";"), "(\\d)\\.5", "1$1,500"), "\\.99", "");
  expect_refused(three_decimals, "give --decimal");
  EXPECT_EQ(train("variant.csv --decimal ,").status, 0);
  expect_refused(replaced(csv, ",6\\.5,", ",#DIV/0!,"), "line 7 of variant.csv has '#DIV/0!'");
  expect_refused(replaced(replaced(csv, ",6\\.5,", ",£6.5,"), ",5\\.5,", ",$$5.5,"),
                 "not all written alike");
  expect_refused(csv + "Total,,,950,2400\n", "looks like a row of totals");
  expect_refused(replaced(csv, "installed", "country"), "two columns are named 'country'");
}

TEST_F(Reading, PointsThatMayGroupThousandsAreRefusedWhateverOtherColumnsHold) {
  for (std::size_t i = 1; i < sheet.size(); ++i)
    sheet[i][4] = std::array{"0", "850", "1.200"}[i % 3];
  expect_refused(as_text(sheet, "\t"), "'1.200' may have a decimal mark or a thousands separator");
}

TEST_F(Reading, AQuoteLeftOpenIsRefusedButALineBreakInACellIsNot) {
  for (Cells& row : sheet) row.emplace_back("note");
  sheet[100].back() = "\"two\nlines, \"\"quoted\"\"\"";
  write("notes.csv", as_text(sheet));
  EXPECT_TRUE(run("predict model notes.csv --out -").out == clean);
  sheet[100].back() = "\"big";
  expect_refused(as_text(sheet), "in line 101 is never closed");
  sheet[200].back() = "5\" screen";
  expect_refused(as_text(sheet), "in line 101 is never closed");
}

TEST_F(Reading, AUserWithNoFeaturesKeepsTheirRow) {
  run("train users.csv --target ltv --ignore user_id --set epochs=1 --out model");
  write("sparse.csv", as_text({sheet[0], {"a", "", "", "", "0"}, {"", "", "", "", ""}, sheet[1]}));
  const Result result = run("predict model sparse.csv --out -");
  EXPECT_THAT(result.err, testing::HasSubstr("1 of 2 rows are flagged missing_number"));
}

TEST_F(Reading, AnEmptyShardIsSkippedAndAnExtraColumnIsNamed) {
  write("none.csv", as_text({sheet[0]}));
  EXPECT_TRUE(scores_of("none.csv users.csv") == clean);
  for (Cells& row : sheet) row.emplace_back("extra");
  write("more.csv", as_text(sheet));
  expect_refusal(train("users.csv more.csv"), "'extra', which an earlier file lacks");
}

TEST_F(Reading, OtherEncodingsMustBeNamed) {
  const std::string latin = replaced(csv, "Ö", "\xD6");
  expect_refused(latin, "--encoding");
  expect_same_scores(latin, "--encoding windows-1252");
}

TEST_F(Reading, GzipAndSeveralFilesReadAsOneTable) {
  shell(
      "head -100 users.csv | gzip > a.csv.gz; (head -1 users.csv; tail -n +101 users.csv) | awk "
      "-F, '{print $5\",\"$4\",\"$3\",\"$2\",\"$1}' > b.csv");
  EXPECT_TRUE(scores_of("a.csv.gz b.csv") == clean);
  write("cut.csv.gz", read("a.csv.gz").substr(0, 300));
  expect_refusal(train("cut.csv.gz"), "cannot read cut.csv.gz");
}

TEST_F(Reading, AColumnThatIsTextInOneFileIsTextInAll) {
  write("a.csv",
        replaced(as_text({sheet.begin(), sheet.begin() + 100}), "US|NA|Österreich", "007"));
  write("b.csv", as_text({sheet[0]}) + as_text({sheet.begin() + 100, sheet.end()}));
  train("a.csv b.csv");
  EXPECT_THAT(read("model"), testing::HasSubstr(R"([\"007\",)"));
}

TEST_F(Reading, ParquetReadsLikeCsv) {
  run("predict model users.csv --out scores.parquet");
  run("predict model users.csv --out scores.csv.gz");
  for (const char* file : {"scores.parquet", "scores.csv.gz"}) {
    EXPECT_THAT(
        run(message("train ", file, " --target predicted_ltv --id user_id --out again")).err,
        testing::HasSubstr("on 300 rows (300 payers"));
  }
  write("text.parquet", csv);
  expect_refusal(train("text.parquet"), "cannot read text.parquet");
}

}  // namespace
}  // namespace baleen::test
