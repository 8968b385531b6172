#include "baleen/models/train.hpp"
#include "baleen/nn.hpp"
#include "baleen/nn/trainer.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/presets.hpp"
#include "support/ranks.hpp"
#include "support/samples.hpp"
#include "support/tables.hpp"

namespace baleen::test {
namespace {

/// Also checks that every rank gets the same model.
Model trained_on_ranks(int ranks, const Table& table, const TrainOptions& options) {
  const ScratchFolder folder;
  ThreadCluster::run_on(ranks, [&](const Cluster& cluster) {
    TrainOptions own = options;
    own.cluster = &cluster;
    own.threads = 1 + cluster.rank() % 2;
    train(uneven_shard(table, cluster), own).save(folder / message(cluster.rank()));
  });
  for (int rank = 1; rank < ranks; ++rank)
    EXPECT_TRUE(read_bytes(folder / message(rank)) == read_bytes(folder / "0"));
  return Model::load(folder / "0");
}

class OnRanks : public testing::TestWithParam<std::string> {};

TEST_P(OnRanks, AgreeOnTheFeaturesAndMatchOneProcess) {
  PresetTrial trial(GetParam(), {"folds=2", "epochs=10", "trees=30", "level=0.95"});
  const Table past = trial.users(4000, 1), fresh = trial.users(4000, 2);
  const Model alone = train(past, trial.options);
  const Model shared = trained_on_ranks(3, past, trial.options);
  EXPECT_EQ(Json(shared.source()), Json(alone.source()));
  EXPECT_EQ(shared.labels.whale_threshold, alone.labels.whale_threshold);
  EXPECT_NEAR(shared.labels.deviation / alone.labels.deviation, 1, 1e-9);
  EXPECT_EQ(shared.held_out.rows, alone.held_out.rows);
  EXPECT_NEAR(shared.held_out.actual_total, alone.held_out.actual_total, 1e-6);
  EXPECT_GT(*shared.evaluate(fresh).gini, *alone.evaluate(fresh).gini - 0.04);
}

// One of each way in which ranks have to agree.
INSTANTIATE_TEST_SUITE_P(Families, OnRanks,
                         testing::Values("expltv", "expltv-bst", "kinematic", "mdme",
                                         "multi-horizon", "boost", "boost-ziln", "boost-awmse",
                                         "boost-quantile", "boost-cautious", "boost-encoded",
                                         "boost-embeddings", "hurdle", "logistic", "forest-smote"));

TEST(Ranks, ShareTheNeighboursOfGraphAttention) {
  const Table table = mixed_table(3000, 1), fresh = mixed_table(3000, 2);
  const TrainOptions options{.target = "y",
                             .model = "ziln",
                             .settings = {"embedding=graph_attention(8)", "folds=2", "epochs=10"}};
  const Model shared = trained_on_ranks(3, table, options);
  EXPECT_EQ(std::get<Networks>(shared.fitted).fields.neighbours.size(), 3000);
  EXPECT_NEAR(*shared.evaluate(fresh).gini, *train(table, options).evaluate(fresh).gini, 0.02);
}

TEST(Ranks, APartThatNeedsAllTheRowsGivesEachItsOwnScores) {
  const Table table = mixed_table(2000, 1);
  const TrainOptions options{
      .target = "y",
      .program = Json::parse(R"({"base": "ridge", "features": {"keep_columns": false},
      "parts": {"trees": {"base": "forest-regression", "forest": {"trees": 20}}}})")};
  EXPECT_NEAR(trained_on_ranks(2, table, options).held_out.gini,
              train(table, options).held_out.gini, 0.01);
}

TEST(Ranks, GrowTheTreesThatOneProcessDoes) {
  const Table table = mixed_table(3000, 1);
  for (const char* setting :
       {"shape=oblivious", "shape=leaf-wise", "feature_share=0.5", "loss=ziln"}) {
    const TrainOptions options{
        .target = "y", .model = "boost", .settings = {"folds=1", "trees=20", setting}};
    EXPECT_TRUE(close(trained_on_ranks(2, table, options).predict(table).ltv,
                      train(table, options).predict(table).ltv, 1e-5))
        << setting;
  }
}

TEST(Ranks, TakeTheStepsThatOneProcessDoesOnTheSameBatches) {
  const Dataset data = sample_data(600);
  const auto weights_after_steps = [&](const Cluster& cluster) {
    const WeightSeed seed(1, cluster.rank());
    const Batch batch(data);
    const Tensor both = concat({Embedding(5000, 8)(batch["ids"]), Embedding(100, 4)(batch["ids"])});
    ThreadPool pool(1);
    Trainer trainer(squared_error(Mlp({both.shape()[1], 8, 1})(both), batch["y"]), 60,
                    {.rate = 0.01, .clip_norm = 1}, pool, 0, cluster);
    for (Row step = 0; step < 10; ++step) {
      Rows rows;
      for (Row i = 0; i < 60; ++i) {
        if (cluster.is_alone() || cluster.rank() == (i < 6 * step ? 1 : 2))
          rows.push_back(60 * step + i);
      }
      trainer.step(data, rows);
    }
    return weights_of(trainer.parameters());
  };
  const Weights expected = weights_after_steps(kAlone);
  ThreadCluster::run_on(3, [&](const Cluster& cluster) {
    const Weights weights = weights_after_steps(cluster);
    for (std::size_t i = 0; i < weights.size(); ++i)
      EXPECT_THAT(weights[i], testing::Pointwise(testing::FloatNear(1e-4), expected[i]));
  });
}

TEST(Ranks, AUserOnTwoOfThemDoesNotLeakIntoTheHeldOutRows) {
  Random random(1);
  Table once = mixed_table(1500, 1);
  once.add_categories("user", generated(1500, [](int i) { return message(i); }))
      .add_categories("camp", generated(1500, [&](int) { return message(random.below(300)); }));
  const Table repeated =
      once.take(generated(7500, [](int i) { return static_cast<Row>(i % 1500); }));
  const TrainOptions options{
      .target = "y", .id = "user", .model = "boost", .settings = {"folds=2", "trees=60"}};
  const Model shared = trained_on_ranks(2, repeated, options);
  EXPECT_NEAR(shared.held_out.gini, train(repeated, options).held_out.gini, 0.04);
  EXPECT_LT(shared.trees()->sum().importance()[shared.schema.find("camp")], 0.2);
}

TEST(Ranks, SplitByTimeWithWeightsAsOneProcessDoes) {
  Table table = mixed_table(2000, 1);
  table.add_numbers("day", generated(2000, [](int i) { return i / 10; }))
      .add_numbers("w", generated(2000, [](int i) { return i % 3; }));
  const TrainOptions options{.target = "y",
                             .weight = "w",
                             .model = "poisson",
                             .settings = {"line=true"},
                             .time = "day",
                             .gap = 5};
  EXPECT_TRUE(close(trained_on_ranks(3, table, options).predict(table).ltv,
                    train(table, options).predict(table).ltv, 1e-4));
}

TEST(Ranks, MakeTheFeaturesOfALogThatOneProcessDoes) {
  const Simulation game = simulate({.users = 600, .seed = 1});
  Recipe recipe = game.recipe;
  recipe.event_types.reset();
  const UserTable expected = build_features(game.log, recipe);
  ThreadCluster::run_on(3, [&](const Cluster& cluster) {
    const UserTable own = build_features(uneven_shard(game.log, cluster), recipe,
                                         {.threads = 1, .cluster = &cluster});
    EXPECT_EQ(Json(own.recipe), Json(expected.recipe));
    EXPECT_EQ(own.end, expected.end);
    EXPECT_EQ(own.ledger.read().rows, game.log.rows());
    const Table all = whole_table(own.table, cluster);
    const Table sorted = all.take(events::text_order(all["user"].levels()));
    EXPECT_EQ(checksum(sorted, 0), checksum(expected.table, 0));
  });
}

TEST(Ranks, RefuseDifferentColumnsAndStopTogether) {
  const Table table = mixed_table(500, 1);
  const auto with_other_columns = [&](const Cluster& cluster) {
    train(cluster.rank() == 0 ? table : Table({table["a"], table["y"]}),
          {.target = "y", .cluster = &cluster});
  };
  EXPECT_ERROR(ThreadCluster::run_on(2, with_other_columns), "rank 1 has [a, y]");
  for (const char* model : {"ziln", "boost"}) {
    ThreadCluster::run_on(2, [&](const Cluster& cluster) {
      const auto goes_on = [&](const TrainProgress& /*any*/) { return cluster.rank() == 0; };
      EXPECT_ERROR(train(table, {.target = "y",
                                 .model = model,
                                 .threads = 1,
                                 .progress = goes_on,
                                 .cluster = &cluster}),
                   "cancelled");
    });
  }
}

class Checkpoints : public testing::Test {
 protected:
  /// Dies at report number `fatal`, if that comes, and else returns the bytes of the model.
  std::string run(int fatal, const Cluster& cluster = kAlone) {
    TrainOptions own = options;
    own.cluster = &cluster;
    int count = 0;
    own.progress = [&](const TrainProgress& /*any*/) {
      return require(++count != fatal, "killed"), true;
    };
    const std::filesystem::path path = folder / message("model", cluster.rank());
    train(cluster.is_alone() ? users : uneven_shard(users, cluster), own).save(path);
    if (cluster.rank() == 0) reports = count;
    return read_bytes(path);
  }

