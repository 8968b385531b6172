// The command line. Exit status: 0 done, 1 bad input or failure, 2 bad usage.

#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>
#include <limits>

#include "baleen/core/atomic_file.hpp"
#include "baleen/core/thread_pool.hpp"
#include "commands.hpp"
#include "ranks.hpp"

namespace baleen::cli {
namespace {

CLI::App& add_command(CLI::App& app, const char* name, const char* description, Arguments& a,
                      void (*run)(const Arguments&), Ranks ranks = Ranks::kFirstOnly) {
  CLI::App& command = *app.add_subcommand(name, description);
  command.callback([&a, run, ranks] { run_as_rank(run, a, ranks); });
  command.add_option("--seed", a.seed, "Seed of every random choice")->group("Common");
  command.add_option("--threads", a.threads, "Threads; results do not depend on it (default: all)")
      ->check(CLI::Range(1, kMaxThreads))
      ->group("Common");
  command.add_option("--device", a.device, "Where networks run (default: cpu)")
      ->check(CLI::IsMember({"cpu", "cuda"}))
      ->group("Common");
  command
      .add_flag("--strict-float32", a.strict_float32,
                "On a GPU, plain float32 products in place of TF32")
      ->group("Common");
  command.add_flag("--quiet", a.quiet, "No progress or messages; only errors and warnings")
      ->group("Common");
  return command;
}

/// An option that takes values with commas between them, and may be repeated.
template <class Value>
CLI::Option* add_list(CLI::App& command, const char* name, std::vector<Value>& values,
                      const char* description) {
  return command.add_option(name, values, description)->delimiter(',')->allow_extra_args(false);
}

CLI::Range count_of_rows() { return {1, std::numeric_limits<int>::max()}; }

void add_tables(CLI::App& command, Arguments& a) {
  command
      .add_option("FILE", a.tables, "CSV, .jsonl, .gz or .parquet files, or - for standard input")
      ->required();
  command
      .add_option("--format", a.format.kind, "The kind of the files, if their names do not tell")
      ->check(CLI::IsMember({"csv", "jsonl", "parquet"}))
      ->group("Text files");
  command
      .add_option("--decimal", a.format.decimal, "The decimal mark, where a file leaves it unclear")
      ->check(CLI::IsMember({".", ","}))
      ->group("Text files");
  command.add_option("--date-order", a.format.date_order, "The order in dates such as 01/02/2026")
      ->check(CLI::IsMember({"dmy", "mdy"}))
      ->group("Text files");
  command
      .add_option("--encoding", a.format.encoding,
                  "Such as windows-1252 or utf-16 (default: UTF-8)")
      ->group("Text files");
}

CLI::Validator duration_check() {
  return {[](const std::string& text) -> std::string {
            try {
              duration(text);
              return "";
            } catch (const Error& error) {
              return error.what();
            }
          },
          "DURATION"};
}

/// What may differ between the log that a model was trained on and the next.
CLI::Option* add_log_period(CLI::App& command, LogArguments& log) {
  const char* group = "Logs";
  command
      .add_option("--start", log.start,
                  "From when the log is complete (default: about its first time)")
      ->group(group);
  command.add_option("--end", log.end, "Up to when the log is complete (default: its last time)")
      ->group(group);
  add_list(command, "--installs", log.installs,
           "Files with a row for each user, so that users without events exist")
      ->group(group);
  add_list(command, "--rates", log.rates, "What each currency is worth, such as usd=1,eur=1.1")
      ->group(group);
  return command
      .add_option("--cutoff", log.cutoff, "The date or time at which observation ends for everyone")
      ->group(group);
}

/// Returns --user, which makes the input a log.
CLI::Option* add_log(CLI::App& command, LogArguments& log) {
  Recipe& recipe = log.recipe;
  CLI::Option* user =
      command.add_option("--user", recipe.user, "The column that names a user")->group("Logs");
  const auto grouped = [&](CLI::Option* option) { return option->group("Logs")->needs(user); };
  const auto add = [&](const char* name, auto& value, const char* description) {
    return grouped(command.add_option(name, value, description));
  };
  user->needs(add("--time", recipe.time, "The column of each event's time"));
  user->needs(add("--amount", recipe.amount, "The column of money; negative for a refund"));
  user->needs(
      add("--horizon", log.horizons,
          "How long the label runs after observation, such as 60d, or several, such as 7d,30d,90d")
          ->delimiter(',')
          ->allow_extra_args(false)
          ->check(duration_check()));
  add("--observe", log.observe, "How long each user is observed from their start, such as 7d")
      ->check(duration_check())
      ->excludes(add_log_period(command, log));
  for (const char* name : {"--start", "--end", "--installs", "--rates", "--cutoff"})
    command.get_option(name)->needs(user);
  add("--quantity", recipe.quantity, "A column that multiplies the amount");
  add("--install", recipe.install, "The column of each user's start (default: their first event)");
  add("--label", log.label, "What to predict (default: spend)")
      ->check(CLI::IsMember({"spend", "pays", "purchases"}));
  add("--refunds", log.refunds, "How negative amounts count (default: signed)")
      ->check(CLI::IsMember({"signed", "gross", "floored"}));
  add("--refunded", recipe.refunded, "A column of how much of each purchase was given back");
  add("--order-id", recipe.order_id, "A user's rows with one value here count once");
  add("--currency", recipe.currency, "The column of each amount's currency");
  grouped(command.add_flag("--minor-units", recipe.minor_units,
                           "Amounts are in cents, yen, fils and so on"));
  add("--where", log.filters, "COL=A,B or COL!=A,B: keep only such rows")->allow_extra_args(false);
  add("--time-zone", recipe.time_zone, "Of times and dates that name none (default: UTC)");
  add("--time-unit", log.time_unit,
      "What times that are numbers count, if their size does not tell")
      ->check(CLI::IsMember({"days", "s", "ms", "us", "ns", "serial", "yyyymmdd"}));
  CLI::Option* event = add("--event", recipe.event, "The column of each event's type");
  grouped(add_list(command, "--event-types", log.event_types,
                   "The types that get features (default: the 8 commonest)"))
      ->needs(event);
  add("--session", recipe.session, "The column that names each event's session");
  add("--session-gap", log.session_gap, "Else, the pause that ends a session (default: 30m)")
      ->check(duration_check());
  grouped(add_list(command, "--numbers", recipe.numbers, "Columns of numbers to summarise"));
  grouped(add_list(command, "--attributes", recipe.attributes,
                   "Columns that describe the user, such as the country"));
  add("--days", log.days, "How many of the last days get columns (default: those of --observe)")
      ->check(CLI::Range(0, 366));
  add("--sequence", recipe.sequence, "How many of the last purchases do (default: 3)")
      ->check(CLI::Range(0, 100));
  return user;
}

void require_window(const LogArguments& log) {
  if (log.observe.empty() && log.cutoff.empty()) throw CLI::RequiredError("--observe or --cutoff");
}

void add_features(CLI::App& app, Arguments& a) {
  CLI::App& features = add_command(
      app, "features", "Turn a log of events into a table of users", a,
      [](const Arguments& given) {
        require_window(given.log);
        run_features(given);
      },
      Ranks::kAll);
  add_tables(features, a);
  add_log(features, a.log)->required();
  add_list(features, "--categorical", a.categorical, "Attributes of numbers that name categories");
  features.add_flag("--keep-immature", a.log.keep_immature,
                    "Keep users whose horizon has not ended, with an empty ltv");
  features.add_option("--out", a.out, "A CSV, .gz or .parquet file, or - for standard output")
      ->required();
}

void add_simulate(CLI::App& app, Arguments& a) {
  CLI::App& simulate = add_command(
      app, "simulate", "Write the log of a synthetic free-to-play game", a, run_simulate);
  simulate.add_option("--users", a.users, "How many install the game")
      ->check(count_of_rows())
      ->required();
  simulate.add_option("--out", a.out, "A CSV, .gz or .parquet file, or - for standard output")
      ->required();
  CLI::Option* table =
      simulate.add_flag("--table", a.as_table, "Write a small row for each user, and no events");
  simulate
      .add_option("--truth", a.truth,
                  "A file for each user's expected value, given their hidden traits")
      ->excludes(table);
  simulate
      .add_option("--refund-share", a.refund_share,
                  "The share of payers who take their purchases back")
      ->check(CLI::Range(0.0, 1.0))
      ->excludes(table);
  simulate.add_option("--observe", a.log.observe, "Of the truth (default: 7d)")
      ->check(duration_check())
      ->excludes(table);
  simulate.add_option("--horizon", a.log.horizons, "Of the truth (default: 60d)")
      ->expected(1)
      ->check(duration_check())
      ->excludes(table);
}

/// A table needs a target; a log makes its own.
template <void (*Run)(const Arguments&)>
void with_target(const Arguments& a) {
  if (a.log.recipe.user.empty() && a.target.empty())
    throw CLI::RequiredError("for a log --user, and else --target");
  if (!a.log.recipe.user.empty()) require_window(a.log);
  if (!a.log.recipe.user.empty() && !a.target.empty() && a.target != "ltv")
    throw CLI::ValidationError("a log's target is chosen with --label, not --target");
  Run(a);
}

void add_training(CLI::App& command, Arguments& a) {
  add_tables(command, a);
  command.add_option("--target", a.target, "The column of a table to predict");
  CLI::Option* user = add_log(command, a.log);
  command.add_option("--id", a.id, "The column that names a user; never a feature")->excludes(user);
  command.add_option("--weight", a.weight, "A column of how much each row counts in training");
  command.add_option("--exposure", a.exposure,
                     "A column of the time over which each target was counted");
  add_list(command, "--ignore", a.ignore, "Columns that are not features");
  add_list(command, "--categorical", a.categorical, "Columns of numbers that name categories");
  command.add_option("--set", a.settings, "NAME=VALUE: change a setting of the model")
      ->allow_extra_args(false);
  command.add_option("--whale-threshold", a.whale_threshold,
                     "The value from which a user is a whale (default: the top 0.7%)");
}

void add_split_by_time(CLI::App& command, Arguments& a) {
  CLI::Option* time =
      command.add_option("--split-by-time", a.split_by_time,
                         "Hold out the latest rows by this column, not random ones");
  command
      .add_option("--gap", a.gap, "End training this long before the held-out rows; days for dates")
      ->needs(time);
}

void add_train(CLI::App& app, Arguments& a) {
  CLI::App& train = add_command(app, "train", "Learn a model from a table of users or a log", a,
                                with_target<run_train>, Ranks::kAll);
  add_training(train, a);
  train.add_option("--out", a.out, "The model file to write")->required();
  train.add_option("--model", a.model,
                   "A name from 'baleen models', or a .json program (default: auto)");
  add_split_by_time(train, a);
  CLI::Option* checkpoint = train.add_option(
      "--checkpoint", a.checkpoint, "A file that records the training, which resumes from it");
  train
      .add_option("--checkpoint-seconds", a.checkpoint_seconds,
                  "The least time between two records (default: 60)")
      ->check(CLI::NonNegativeNumber)
      ->needs(checkpoint);
}

void add_predict(CLI::App& app, Arguments& a) {
  CLI::App& predict =
      add_command(app, "predict", "Score users with a model", a, run_predict, Ranks::kAll);
  predict.add_option("MODEL", a.model, "A model file")->required();
  add_tables(predict, a);
  add_log_period(predict, a.log);
  predict.add_option("--out", a.out, "A CSV, .gz or .parquet file, or - for standard output")
      ->required();
  predict.add_option("--id", a.id, "The column that names a user (default: as in training)");
  add_list(predict, "--quantiles", a.quantiles, "Levels between 0 and 1 (default: 0.5,0.9)")
      ->check(CLI::Range(0.000001, 0.999999));
  predict.add_flag("--embeddings", a.embeddings, "Add each user's learned vector");
  predict.add_flag("--contributions", a.contributions,
                   "Add what each feature adds to the trees' score (TreeSHAP)");
  predict
      .add_option("--whales", a.whales, "Write only this many users, from the likeliest whale down")
      ->check(count_of_rows());
}

void add_evaluate(CLI::App& app, Arguments& a) {
  CLI::App& evaluate = add_command(app, "evaluate", "Measure a model on users whose value is known",
                                   a, run_evaluate);
  evaluate.add_option("MODEL", a.model, "A model file")->required();
  add_tables(evaluate, a);
  add_log_period(evaluate, a.log);
  add_list(evaluate, "--cohort", a.cohorts,
           "Columns to break the report down by; of a log also install_week")
      ->needs(evaluate.add_option("--report", a.out, "An HTML page to write"));
  evaluate.add_option("--target", a.target, "The column of true values (default: as in training)");
  add_list(evaluate, "--top", a.top,
           "Each K for whale recall (default: 1%, 2%, 5% and 10% of users)")
      ->check(count_of_rows());
  evaluate.add_flag("--json", a.json, "Print JSON");
}

void add_compare(CLI::App& app, Arguments& a) {
  CLI::App& compare = add_command(app, "compare", "Cross-validate models side by side", a,
                                  with_target<run_compare>);
  add_training(compare, a);
  add_list(compare, "--models", a.models, "Names or .json programs; the first is the reference")
      ->required();
  compare.add_option("--folds", a.folds, "Folds of the cross-validation (default: 5)")
      ->check(CLI::Range(2, 100));
  compare.add_flag("--json", a.json, "Print JSON");
}

void add_language_model(CLI::App& search, SearchArguments& s) {
  const char* group = "Language model; a key is read from BALEEN_LLM_KEY";
  CLI::Option* url =
      search.add_option("--llm", s.llm_url, "Its address, such as http://127.0.0.1:8080/v1")
          ->group(group);
  const auto add = [&](const char* name, auto& value, const char* description) {
    return search.add_option(name, value, description)->group(group)->needs(url);
  };
  add("--llm-api", s.llm_api, "What the server speaks (default: openai)")
      ->check(CLI::IsMember({"openai", "anthropic"}));
  add("--llm-model", s.llm_model, "The model's name at that server");
  add("--llm-tokens", s.llm_tokens, "The most tokens to spend (default: 2 million)")
      ->check(CLI::PositiveNumber);
  add("--llm-reply-tokens", s.llm_reply_tokens, "The most for one reply (default: 1024)")
      ->check(CLI::PositiveNumber);
  add("--llm-timeout", s.llm_timeout, "Seconds for one reply (default: 120)")
      ->check(CLI::PositiveNumber);
}

void add_search(CLI::App& app, Arguments& a) {
  SearchArguments& s = a.search;
  CLI::App& search = add_command(app, "search", "Find the best model for a table of users or a log",
                                 a, with_target<run_search>, Ranks::kAll);
  add_training(search, a);
  add_split_by_time(search, a);
  search.add_option("--out", a.out, "The model file to write")->required();
  search.add_option("--program", s.program, "A .json file for the winning program");
  search.add_option("--report", s.report, "An HTML page to write");
  search.add_option("--journal", s.journal,
                    "A file that records the search, which resumes from it");
  search.add_flag("--json", a.json, "Print JSON");
  const auto add_amount = [&](const char* name, auto& value, const char* description) {
    return search.add_option(name, value, description)->check(CLI::PositiveNumber)->group("Search");
  };
  add_amount("--trials", s.trials,
             "How many candidates to run (default: 100, or as many as --seconds allows)");
  add_amount("--seconds", s.seconds, "About how long all of it may take");
  search.add_option("--method", s.method, "The stages to run (default: both)")
      ->check(CLI::IsMember({"both", "tree", "islands", "random"}))
      ->group("Search");
  add_list(search, "--roots", s.roots, "Names or .json programs to start from")->group("Search");
  add_list(search, "--metric-weights", s.weights,
           "Of Gini, Spearman, RMSE and error rate (default: 35,25,20,20)")
      ->expected(4)
      ->group("Search");
  search
      .add_option("--total-tolerance", s.total_tolerance,
                  "The share by which a winner's total may be off (default: 0.1)")
      ->group("Search");
  add_amount("--ensemble", s.ensemble, "Also try the mean of this many of the best models");
  add_amount("--round-width", s.round_width, "How many candidates run side by side (default: 8)");
  add_amount("--trial-seconds", s.trial_seconds, "The most time for a candidate (default: 600)");
  add_amount("--trial-work", s.trial_work,
             "The most operations for each row of a fit (default: 1e8)");
  add_amount("--trial-megabytes", s.trial_megabytes, "The most memory for a fit (default: 2048)");
  add_amount("--latency", s.latency, "The most microseconds to score a row");
  search
      .add_flag("--may-keep-rows", s.may_keep_rows, "Allow models whose file holds training rows")
      ->group("Search");
  add_language_model(search, s);
}

void add_explain(CLI::App& app, Arguments& a) {
  CLI::App& explain = add_command(
      app, "explain", "Print a model's rules, importances or coefficients", a, run_explain);
  explain.add_option("MODEL", a.model, "A model file")->required();
  explain.add_flag("--dot", a.dot, "Print a tree in Graphviz's language");
  explain.add_option("--tree", a.tree, "Print this tree of an ensemble, counted from 1")
      ->check(count_of_rows());
}

/// Ctrl-C leaves no half-written file behind, and a limit on a file's size is an error like a full
/// disk.
void handle_signals() {
  const auto tidy_up = [](int number) {
    if (const char* path = unfinished_file) ::unlink(path);
    std::signal(number, SIG_DFL);
    std::raise(number);
  };
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, tidy_up) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);
}

