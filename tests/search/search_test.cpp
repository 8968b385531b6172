#include "baleen/search/search.hpp"

#include "baleen/search/agents/language_model.hpp"
#include "baleen/search/report.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/presets.hpp"
#include "support/ranks.hpp"
#include "support/tables.hpp"

namespace baleen::search {
namespace {

using namespace test;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TrainOptions training(int threads = 2) {
  return {.target = "y", .ignore = {"mean"}, .settings = {"trees=30"}, .threads = threads};
}

Options small(int trials) {
  return {.trials = trials,
          .roots = {"boost", "ridge"},
          .round_width = 3,
          .islands = {.count = 2, .size = 4}};
}

/// All but the times.
Json record_of(Trials trials) {
  for (Trial& trial : trials) trial.outcome.seconds = trial.outcome.training_seconds = 0;
  return trials;
}

std::vector<Status> statuses(const Result& result) {
  std::vector<Status> all;
  for (const Trial& trial : result.trials) all.push_back(trial.outcome.status);
  return all;
}

class Searches : public testing::Test {
 protected:
  /// A file for each program, to start from.
  std::vector<std::string> files(const std::vector<std::string>& programs) const {
    std::vector<std::string> paths;
    for (const std::string& program : programs)
      write_bytes(paths.emplace_back(folder / message(paths.size(), ".json")), program);
    return paths;
  }

  /// A language model that gives each role's replies in turn, the last one again and again.
  std::shared_ptr<Agents> scripted(std::map<std::string, std::vector<std::string>> script,
                                   const LanguageModelOptions& limits = {}) {
    const auto chat = [this, script = std::move(script)](const Prompt& prompt) mutable -> Reply {
      prompts.push_back(prompt);
      for (auto& [role, replies] : script) {
        if (!prompt.system.contains("You are the " + role)) continue;
        const std::string text = replies[0];
        if (replies.size() > 1) replies.erase(replies.begin());
        return {text, 10000, text.ends_with("...")};
      }
      return {"I cannot say.", 10000};
    };
    return std::make_shared<LanguageModelAgents>(chat, limits);
  }

