#include "support/serving.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "baleen/data/synthetic_game.hpp"
#include "baleen/data/synthetic_log.hpp"
#include "baleen/models/train.hpp"
#include "support/errors.hpp"
#include "support/tables.hpp"

namespace baleen::test {
namespace {

Model quick_model(const Table& users, const std::string& name, int threads = 1) {
  return train(users, {.target = "ltv",
                       .id = "user",
                       .model = name,
                       .settings = {"folds=2", name == "boost" ? "trees=20" : "epochs=2"},
                       .threads = threads});
}

TEST(Scorer, BindsByNameAndSaysWhatIsWrong) {
  Table users = mixed_table(500, 1);
  users.add_numbers("App Id",
                    generated(500, [&](int i) { return users["y"].numbers()[i] > 0 ? 7 : 8; }));
  const Model model = train(users, {.target = "y",
                                    .ignore = {"mean", "noise", "gappy"},
                                    .categorical = {"App Id"},
                                    .model = "ridge"});
  LiveModel live(model);
  Scorer scorer(live, {.numbers = {"unread", "app_id", "B", "a"}, .texts = {"group"}});
  const std::array<std::string_view, 1> group{users["group"].levels()[0]};
  const auto first = [&](const char* name) { return users[name].numbers()[0]; };
  EXPECT_EQ(scorer(std::array{5.0, first("App Id"), first("b"), first("a")}, group)[0],
            model.predict(users).ltv[0]);

  EXPECT_ERROR(scorer(std::array{1.0}, group), "a row has 4 numbers, 1 texts and 1 outputs");
  EXPECT_ERROR(scorer(std::array{0.0, 1e17, 0.0, 0.0}, group), "too long to name a category");
  EXPECT_ERROR(Scorer(live, {{"a", "App Id"}, {"group"}}),
               "reads 'b', which is not among the inputs");
  EXPECT_ERROR(Scorer(live, {{"a"}, {"b", "group", "App Id"}}), "reads 'b' as a number");
  EXPECT_ERROR(Scorer(live, {{"a", "b", "a"}, {"group", "App Id"}}), "two inputs are named 'a'");
  EXPECT_ERROR(Scorer(live, {{"a", "b"}, {"group", "App Id"}, {"alive"}}),
               "no output 'alive'; it has: flags, ltv");
  EXPECT_ERROR(EventScorer(live), "not on a log");
}

TEST(Scorer, TakesAnExposureAndFormulas) {
  const Table users =
      mixed_table(500, 1).add_numbers("days", generated(500, [](int i) { return 1 + i % 3; }));
  const Json formulas{{"base", "ridge"},
                      {"features", {{"formulas", {{"ratio", "'gappy' / 'b'"}}}}}};
  for (const Model& model : {train(users, {.target = "y", .exposure = "days", .model = "poisson"}),
                             train(users, {.target = "y", .program = formulas})}) {
    LiveModel live(model);
    const BoundRows rows(users, Binding::of(model));
    Scorer scorer(live, rows.binding);
    EXPECT_EQ(rows.one_by_one(scorer), model.predict(users).ltv);
    EXPECT_EQ(rows.together(scorer), model.predict(users).ltv);
  }
}

TEST(LiveModel, ThreadsScoreAndExplainWhileModelsAreSwapped) {  // T17
  const Table users = synthetic_game(1000, 1), some = users.take(all_rows(40));
  const std::array models{quick_model(users, "boost"), quick_model(users, "expltv")};
  const std::array serial{models[0].predict(some).ltv, models[1].predict(some).ltv};
  const Outputs explained = models[0].contributions(some);
  const BoundRows rows(some, Binding::of(models[0]));
  LiveModel live(models[0]);
  std::atomic<int> started = 0;
  std::atomic<bool> has_settled = false;
  std::vector<std::thread> threads(8);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      Scorer scorer(live, rows.binding);
      for (++started; !has_settled; std::this_thread::yield()) {
        EXPECT_THAT(rows.together(scorer), testing::AnyOfArray(serial));
        EXPECT_THAT(rows.one(scorer, 5)[0], testing::AnyOf(serial[0][5], serial[1][5]));
      }
      EXPECT_EQ(rows.one_by_one(scorer), serial[1]);
      EXPECT_EQ(models[0].contributions(some, 0, 1), explained);
    });
  }
  while (started < 8) std::this_thread::yield();
  for (int swaps = 1; swaps <= 9; ++swaps) live.swap_in(models[swaps % 2]);
  has_settled = true;
  for (std::thread& thread : threads) thread.join();
}