  ScratchFolder folder;
  Table users = mixed_table(1500, 1, 30);
  TrainOptions options{.target = "y", .threads = 1, .checkpoint_seconds = 0};
  int reports = 0;
};

TEST_F(Checkpoints, AResumedTrainingGivesTheBytesOfAnUnbrokenOne) {
  const Json network{{"base", "ziln"}, {"training", {{"folds", 2}, {"epochs", 6}}}};
  const Json boost{{"base", "boost-ziln"},
                   {"training", {{"folds", 2}}},
                   {"boost", {{"trees", 8}, {"row_share", 0.8}}}};
  for (const Json& program : {network, boost,
                              Json{{"base", "ridge"},
                                   {"training", {{"folds", 2}}},
                                   {"parts", {{"a", network}, {"b", boost}}}}}) {
    options.program = program;
    options.checkpoint.clear();
    const std::string unbroken = run(0);
    const int all = reports;
    for (const int fatal : {all / 4, all * 3 / 4}) {
      std::filesystem::remove(options.checkpoint = folder / "checkpoint");
      EXPECT_ERROR(run(fatal), "killed");
      EXPECT_TRUE(run(0) == unbroken) << program << fatal;
    }
    EXPECT_LT(reports, all * 3 / 4);
  }
}

TEST_F(Checkpoints, RanksResumeTogether) {
  options.model = "expltv", options.settings = {"folds=2", "epochs=4"};
  std::array<std::string, 2> unbroken;
  ThreadCluster::run_on(
      2, [&](const Cluster& cluster) { unbroken[cluster.rank()] = run(0, cluster); });
  options.checkpoint = folder / "checkpoint";
  EXPECT_ERROR(
      ThreadCluster::run_on(2, [&](const Cluster& cluster) { run(cluster.rank() * 7, cluster); }),
      "killed");
  EXPECT_ERROR(run(0), "other rows, options or ranks");
  ThreadCluster::run_on(
      2, [&](const Cluster& cluster) { EXPECT_TRUE(run(0, cluster) == unbroken[0]); });
  EXPECT_LE(reports, 3);
}

TEST_F(Checkpoints, AnotherFileIsRefusedAndLeftAlone) {
  options.settings = {"folds=2", "epochs=2"};
  options.checkpoint = folder / "checkpoint";
  run(0);
  const std::string sound = read_bytes(options.checkpoint);
  options.seed = 1;
  EXPECT_ERROR(run(0), "other rows, options or ranks");
  write_bytes(options.checkpoint, sound.substr(0, sound.size() - 1));
  EXPECT_ERROR(run(0), "it is damaged");
  write_bytes(options.checkpoint, "user,ltv");
  EXPECT_ERROR(run(0), "not a checkpoint");
  EXPECT_EQ(read_bytes(options.checkpoint), "user,ltv");
}

}  // namespace
}  // namespace baleen::test