int run(int count, char** words) {
  handle_signals();
  Arguments a;
  a.words = to_bytes(std::vector<std::string>(words + 1, words + count));
  CLI::App app("Predicts customer lifetime value, who will pay, and who the whales are.", "baleen");
  app.set_version_flag("--version", BALEEN_VERSION);
  app.require_subcommand(1);
  add_features(app, a);
  add_train(app, a);
  add_predict(app, a);
  add_evaluate(app, a);
  add_compare(app, a);
  add_search(app, a);
  add_explain(app, a);
  add_simulate(app, a);
  add_command(app, "models", "List the models", a, run_models)
      .add_option("NAME", a.model, "Print this model's program and settings");
  CLI::App& demo =
      add_command(app, "demo", "Train and measure a model on a synthetic game", a, run_demo);
  demo.add_option("--out", a.out, "A folder for the logs, the model, the scores and the report");
  demo.add_option("--users", a.users, "Users to train on (default: 50000)")->check(count_of_rows());
  try {
    app.parse(count, words);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  require(std::cout.flush().good(), "cannot write to standard output");
  return 0;
}

}  // namespace
}  // namespace baleen::cli

int main(int count, char** words) {
  try {
    return baleen::cli::run(count, words);
  } catch (const std::bad_alloc&) {
    std::cerr << "baleen: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "baleen: " << error.what() << '\n';
  }
  return 1;
}
