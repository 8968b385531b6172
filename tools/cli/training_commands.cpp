// The commands that train: train, compare and demo.

#include <filesystem>
#include <iostream>

#include "baleen/data/synthetic_log.hpp"
#include "baleen/eval/compare.hpp"
#include "baleen/eval/report.hpp"
#include "check_output.hpp"
#include "device.hpp"
#include "report.hpp"
#include "score_table.hpp"
#include "training.hpp"
#include "write_table.hpp"

namespace baleen::cli {

static bool learns_wholly_from_shards(const Json& program) {
  return program::learns_from_shards(program) &&
         std::all_of(program["parts"].begin(), program["parts"].end(), learns_wholly_from_shards);
}

void run_train(const Arguments& arguments) {
  Console console(arguments.quiet);
  const bool is_first = arguments.cluster->rank() == 0;
  if (is_first) check_outputs({arguments.out, arguments.checkpoint}, arguments);
  TrainOptions options = train_options(arguments, console);
  // A wrong name should not wait for a large file.
  const Json program = program_of(options);
  options.device = open_device(arguments, program::has_network(program), console);
  if (!arguments.cluster->is_alone() && !learns_wholly_from_shards(program))
    console.say("This model needs all the rows in one place, so every rank gets a copy of them.");
  const Table users = training_users(arguments, options, console);
  const Model model = train(users, options);
  if (!is_first) return;
  model.save(arguments.out);
  if (!arguments.checkpoint.empty()) std::filesystem::remove(arguments.checkpoint);
  describe_training(model, console);
}

void run_compare(const Arguments& arguments) {
  Console console(arguments.quiet);
  TrainOptions options = train_options(arguments, console);
  const auto is_network = [](const TrainOptions& each) {
    return program::has_network(program_of(each));
  };
  options.device = open_device(
      arguments, std::ranges::any_of(contenders(options, arguments.models), is_network), console);
  const Table users = training_users(arguments, options, console);
  const auto announce = [&](const std::string& model) {
    console.say("Cross-validating ", model, '.');
  };
  const Comparison comparison = compare(
      users, options, {.models = arguments.models, .folds = arguments.folds, .on_start = announce});
  console.erase_progress();
  arguments.json ? print_json(std::cout, comparison) : print_comparison(std::cout, comparison);
}

void run_demo(const Arguments& arguments) {
  Console console(arguments.quiet);
  const std::filesystem::path folder = arguments.out;
  if (!folder.empty()) std::filesystem::create_directories(folder);
  TrainOptions options = train_options(arguments, console);
  options.device = open_device(arguments, true, console);
  const WriteOptions writing{.times = {"time", "install_time"}, .threads = arguments.threads};
  const auto users_of = [&](std::size_t count, std::uint64_t seed, const std::string& name) {
    const Simulation game = simulate({.users = count, .seed = seed});
    UserTable users = build_features(game.log, game.recipe, {.threads = arguments.threads});
    if (!folder.empty()) write_table(folder / (name + "-log.csv"), game.log, writing);
    if (!folder.empty()) write_table(folder / (name + ".csv"), users.table, writing);
    return users;
  };
  console.say(
      "The log of a synthetic game: from each user's first 7 days, predict their spend in the next "
      "60.");
  const std::size_t count = arguments.users == 0 ? 50000 : arguments.users;
  const UserTable past = users_of(count, 2 * arguments.seed, "demo-train");
  const UserTable fresh =
      users_of(std::clamp<std::size_t>(count, 1000, 50000), 2 * arguments.seed + 1, "demo-test");
  const Model model = train(past, options);
  describe_training(model, console);
  options.model = "early-spend";
  const PredictOptions scoring{.threads = arguments.threads, .device = options.device};
  const NamedEvaluations results{
      {"auto", model.evaluate(fresh.table, scoring)},
      {"early-spend", train(past, options).evaluate(fresh.table, scoring)}};
  console.erase_progress();
  std::cout << "New synthetic users, beside the baseline of first-week spend times a multiplier.\n";
  print_metrics(std::cout, results);

  if (folder.empty()) return;
  write_table(
      folder / "demo-scores.csv",
      score_table(fresh.table[UserTable::kId], model.predict(fresh, scoring), arguments.quantiles),
      {Precision::kSingle});
  model.save(folder / "demo.baleen");
  write_file(folder / "demo-report.html",
             html_report(model, fresh.table, fresh.table[UserTable::kLabel].numbers(),
                         {fresh.table["country"], install_weeks(fresh)}, scoring));
  console.say("Wrote the logs, their features, the model, its scores and demo-report.html to ",
              folder, '.');
}

}  // namespace baleen::cli
