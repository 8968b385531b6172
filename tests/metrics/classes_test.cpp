#include "baleen/metrics/bootstrap.hpp"
#include "support/errors.hpp"
#include "support/tables.hpp"

namespace baleen::test {
namespace {

TEST(Confusion, GivesThePublishedGMeanAndFScore) {
  // Sifa et al. (2015), table 2c: recall 0.439, precision 0.643 and specificity 0.997.
  const Confusion counts{439, 439 / 0.643 - 439, 561, (439 / 0.643 - 439) * 997 / 3};
  EXPECT_NEAR(*counts.g_mean(), 0.662, 5e-4);
  EXPECT_NEAR(*counts.f_score(), 0.522, 5e-4);
}

TEST(Confusion, CountsDecisionsAndLeavesUndefinedWhatIs) {
  const std::vector<double> labels{5, 0, 2, -1, 9};
  const Confusion counts = confusion(labels, std::vector{1.0, 0.7, 0.5, 0.0, 0.0});
  EXPECT_EQ(counts.precision(), 0.5);
  EXPECT_EQ(counts.recall(), 1.0 / 3);
  EXPECT_EQ(counts.specificity(), 0.5);
  const Confusion silent = confusion(labels, std::vector<double>(5));
  EXPECT_FALSE(silent.precision());
  EXPECT_EQ(silent.f_score(), 0);
  EXPECT_FALSE(evaluate_scores(labels, {labels}, 5).confusion.recall());
}

TEST(Bootstrap, MeasuresAResampleAsThePlainMetricsDo) {
  const Table table = mixed_table(300, 1);
  const Values labels = table["y"].numbers(), scores = table["b"].numbers();
  Random random(2);
  const Rows rows = generated(300, [&](int) { return static_cast<Row>(random.below(300)); });
  detail::Draws draws(300);
  for (const Row row : rows) ++draws[row];
  const double best = detail::Ladder(labels, labels).lead(draws, 300, std::identity());
  const detail::Measures found =
      detail::Contestant(labels, {scores, scores}).measure(draws, 300, best);
  const std::vector<double> drawn = picked(scores, rows);
  const Evaluation plain = evaluate_scores(picked(labels, rows), {drawn, drawn}, 1);
  EXPECT_NEAR(*found[0], *plain.gini, 1e-12);
  EXPECT_NEAR(*found[1], *plain.auc, 1e-12);
  EXPECT_NEAR(*found[2], *plain.errors.rmse(), 1e-12);
  EXPECT_EQ(found[9], plain.confusion.f_score());
}

TEST(Bootstrap, IntervalsCoverTheTruthAndPairingNarrowsThem) {
  ThreadPool pool(2);
  int covered = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const auto labels = generated(200, [&](int) { return 2 * random.uniform(); });
    const std::vector<double> zero(200), shifted(200, -0.1);
    const auto estimates = paired_bootstrap(labels, {{zero}, {shifted}}, Grouping::of_rows(200),
                                            {200, 0.8, seed}, pool);
    const Estimate mae = estimates[0].own[3], difference = estimates[1].difference[3];
    covered += mae.low < 1 && mae.high > 1 ? 1 : 0;
    EXPECT_NEAR(*difference.high, *difference.low, 1e-12);
  }
  EXPECT_NEAR(covered, 160, 15);
}

TEST(Bootstrap, CopiesOfAUserAddNoCertainty) {
  const Table once = mixed_table(300, 1).add_numbers("user", all_rows(300));
  const Table often = once.take(generated(3000, [](int i) { return static_cast<Row>(i % 300); }));
  ThreadPool pool(2);
  const auto low = [&](const Table& table) {
    return *paired_bootstrap(table["y"].numbers(), {{table["a"].numbers()}}, table["user"], {},
                             pool)[0]
                .own[0]
                .low;
  };
  EXPECT_NEAR(low(often), low(once), 1e-9);
}

}  // namespace
}  // namespace baleen::test
