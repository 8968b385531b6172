#include "support/presets.hpp"

#include "baleen/models/train.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/samples.hpp"
#include "support/serving.hpp"
#include "support/tables.hpp"

namespace baleen::test {
namespace {

/// Every output, also for unseen levels and missing numbers.
void expect_a_scorer_to_agree(const Model& model, Table users) {
  users = users.take(all_rows(290));
  Binding binding = Binding::of(model);
  for (const std::string& name : binding.texts) {
    Column column = Column::of_categories(name);
    for (Row row = 0; row < users.rows(); ++row)
      column.append(row % 7 == 0 ? "unseen" : users[name].text(row));
    users.replace(column);
  }
  users = replacing(users, "spend",
                    [](double value, std::size_t row) { return row % 11 == 0 ? kMissing : value; });

  const Predictions scores = model.predict(users, {.embeddings = model.embedding() != nullptr});
  NamedValues expected(scores.earlier_ltv.begin(), scores.earlier_ltv.end());
  for (const auto& [name, part] : Predictions::named_parts()) expected[name] = scores.*part;
  expected["flags"].assign(scores.flags.begin(), scores.flags.end());
  for (const Ziln& each : scores.distribution) expected["ltv_q95"].push_back(each.quantile(0.95));
  for (std::size_t i = 1; i < scores.embedding.size(); i += scores.embedding_width)
    expected["embedding_2"].push_back(scores.embedding[i]);
  std::erase_if(expected, [](const auto& each) { return each.second.empty(); });
  binding.outputs.clear();
  for (const auto& each : expected) binding.outputs.push_back(each.first);
  std::vector<double> by_row;
  for (Row row = 0; row < users.rows(); ++row) {
    for (const auto& each : expected) by_row.push_back(each.second[row]);
  }

  LiveModel live(model);
  Scorer scorer(live, binding);
  const BoundRows rows(users, binding);
  const double tolerance = model.program.contains("svm") ? 1e-5 : 0;
  EXPECT_THAT(rows.one_by_one(scorer), testing::Pointwise(testing::DoubleNear(tolerance), by_row));
  EXPECT_THAT(rows.together(scorer), testing::Pointwise(testing::DoubleNear(tolerance), by_row));
}

class Preset : public testing::TestWithParam<std::string> {};

TEST_P(Preset, LearnsSavesLoadsAndPredicts) {
  const Json program = program::find(GetParam());
  const bool is_network = is_plain_network(program);
  PresetTrial trial(GetParam(), is_network
                                    ? std::vector<std::string>{"folds=2", "epochs=25", "rate=0.003"}
                                    : std::vector<std::string>{"folds=2", "epochs=10"});
  TrainOptions& options = trial.options;
  const Table past = trial.users(4000, 1);
  const Table fresh = trial.users(4000, 2);
  // Most users pay nothing, so every lower quantile is 0.
  if (GetParam() == "boost-quantile") options.settings.emplace_back("level=0.95");
  const Model model = train(past, options);
  const Evaluation result = model.evaluate(fresh);
  const bool is_zero_inflated =
      program.contains("/network/pay_probability"_json_pointer) && is_network;
  EXPECT_GT(*result.gini,
            is_zero_inflated ? *gini(fresh["ltv"].numbers(), fresh["spend"].numbers()) : 0.6);
  // The features of a log tell less of who will pay than the ready table's shop visits do.
  EXPECT_GT(*result.auc, !is_zero_inflated ? 0.6 : trial.needs_log() ? 0.85 : 0.9);
  EXPECT_GT(*result.recalls.back().second, is_zero_inflated ? 0.85 : 0.6);

  const ScratchFolder folder;
  model.save(folder / "model");
  const Predictions before = model.predict(fresh, {.embeddings = is_network});
  const Predictions after =
      Model::load(folder / "model").predict(fresh, {.embeddings = is_network});
  for (const auto part :
       {&Predictions::ltv, &Predictions::pay_probability, &Predictions::whale_score,
        &Predictions::will_pay, &Predictions::negative_probability})
    EXPECT_TRUE(after.*part == before.*part);
  EXPECT_EQ(after.embedding, before.embedding);
  EXPECT_EQ(after.earlier_ltv, before.earlier_ltv);
  EXPECT_EQ(after.embedding.size(), fresh.rows() * after.embedding_width);
  EXPECT_EQ(after.distribution.size(),
            program.contains("/network/sigma"_json_pointer) || GetParam() == "boost-ziln"
                ? fresh.rows()
                : 0);
  EXPECT_EQ(model.predict(fresh.take(Rows{17})).ltv[0], before.ltv[17]);
  expect_a_scorer_to_agree(model, fresh);
  if (is_network) return;

  for (const int threads : {1, 5}) {  // T19
    options.threads = threads;
    train(past, options).save(folder / "again");
    EXPECT_TRUE(read_bytes(folder / "again") == read_bytes(folder / "model"));
  }
}

INSTANTIATE_TEST_SUITE_P(All, Preset, testing::ValuesIn(all_presets()));

TEST(Oversampling, LeavesTrueChancesAndNoSkillOnNoise) {  // T9
  const auto noise = [](std::uint64_t seed) {
    Random random(seed);
    Table table;
    for (const char* name : {"a", "b", "c"}) table.add_numbers(name, normals(10000, random));
    return table.add_numbers("y", generated(10000, [](int i) { return i % 100 == 0; }));
  };
  for (const auto& [name, size] :
       {std::pair{"forest-smote", "trees=20"}, {"tree-smote", "depth=12"}, {"logistic", "l2=1"}}) {
    const Model model =
        train(noise(1), {.target = "y", .model = name, .settings = {"ratio=1", "folds=3", size}});
    EXPECT_NEAR(total(model.predict(noise(2)).pay_probability) / 10000, 0.01, 0.002) << name;
    EXPECT_NEAR(*model.evaluate(noise(2)).auc, 0.5, 0.1) << name;
    EXPECT_NEAR(model.held_out.gini, 0, 0.2) << name;
  }
}

class Learners : public testing::Test {
 protected:
  Model trained(const std::string& name, const std::vector<std::string>& settings = {}) {
    options.model = name;
    options.settings = settings;
    return train(past, options);
  }

