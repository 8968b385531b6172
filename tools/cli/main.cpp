// The command line. Exit status: 0 done, 1 bad input or failure, 2 bad usage.

#include <CLI/CLI.hpp>
#include <iostream>
#include <limits>

#include "baleen/core/thread_pool.hpp"
#include "commands.hpp"

namespace baleen::cli {
namespace {

CLI::App& add_command(CLI::App& app, const char* name, const char* description, Arguments& a,
                      void (*run)(const Arguments&)) {
  CLI::App& command = *app.add_subcommand(name, description);
  command.callback([&a, run] { run(a); });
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
  command.add_flag("--quiet", a.quiet, "No progress or messages; errors only")->group("Common");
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
  command.add_option("TABLE", a.tables, "CSV, .gz or .parquet files with a row for each user")
      ->required();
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

void add_training(CLI::App& command, Arguments& a) {
  add_tables(command, a);
  command.add_option("--target", a.target, "The column to predict")->required();
  command.add_option("--id", a.id, "The column that names a user; never a feature");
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

void add_train(CLI::App& app, Arguments& a) {
  CLI::App& train = add_command(app, "train", "Learn a model from a table of users", a, run_train);
  add_training(train, a);
  train.add_option("--out", a.out, "The model file to write")->required();
  train.add_option("--model", a.model,
                   "A name from 'baleen models', or a .json program (default: expltv)");
  CLI::Option* time = train.add_option("--split-by-time", a.split_by_time,
                                       "Hold out the latest rows by this column, not random ones");
  train
      .add_option("--gap", a.gap, "End training this long before the held-out rows; days for dates")
      ->needs(time);
}

void add_predict(CLI::App& app, Arguments& a) {
  CLI::App& predict = add_command(app, "predict", "Score users with a model", a, run_predict);
  predict.add_option("MODEL", a.model, "A model file")->required();
  add_tables(predict, a);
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
  evaluate.add_option("--target", a.target, "The column of true values (default: as in training)");
  add_list(evaluate, "--top", a.top,
           "Each K for whale recall (default: 1%, 2%, 5% and 10% of users)")
      ->check(count_of_rows());
  evaluate.add_flag("--json", a.json, "Print JSON");
}

void add_compare(CLI::App& app, Arguments& a) {
  CLI::App& compare =
      add_command(app, "compare", "Cross-validate models side by side", a, run_compare);
  add_training(compare, a);
  add_list(compare, "--models", a.models, "Names or .json programs; the first is the reference")
      ->required();
  compare.add_option("--folds", a.folds, "Folds of the cross-validation (default: 5)")
      ->check(CLI::Range(2, 100));
  compare.add_flag("--json", a.json, "Print JSON");
}

void add_explain(CLI::App& app, Arguments& a) {
  CLI::App& explain = add_command(
      app, "explain", "Print a model's rules, importances or coefficients", a, run_explain);
  explain.add_option("MODEL", a.model, "A model file")->required();
  explain.add_flag("--dot", a.dot, "Print a tree in Graphviz's language");
  explain.add_option("--tree", a.tree, "Print this tree of an ensemble, counted from 1")
      ->check(count_of_rows());
}

int run(int count, char** words) {
  Arguments a;
  CLI::App app("Predicts customer lifetime value, who will pay, and who the whales are.", "baleen");
  app.set_version_flag("--version", BALEEN_VERSION);
  app.require_subcommand(1);
  add_train(app, a);
  add_predict(app, a);
  add_evaluate(app, a);
  add_compare(app, a);
  add_explain(app, a);
  add_command(app, "models", "List the models", a, run_models)
      .add_option("NAME", a.model, "Print this model's program and settings");
  CLI::App& demo =
      add_command(app, "demo", "Train and measure a model on a synthetic game", a, run_demo);
  demo.add_option("--out", a.out, "A folder for the tables, the model and the scores");
  demo.add_option("--users", a.users, "Users to train on (default: 100000)")
      ->check(count_of_rows());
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