  ScratchFolder folder;
  Table table = mixed_table(1500, 1);
  std::vector<Prompt> prompts;
};

TEST_F(Searches, RunBothStagesAndBeatTheBaselineOnAnyNumberOfThreads) {
  const Result result = find_model(table, training(), small(22));
  const auto count = [&](Stage stage) {
    return std::ranges::count(result.trials, stage, &Trial::stage);
  };
  EXPECT_THAT((std::array{count(Stage::kRoot), count(Stage::kTree), count(Stage::kIslands)}),
              ElementsAre(2, 10, 10));
  EXPECT_TRUE(result.verdict.beats_baseline());
  EXPECT_EQ(result.verdict.rows, 300);
  EXPECT_EQ(result.model.labels.rows, 1500);
  EXPECT_EQ(record_of(find_model(table, training(1), small(22)).trials), record_of(result.trials));

  const Table fresh = mixed_table(500, 2);
  TrainOptions again = training();
  again.program = result.program(), again.settings = {};
  result.model.save(folder / "model");
  EXPECT_EQ(Model::load(folder / "model").predict(fresh).ltv,
            train(table, again).predict(fresh).ltv);
}

TEST_F(Searches, RunOneStageAloneAndAnEnsemble) {
  for (const auto& [method, stage] : {std::pair{Method::kTree, Stage::kTree},
                                      {Method::kIslands, Stage::kIslands},
                                      {Method::kRandom, Stage::kRandom}}) {
    Options options = small(8);
    options.method = method, options.ensemble = 3;
    const Trials trials = find_model(table, training(), options).trials;
    EXPECT_EQ(std::ranges::count(trials, stage, &Trial::stage), std::ssize(trials) - 3);
    EXPECT_EQ(trials.back().stage, Stage::kEnsemble);
    EXPECT_EQ(trials.back().program.at("parts").size(), 3);
  }
}

TEST_F(Searches, NeverSeeTheTestRowsWhichAreTheLatest) {
  table.add_numbers("day", generated(1500, [](int i) { return i / 3; }));
  TrainOptions options = training();
  options.time = "day";
  const Result result = find_model(table, options, small(8));
  const Table changed =
      replacing(table, "y", [](double y, std::size_t row) { return row < 1200 ? y : 9 / (1 + y); });
  const Result other = find_model(changed, options, small(8));
  EXPECT_EQ(record_of(other.trials), record_of(result.trials));
  EXPECT_THAT(other.verdict.text(), Not(HasSubstr("is better")));
  EXPECT_EQ(result.model.source().find("day"), -1);
}

TEST_F(Searches, AFailureIsAStatusAndAWeakModelStillWins) {  // T24
  const std::string weak =
      R"j("network": {"ltv": "label_mean * (1 - 0.01 * column(numbers, 0))"})j";
  const Result result = find_model(
      table, {.target = "y", .ignore = {"mean"}},
      {.trials = 7,
       .roots = files({R"j({"base": "ziln", "network": {"loss": "log(-1 - square(ltv))"}})j",
                       R"j({"base": "ziln", "network": {"ltv": "y"}})j",
                       R"j({"base": "ziln", "network": {"hidden": [4096, 4096, 4096]}})j",
                       R"j({"base": "boost", "boost": {"trees": 99999, "depth": 10}})j",
                       R"j({"base": "svm"})j",
                       R"j({"base": "ridge", "features": {"formulas": {"leak": "mean"}}})j",
                       '{' + weak + '}'}),
       .agents = scripted({}, {.most_tokens = 1}),
       .limits = {.megabytes = 200}});
  EXPECT_THAT(statuses(result),
              ElementsAre(Status::kFailed, Status::kFailed, Status::kOverLimit, Status::kOverLimit,
                          Status::kOverLimit, Status::kFailed, Status::kScored));
  EXPECT_EQ(result.winner, 6);
  EXPECT_LT(result.trials[6].outcome.measures.gini, -0.1);
  EXPECT_THAT(result.verdict.text(), HasSubstr("worse than the baseline"));
}

TEST_F(Searches, EndAnEndlessCandidateAndGoOn) {  // T25
  const std::string endless =
      R"({"base": "ziln", "training": {"epochs": 1000000000, "patience": 1000000000}})";
  const Result result = find_model(
      table, {.target = "y", .ignore = {"mean"}},
      {.trials = 1,
       .roots = files({endless, R"({"base": "early-spend", "multiplier": {"column": "b"}})"}),
       .limits = {.seconds = 2, .work = HUGE_VAL}});
  EXPECT_THAT(statuses(result), ElementsAre(Status::kTimedOut, Status::kScored));
}

TEST_F(Searches, ResumeFromAnyLineOfTheJournalAsIfNeverStopped) {  // T25
  Options options = small(10);
  options.journal = folder / "journal";
  const Result whole = find_model(table, training(), options);
  const std::string lines = read_bytes(options.journal);
  for (std::size_t end = lines.find('\n'); end != std::string::npos;
       end = lines.find('\n', end + 1)) {
    const std::string kept = lines.substr(0, end + 20);
    write_bytes(options.journal, kept);
    int run = 0;
    options.on_trial = [&](int /*id*/, const Trial& /*trial*/) { ++run; };
    const Result resumed = find_model(table, training(), options);
    EXPECT_EQ(record_of(resumed.trials), record_of(whole.trials));
    EXPECT_EQ(resumed.verdict.text(), whole.verdict.text());
    for (std::size_t at = 0; (at = kept.find("\"trial\":", at + 1)) < end;) ++run;
    EXPECT_EQ(run, whole.trials.size());
  }
  options.trials = 20;
  EXPECT_THAT(find_model(table, training(), options).early_end,
              HasSubstr("has used its test rows"));
  EXPECT_ERROR(find_model(mixed_table(1500, 2), training(), options), "other rows");
}

TEST_F(Searches, FindNothingInNoise) {  // T26
  Random random(5);
  table = replacing(table, "y", [&](double, std::size_t) {
    return random.below(4) == 0 ? std::exp(random.normal()) : 0;
  });
  table.add_numbers("day", generated(1500, [](int i) { return i / 3; }));
  TrainOptions options = training();
  options.time = "day";
  const Result result =
      find_model(table, options,
                 {.trials = 200, .roots = {"boost", "ridge"}, .reward = {.weights = {.gini = 1}}});
  EXPECT_THAT(result.verdict.text(), HasSubstr("no better than the baseline"));
  EXPECT_GT(result.trials[result.winner].outcome.measures.gini,
            *result.verdict.winner.own[0].value);
}

TEST_F(Searches, ScoresThatAreTooLowCannotWin) {
  Options options{
      .trials = 2,
      .roots = files({R"({"base": "boost-quantile", "boost": {"level": 0.45, "rate": 0.4}})",
                      R"({"base": "ridge"})"}),
      .reward = {.weights = {.error_rate = 1}}};
  EXPECT_EQ(find_model(table, training(), options).winner, 1);
  options.trials = 1;
  EXPECT_ERROR(find_model(table, training(), options), "no candidate's total holds");
  options.trials = 2, options.reward.total_tolerance = 1;
  EXPECT_EQ(find_model(table, training(), options).winner, 0);
}

TEST_F(Searches, CheckTheTotalWithTheWeights) {
  const Values y = table["y"].numbers();
  table.add_numbers("w", generated(1500, [&](int i) { return y[i] > 0 ? 1 : 10; }));
  TrainOptions options = training();
  options.weight = "w";
  const Result result = find_model(table, options, small(2));
  EXPECT_LT(std::abs(result.trials[0].outcome.total_error), 0.25);
}

TEST_F(Searches, TakeTheNextIfTheBestCannotLearnFromAllRows) {
  table = replacing(table, "y", [](double y, std::size_t row) { return row == 1499 ? -1 : y; });
  table.add_numbers("day", generated(1500, [](int i) { return i / 3; }));
  const Result result =
      find_model(table, {.target = "y", .ignore = {"mean"}, .time = "day"},
                 {.trials = 2,
                  .roots = files({R"({"base": "poisson"})",
                                  R"({"base": "early-spend", "multiplier": {"column": "b"}})"}),
                  .reward = {.total_tolerance = 1}});
  EXPECT_THAT(result.standings.ranking(), ElementsAre(0, 1));
  EXPECT_EQ(result.winner, 1);
}

TEST_F(Searches, StopWeakCandidatesEarlyOnALargeTable) {
  const Result result = find_model(mixed_table(12000, 1), training(), small(24));
  EXPECT_THAT(statuses(result), testing::Contains(Status::kStoppedEarly));
  EXPECT_EQ(std::ranges::count_if(result.trials, &Trial::is_runnable), 24);
}

TEST_F(Searches, RefuseWhatTheyCannotJudge) {
  EXPECT_ERROR(find_model(mixed_table(49, 1), training()), "at least 50 rows");
  EXPECT_ERROR(find_model(replacing(table, "y", [](double, std::size_t) { return 0; }), training()),
               "none pays more");
  EXPECT_ERROR(find_model(table, training(), {.trials = 0}), "trials must be");
  EXPECT_ERROR(find_model(table, {.target = "y"}, {.roots = {"tcn"}}), "needs a daily series");
}

TEST_F(Searches, GiveInvalidRepliesToTheFixerWithTheCause) {
  Options options{.trials = 4, .method = Method::kTree, .roots = {"boost"}, .round_width = 1};
  options.agents = scripted(
      {{"adviser", {R"({"edits": ["<b>shallower", "slower"]})"}},
       {"expert", {R"({"scores": [9, 3]})"}},
       {"generator",
        {R"({"boost": {"dept": 3}})", R"(```{"boost": {"rate": 0.01}}```)", R"({"boost": ...)"}},
       {"fixer", {"Sorry.", R"({"boost": {"depth": 3}})", R"({"boost": {"l2": 99}})"}}});
  const Result result = find_model(table, training(), options);
  EXPECT_THAT(statuses(result),
              ElementsAre(Status::kScored, Status::kInvalid, Status::kInvalid, Status::kScored,
                          Status::kScored, Status::kInvalid, Status::kScored));
  EXPECT_THAT(result.trials[3].prior, testing::AnyOf(0.75, 0.25));
  EXPECT_EQ(result.trials[3].program["boost"]["depth"], 3);
  EXPECT_THAT(prompts.at(3).user, HasSubstr("has no setting 'dept'"));
  EXPECT_THAT(prompts.at(4).user, HasSubstr("holds no JSON object"));
  EXPECT_THAT(prompts.back().user, HasSubstr("was cut off"));
  EXPECT_THAT(html_report(result),
              testing::AllOf(HasSubstr("&#60;b&#62;shallower"), Not(HasSubstr("<b>sh"))));
}

TEST_F(Searches, TellALanguageModelNoRowAndKeepToItsBudgetWhenResumed) {
  table.add_categories("user", generated(1500, [](int i) { return message("id-", i); }));
  TrainOptions given = training();
  given.id = "user";
  Options options = small(50);
  options.journal = folder / "journal";
  options.on_trial = [](int id, const Trial& /*trial*/) { require(id < 4, "killed"); };
  options.agents = scripted({}, {.most_tokens = 100000});
  EXPECT_ERROR(find_model(table, given, options), "killed");
  options.on_trial = nullptr;
  options.agents = scripted({}, {.most_tokens = 100000});
  const Result result = find_model(table, given, options);
  EXPECT_THAT(result.early_end, HasSubstr("tokens were spent"));
  EXPECT_EQ(prompts.size(), 10);
  EXPECT_EQ(result.tokens, 100000);
  for (const Prompt& prompt : prompts)
    EXPECT_THAT(prompt.user, testing::AllOf(HasSubstr("gappy"), Not(HasSubstr("id-")),
                                            Not(HasSubstr("\"g1\""))));
}

TEST(BuiltInAgents, OfferOnlyEditsThatTrain) {
  PresetTrial trial("tcn", {});
  const Data data(trial.users(700, 1), trial.options);
  Evaluator evaluator(data, {});
  Random random(1);
  for (const std::string& root : roots_for(data.profile)) {
    Json program = program::find(root);
    for (const std::string& setting : PresetTrial(root, {"epochs=1", "trees=3"}).options.settings)
      program::set(program, setting);
    std::vector<Edit> edits =
        edits_of(data.profile, program, {.false_positives = 1, .budget_used = 1}, random);
    for (const Edit& edit : edits)
      EXPECT_NO_THROW(program::completed(edit.program)) << root << edit.description;
    random.shuffle(edits);
    if (root != "boost" && root != "ziln") edits.resize(2);
    for (const Edit& edit : edits)
      EXPECT_EQ(evaluator.run(edit.program, {}).message, "") << root << ": " << edit.description;
  }
}

TEST(Search, RanksFindWhatOneProcessDoesAndAreSentHomeAfterAFailure) {
  const Table table = mixed_table(1500, 1);
  const Json expected = record_of(find_model(table, training(), small(12)).trials);
  ThreadCluster::run_on(3, [&](const Cluster& cluster) {
    TrainOptions own = training(1);
    own.cluster = &cluster;
    const auto search = [&](const Options& options) {
      return find_model_together(uneven_shard(table, cluster), own, options);
    };
    Options failing = small(12);
    failing.on_trial = [](int /*id*/, const Trial& /*trial*/) { fail("stop"); };
    if (cluster.rank() == 0) {
      EXPECT_EQ(record_of(search(small(12))->trials), expected);
      EXPECT_ERROR(search(failing), "stop");
    } else {
      EXPECT_FALSE(search(small(12)) || search(failing));
    }
  });
}

TEST(Search, LimitsOnTimeAndLatencyThatNothingCanMeetAreNamed) {
  const Table table = mixed_table(1500, 1);
  Options options = small(50);
  options.seconds = 1e-9;
  const Result result = find_model(table, training(), options);
  EXPECT_EQ(result.early_end, "its time was up");
  EXPECT_EQ(result.winner, 0);
  options = small(2);
  options.limits.microseconds = 1e-9;
  EXPECT_ERROR(find_model(table, training(), options), "microseconds a row");
}

}  // namespace
}  // namespace baleen::search