  Table past = mixed_table(3000, 1);
  Table fresh = mixed_table(3000, 2);
  TrainOptions options{.target = "y", .ignore = {"mean"}};
};

TEST_F(Learners, OversamplingRaisesRecallAndKeepsTheTotal) {
  past = replacing(past, "y", [](double y, std::size_t row) { return row % 5 == 0 ? y : 0; });
  fresh = replacing(fresh, "y", [](double y, std::size_t row) { return row % 5 == 0 ? y : 0; });
  const Evaluation plain = trained("forest", {"trees=30"}).evaluate(fresh);
  for (const Model& model : {trained("forest-smote", {"trees=30"}),
                             trained("boost", {"loss=logistic", "ratio=1", "trees=40"})}) {
    const Evaluation grown = model.evaluate(fresh);
    EXPECT_GT(*grown.confusion.recall(), 1.5 * *plain.confusion.recall());
    EXPECT_LT(*grown.errors.total_bias(), 0.25);
  }
  EXPECT_ERROR(trained("boost", {"ratio=1"}), "only for models of who pays");
  EXPECT_ERROR(trained("forest-smote", {"folds=1"}), "at least 2 folds");
}

TEST_F(Learners, ACountModelGivesTheRateTheModeAndTheClass) {
  past = Table()
             .add_numbers("x", generated(400, [](int i) { return i % 2; }))
             .add_numbers("days", generated(400, [](int i) { return 10 * (1 + i % 3); }));
  past.add_numbers("y", generated(400, [](int i) { return (1 + i % 3) * (i % 2 == 0 ? 1 : 5); }));
  options = {.target = "y", .exposure = "days"};
  const Model model = trained("poisson-tree", {"shrink=0"});
  const Predictions scores =
      model.predict(Table().add_numbers("x", {0, 1}).add_numbers("days", {7, 7}));
  EXPECT_TRUE(close(scores.rate, std::vector{0.1, 0.5}, 1e-6));
  EXPECT_TRUE(close(scores.ltv, std::vector{0.7, 3.5}, 1e-6));
  EXPECT_TRUE(
      close(scores.pay_probability, std::vector{1 - std::exp(-0.7), 1 - std::exp(-3.5)}, 1e-6));
  EXPECT_THAT(scores.mode, testing::ElementsAre(0, 3));
  EXPECT_THAT(scores.will_pay, testing::ElementsAre(0, 1));
  EXPECT_ERROR(model.predict(Table().add_numbers("x", {0})), "no column 'days'");
  EXPECT_ERROR(trained("forest"), "takes no exposure");
}

TEST_F(Learners, RefundsLowerTheTotalOrAreLearnedOrRefused) {
  past = replacing(
      past, "y", [&](double y, std::size_t row) { return past["a"].numbers()[row] < -1 ? -2 : y; });
  const std::vector<double> tweedie = trained("boost").predict(past).ltv;
  EXPECT_GE(std::ranges::min(tweedie), 0);
  EXPECT_NEAR(total(tweedie) / total(past["y"].numbers()), 1, 0.05);
  EXPECT_LT(std::ranges::min(trained("boost-awmse").predict(past).ltv), -1.5);
  EXPECT_ERROR(trained("poisson-tree"), "is negative in row");
  EXPECT_ERROR(trained("poisson"), "is negative in row");
}

TEST_F(Learners, AQuantileIsNeverScaledToTheTotal) {
  EXPECT_EQ(trained("boost", {"loss=quantile", "level=0.9", "trees=20"}).calibration,
            Calibration());
}

TEST_F(Learners, ARepeatedIdIsNotItsOwnHeldOutRow) {
  Rows twice = all_rows(3000);
  twice.append_range(all_rows(3000));
  const double once = trained("forest", {"trees=30"}).held_out.gini;
  past = past.add_categories("user", generated(3000, [](int i) { return message(i); })).take(twice);
  options.id = "user";
  EXPECT_NEAR(trained("forest", {"trees=30"}).held_out.gini, once, 0.03);
}

TEST_F(Learners, ATimeSplitLearnsOnlyFromEarlyRows) {
  past.add_numbers("day", all_rows(3000));
  options.time = "day";
  EXPECT_EQ(trained("boost").trees()->sum().trees[0].nodes[0].rows, 2400);
  EXPECT_EQ(trained("forest", {"trees=5"}).held_out.rows, 600);
}

TEST_F(Learners, SettingsAreCheckedAndAUsersLossIsSaved) {
  EXPECT_ERROR(trained("boost", {"loss=hinge"}), "\"hinge\" is none of: squared, logistic");
  EXPECT_ERROR(trained("boost", {"increasing=a,nothing"}), "'nothing' is not");
  EXPECT_ERROR(program::completed({{"base", "forest"}, {"svm", Json::object()}}),
               "no section 'svm'");
  options.loss = {
      .slope = [](double score,
                  double y) { return math::Slope<double>{std::exp(score) - y, std::exp(score)}; },
      .loss = [](double score, double y) { return std::exp(score) - y * score; },
      .link = Link::kExp};
  const ScratchFolder folder;
  trained("boost").save(folder / "model");
  EXPECT_GT(*spearman(fresh["mean"].numbers(), Model::load(folder / "model").predict(fresh).ltv),
            0.95);
  EXPECT_ERROR(trained("forest"), "needs a program that boosts");
}

TEST_F(Learners, AChangedTreeInAFileIsRefusedOrScoresSafely) {
  const ScratchFolder folder;
  fresh = mixed_table(300, 2);
  for (const Model& model : {trained("poisson-tree"), trained("boost", {"trees=2", "depth=3"})}) {
    model.save(folder / "model");
    const Archive sound =
        Archive::load(folder / "model", [](const Archive& loaded) { return loaded; });
    const Ids layout = sound.get<std::int32_t>("tree_layout");
    int refused = 0;
    for (std::size_t i = 0; i < 3 * layout.size(); ++i) {
      Ids changed = layout;
      changed[i / 3] = std::array{-1, layout[i / 3] + 1, 2'000'000'000}[i % 3];
      Archive archive = sound;
      archive.put<std::int32_t>("tree_layout", changed);
      archive.save(folder / "model");
      try {
        EXPECT_EQ(Model::load(folder / "model").predict(fresh, {.threads = 1}).ltv.size(), 300);
      } catch (const Error&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, layout.size());
  }
}

TEST_F(Learners, CopiesAndRepeatsDoNotLeakThroughALargeCategory) {
  Random random(3);
  for (Table* table : {&past, &fresh}) {
    *table = replacing(*table, "y", [](double y, std::size_t row) { return row % 3 == 0 ? y : 0; });
    table->add_categories("camp", generated(3000, [&](int) { return message(random.below(300)); }));
  }
  const double plain = *trained("forest", {"trees=60"}).evaluate(fresh).auc;
  EXPECT_GT(*trained("forest-smote", {"trees=60", "folds=2"}).evaluate(fresh).auc, plain - 0.03);
  past = past.add_numbers("user", all_rows(3000)).take(generated(9000, [](int i) {
    return static_cast<Row>(i % 3000);
  }));
  options.id = "user";
  const Model boost = trained("boost", {"folds=2"});
  EXPECT_LT(boost.trees()->sum().importance()[boost.schema.find("camp")], 0.15);
}

TEST(Svm, ChancesAddUpToThePayersOnSmallTables) {
  for (const std::uint64_t seed : {1, 7, 8}) {
    const Table table = synthetic_game(800, seed);
    const Model model = train(table, {.target = "ltv", .id = "user", .model = "svm"});
    EXPECT_NEAR(
        total(model.predict(table).pay_probability) / static_cast<double>(model.labels.payers), 1,
        0.25)
        << seed;
  }
}

}  // namespace
}  // namespace baleen::test
