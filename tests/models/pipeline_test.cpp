#include "baleen/models/program/formulas.hpp"
#include "baleen/models/train.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/presets.hpp"
#include "support/samples.hpp"
#include "support/tables.hpp"

namespace baleen::test {
namespace {

/// Synthetic: a low `a` brings losses and a high one gains. `mean` is the expected `y`.
Table signed_table(std::size_t rows, std::uint64_t seed) {
  Random random(seed);
  const std::vector<double> a = generated(rows, [&](int) { return random.uniform(); });
  Table table;
  table.add_numbers("mean",
                    generated(rows, [&](int i) { return 0.5 * (30 * a[i] - 20 * (1 - a[i])); }));
  table.add_numbers("y", generated(rows, [&](int i) {
                      const double size = random.uniform() < 0.5 ? 0 : 0.5 + random.uniform();
                      return size * (random.uniform() < a[i] ? 30 : -20);
                    }));
  for (int day = 1; day <= 3; ++day)
    table.add_numbers(message("play_d", day),
                      generated(rows, [&](int i) { return a[i] + 0.1 * random.normal(); }));
  return table.add_numbers("a", a);
}

TrainOptions quickly(const std::string& preset, std::vector<std::string> settings = {}) {
  settings.insert(settings.end(), {"folds=2", "trees=60", "epochs=20"});
  TrainOptions options = PresetTrial(preset, settings).options;
  options.target = "y", options.id = "", options.ignore = {"mean"};
  return options;
}

TEST(SignedModels, ScoreLossesBelowZeroAndKeepTheTotal) {
  const Table past = signed_table(6000, 1), fresh = signed_table(3000, 2);
  for (const char* preset :
       {"auto", "signed-ziln", "sign-multitask", "hurdle", "mdme", "kinematic", "stack"}) {
    SCOPED_TRACE(preset);
    const Model model = train(past, quickly(preset));
    const Predictions scores = model.predict(fresh);
    const ErrorSums sums = errors(fresh["mean"].numbers(), scores.ltv);
    EXPECT_TRUE(model.learns_refunds());
    EXPECT_LT(std::ranges::min(scores.ltv), -5);
    EXPECT_LT(*sums.mae(), 2.5);
    EXPECT_LT(*sums.total_bias(), 0.25);
    if (!scores.negative_probability.empty()) {
      EXPECT_NEAR(total(scores.negative_probability) / 3000, 0.25, 0.03);
    }
  }
}

TEST(SignedModels, CautiousCalibrationLimitsFalsePositivesOnNewUsers) {
  const Table fresh = signed_table(6000, 2);
  const auto false_share = [&](const std::string& limit) {
    const std::vector<double> scores =
        train(signed_table(6000, 1), quickly("boost-cautious", {"most_false_positives=" + limit}))
            .predict(fresh)
            .ltv;
    double above = 0, negative = 0;
    for (std::size_t row = 0; row < scores.size(); ++row) {
      if (scores[row] > 0) ++above, negative += fresh["y"].numbers()[row] < 0 ? 1 : 0;
    }
    return negative / above;
  };
  EXPECT_GT(false_share("1"), 0.13);
  EXPECT_NEAR(false_share("0.08"), 0.08, 0.02);
}

TEST(Pipelines, FindNoSkillInNoiseEvenWhereUsersRepeat) {
  Random random(1);
  Table users;
  users.add_categories("id", generated(1500, [](int i) { return message('u', i); }));
  users.add_categories("campaign", generated(1500, [](int i) { return message('c', i % 300); }));
  users.add_numbers("a", normals(1500, random)).add_numbers("b", normals(1500, random));
  users.add_numbers(
      "y", generated(1500, [&](int) { return random.uniform() < 0.3 ? 1 + random.uniform() : 0; }));
  const Table table = users.take(generated(4500, [](int i) { return static_cast<Row>(i / 3); }));
  for (const char* program :
       {R"({"base": "ridge", "features": {"target_encoding": "required", "keep_columns": false}})",
        R"({"base": "ridge", "features": {"nearest_users": 3}})",
        R"({"base": "ridge", "parts": {"deep": {"forest": {"regression": true, "trees": 10}}}})"}) {
    EXPECT_NEAR(
        train(table, {.target = "y", .id = "id", .program = Json::parse(program)}).held_out.gini, 0,
        0.12)
        << program;
  }
}

TEST(Pipelines, PartsNeverSeeThePeriodThatIsHeldOut) {
  const Table table = Table(signed_table(2000, 1)).add_numbers("day", generated(2000, [](int i) {
                                                                 return i / 20;
                                                               }));
  TrainOptions options = quickly("hurdle", {"match_total=false"});
  options.time = "day";
  const Table changed =
      replacing(table, "y", [](double y, std::size_t row) { return row < 1600 ? y : -y; });
  EXPECT_EQ(train(table, options).predict(table).ltv, train(changed, options).predict(table).ltv);
}

TEST(Pipelines, AreCheckedAndSetPartByPart) {
  Json stack = program::find("stack");
  program::set(stack, "hurdle.gain_size.depth=2");
  EXPECT_EQ(stack["parts"]["hurdle"]["parts"]["gain_size"]["boost"]["depth"], 2);
  EXPECT_EQ(program::completed(stack), stack);
  const auto with_parts = [](const char* parts) {
    return program::completed({{"base", "ridge"}, {"parts", Json::parse(parts)}});
  };
  EXPECT_ERROR(with_parts(R"({"a": {"base": "stack"}})"), "nested only 2 deep");
  EXPECT_ERROR(with_parts(R"({"My part": {"base": "boost"}})"), "lower-case");
  EXPECT_ERROR(with_parts(R"({"a": {"base": "boost", "label": "big"}})"),
               "none of: value, gross, is_negative");
  EXPECT_ERROR(program::set(stack, "target_encoding=yes"), "none of: off, optional, required");
  EXPECT_ERROR(train(mixed_table(100, 1),
                     {.target = "y", .program = with_parts(R"({"a": {"base": "tcn"}})")}),
               "'a.': this model needs a daily series");
}

TEST(Presets, SayWhichInputsAreMissing) {
  const Table table = Table()
                          .add_numbers("a", generated(50, [](int i) { return i % 7; }))
                          .add_numbers("y", generated(50, [](int i) { return i % 3; }));
  for (const std::string& preset : all_presets()) {
    if (!PresetTrial(preset, {}).needs_log() || preset.ends_with("nbd")) continue;
    EXPECT_ERROR(train(table, {.target = "y", .model = preset}),
                 preset == "expltv-bst"      ? "name_s1 ... name_sN"
                 : preset == "multi-horizon" ? "such as 'y_by_7d'"
                                             : "name_d1 ... name_d")
        << preset;
  }
  EXPECT_ERROR(train(table, {.target = "y", .model = "boost-encoded"}), "needs a category");
}

TEST(Presets, SayWhenTheyKeepTrainingRows) {
  const Table table = signed_table(200, 1);
  for (const std::string preset : {"tsur", "boost-nearest", "tcn", "hurdle"})
    EXPECT_EQ(train(table, quickly(preset)).keeps_training_rows(),
              preset == "tsur" || preset == "boost-nearest");
}

/// Synthetic: each of three periods brings `level` on average. Users of the kind "new" are all too
/// young for the last, and bring five times as much.
Table three_horizons(std::size_t rows, std::uint64_t seed) {
  Random random(seed);
  const std::vector<double> level = generated(rows, [&](int) { return 1 + 3 * random.uniform(); });
  Table table;
  table.add_numbers("level", level).add_categories("kind", generated(rows, [](int i) {
                                                     return i % 4 == 0 ? "new" : "old";
                                                   }));
  std::vector<double> sums(rows);
  for (const std::string name : {"y_by_7d", "y_by_30d", "y"}) {
    for (std::size_t row = 0; row < rows; ++row) {
      if (random.uniform() < 0.5)
        sums[row] += 4 * random.uniform() * level[row] * (row % 4 == 0 ? 5 : 1);
      if (name == "y" && row % 4 == 0) sums[row] = kMissing;
    }
    table.add_numbers(name, sums);
  }
  return table;
}

TEST(SeveralHorizons, NeverFallAndLearnFromYoungUsers) {
  const Table past = three_horizons(6000, 1), fresh = three_horizons(2000, 2);
  const Model model =
      train(past, {.target = "y", .model = "multi-horizon", .settings = {"folds=2", "rate=0.005"}});
  const Predictions scores = model.predict(fresh);
  ASSERT_THAT(scores.earlier_ltv,
              testing::ElementsAre(testing::Key("y_by_7d"), testing::Key("y_by_30d")));
  const std::vector<double>&week = scores.earlier_ltv[0].second,
        &month = scores.earlier_ltv[1].second;
  ErrorSums young, old;
  for (std::size_t row = 0; row < fresh.rows(); ++row) {
    ASSERT_TRUE(0 <= week[row] && week[row] <= month[row] && month[row] <= scores.ltv[row]);
    const double level = fresh["level"].numbers()[row];
    row % 4 == 0 ? young.add(5 * level, week[row]) : old.add(3 * level, scores.ltv[row]);
  }
  EXPECT_LT(*young.error_rate(), 0.12);
  EXPECT_LT(*old.error_rate(), 0.12);
  EXPECT_EQ(model.evaluate(fresh).errors.rows, 1500);

  const Table refunded = replacing(past, "y", [&](double y, std::size_t row) {
    return 0 * y + 0.6 * past["y_by_30d"].numbers()[row];
  });
  const Model lowered =
      train(refunded.take(labelled_rows(refunded["y"])),
            {.target = "y", .model = "multi-horizon", .settings = {"folds=2", "epochs=3"}});
  EXPECT_NEAR(lowered.held_out.predicted_total / lowered.held_out.actual_total, 1, 1e-3);

  const Model other = train(past, {.target = "y", .model = "ridge"});
  EXPECT_EQ(other.labels.rows, 4500);
  EXPECT_THAT(other.source().number_columns(), testing::ElementsAre("level"));
}

TEST(Formulas, MatchPlainArithmeticAndAreMissingWhereItFails) {
  Table table;
  table.add_numbers("Total Spend", {6, -2, kMissing, 5}).add_numbers("days", {3, 4, 1, 0});
  ThreadPool pool(1);
  const Schema schema = Schema::fit(table, all_rows(4), {}, pool);
  const auto values = [&](const std::string& text) {
    return program::read_formula(text, schema).values(schema, schema.read(table), pool);
  };
  using testing::DoubleNear, testing::ElementsAre, testing::IsNan;
  EXPECT_THAT(values("total_spend / days"), ElementsAre(2, -0.5, IsNan(), IsNan()));
  EXPECT_THAT(values("log('Total Spend') + (days > 1)"),
              ElementsAre(DoubleNear(std::log(6) + 1, 1e-5), IsNan(), IsNan(),
                          DoubleNear(std::log(5), 1e-5)));
  EXPECT_ERROR(values("mlp(days, 4)"), "'mlp' is none of the functions");
  EXPECT_ERROR(values("y * 2"), "'y' is not among the numeric features");
  EXPECT_ERROR(values("1 + 2"), "reads no column");
  EXPECT_ERROR(values("'days"), "quote is not closed");
}

TEST(Formulas, LetALinearModelLearnAProductAndAreSaved) {
  const Table table = mixed_table(500, 1);
  const Table products = replacing(table, "y", [&](double, std::size_t row) {
    return 50 + table["a"].numbers()[row] * table["b"].numbers()[row];
  });
  const ScratchFolder folder;
  train(products, {.target = "y", .model = "ridge", .settings = {R"(formulas={"both": "a * b"})"}})
      .save(folder / "model");
  EXPECT_LT(*Model::load(folder / "model").evaluate(products).errors.mae(), 0.1);
}

TEST(Parts, AMemoChangesNothingButTheWork) {
  const Table table = signed_table(600, 1);
  Memo memo(1 << 24);
  TrainOptions options = quickly("boost-embeddings");
  const std::vector<double> alone = train(table, options).predict(table).ltv;
  options.memo = &memo;
  const Model first = train(table, options), second = train(table, options);
  EXPECT_EQ(second.predict(table).ltv, alone);
  EXPECT_EQ(second.parts[0].model, first.parts[0].model);
}

}  // namespace
}  // namespace baleen::test