TEST(LiveModel, AModelThatDoesNotSuitEveryScorerIsNotSwappedIn) {
  const Table users = synthetic_game(1000, 1);
  const Model network = quick_model(users, "expltv");
  LiveModel live(network);
  BoundRows rows(users, Binding::of(network));
  Scorer plain(live, rows.binding);
  {
    const Scorer of_whales(live, {rows.binding.numbers, rows.binding.texts, {"whale_score"}});
    EXPECT_ERROR(live.swap_in(quick_model(users, "boost")), "no output 'whale_score'");
    EXPECT_EQ(rows.together(plain), network.predict(users).ltv);
  }
  live.swap_in(quick_model(users, "boost"));
  EXPECT_EQ(rows.together(plain), predict(*live.model(), users, {}).ltv);
  EXPECT_NE(live.model()->trees(), nullptr);
}

TEST(Scorer, WorksAfterAForkAndStartsNoThread) {  // T18
  const Table users = synthetic_game(2000, 1);
  const auto threads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  for (const char* name : {"boost", "expltv"}) {
    const Model model = quick_model(users, name, 4);
    const std::vector<double> expected = model.predict(users).ltv;
    const BoundRows rows(users, Binding::of(model));
    LiveModel live(model);
    Scorer inherited(live, rows.binding);
    const pid_t child = fork();
    if (child == 0) {
      alarm(120);
      const auto before = threads();
      Scorer own(live, rows.binding);
      _exit(rows.together(inherited) == expected && rows.one_by_one(own) == expected &&
                    threads() == before
                ? 0
                : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0) << name;
  }
}

Table rows_of_user(const Table& log, const std::string& id) {
  Rows rows = all_rows(log.rows());
  std::erase_if(rows, [&](Row row) { return log["user"].text(row) != id; });
  return log.take(rows);
}

TEST(EventScorer, GivesEachUserTheScoreThatTheWholeLogDoes) {
  const Simulation game = simulate({.users = 1500, .seed = 1});
  Recipe by_cutoff = game.recipe;
  by_cutoff.observe = 0;
  by_cutoff.cutoff = build_features(game.log, game.recipe).end - 61 * kDay;
  for (const Recipe& recipe : {game.recipe, by_cutoff}) {
    const Model model =
        train(build_features(game.log, recipe), {.settings = {"folds=2", "epochs=2"}});
    const UserTable users = model.users_to_score(game.log);
    const Predictions expected = model.predict(users);
    LiveModel live(model);
    EventScorer scorer(live, {"ltv", "flags"});
    for (Row row = 0; row < users.table.rows(); row += 50) {
      EXPECT_THAT(scorer(rows_of_user(game.log, users.table["user"].text(row)), users.end),
                  testing::ElementsAre(expected.ltv[row], expected.flags[row]));
    }
    EXPECT_ERROR(scorer(game.log, users.end), "more than one user");
    EXPECT_ERROR(scorer({}, users.end), "needs a row of the installs");
  }
}

TEST(EventScorer, ScoresAUserWithoutEventsAndFlagsAYoungOne) {
  Table log, installs;
  log.add_numbers("user", generated(300, [](int i) { return i % 100; }))
      .add_numbers("time", generated(300, [](int i) { return 20000.5 + i % 29; }))
      .add_numbers("amount", generated(300, [](int i) { return 1 + i % 5; }));
  installs.add_numbers("user", all_rows(200)).add_numbers("installed", std::vector(200, 20000.25));
  const Recipe recipe{.user = "user",
                      .time = "time",
                      .amount = "amount",
                      .install = "installed",
                      .observe = 7 * kDay,
                      .horizon = 14 * kDay};
  const UserTable users =
      build_features(log, recipe, {.installs = &installs, .start = 20000 * kDay});
  const Model model = train(users, {.model = "ridge"});
  LiveModel live(model);
  EventScorer scorer(live, {"ltv", "flags"});
  const Table install = Table().add_numbers("installed", {20000.25});
  const double expected = model.predict(users).ltv[users.table["user"].find("150")];
  EXPECT_THAT(scorer({}, users.end, &install), testing::ElementsAre(expected, 0));
  EXPECT_THAT(scorer({}, 20002 * kDay, &install), testing::ElementsAre(expected, kYoungUser));
}

}  // namespace
}  // namespace baleen::test
