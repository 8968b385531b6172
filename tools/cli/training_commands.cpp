// The commands that train: train, compare and demo.

#include <filesystem>
#include <iostream>

#include "baleen/data/synthetic_log.hpp"
#include "baleen/eval/compare.hpp"
#include "baleen/eval/report.hpp"
#include "check_output.hpp"
#include "device.hpp"
#include "log_input.hpp"
#include "read_table.hpp"
#include "report.hpp"
#include "score_table.hpp"
#include "tidy_table.hpp"
#include "write_table.hpp"

namespace baleen::cli {
namespace {

TrainOptions train_options(const Arguments& arguments, Console& console) {
  const auto show = [&console](const TrainProgress& progress) {
    const Progress& fit = progress.fit;
    console.show_progress(
        "fit ", progress.member, " of ", progress.members, ", ",
        fit.epoch == 0 ? ""
                       : message("epoch ", fit.epoch, ", loss ", fixed(fit.losses.loss, 4), ", "),
        fixed(100 * fit.done, 0), '%');
    return true;
  };
  return {.target = arguments.target,
          .id = arguments.id,
          .weight = arguments.weight,
          .exposure = arguments.exposure,
          .categorical = arguments.categorical,
          .model = arguments.model.empty() ? TrainOptions().model : arguments.model,
          .settings = arguments.settings,
          .whale_threshold = arguments.whale_threshold,
          .time = arguments.split_by_time,
          .gap = arguments.gap,
          .seed = arguments.seed,
          .threads = arguments.threads,
          .progress = show};
}

Table read_training_table(const Arguments& arguments, Console& console) {
  ReadOptions reading{.format = arguments.format,
                      .ignored = arguments.ignore,
                      .keep_others = true,
                      .threads = arguments.threads};
  reading.need_text({arguments.id});
  reading.need_text(arguments.categorical);
  reading.need_amounts({arguments.target, arguments.weight, arguments.exposure});
  reading.need_numbers({arguments.split_by_time});
  for (const std::string& name : reading.ignored)
    require(!is_among(name, reading.needed), "column '", name,
            "' cannot be ignored: another option names it");
  reading.need(reading.ignored);
  WholeTable read = read_table(inputs_at(arguments.tables, arguments.format), reading);
  describe_text_columns(read, console);
  return std::move(read.table);
}

/// From a table, or from a log, for which it completes the options.
Table training_users(const Arguments& arguments, TrainOptions& options, Console& console) {
  if (arguments.log.recipe.user.empty()) return read_training_table(arguments, console);
  UserTable users = read_users(inputs_at(arguments.tables, arguments.format), recipe_of(arguments),
                               arguments, arguments.categorical, {}, console);
  options = options_for(users, options);
  options.ignore = arguments.ignore;
  if (!options.time.empty() &&
      (options.time == users.recipe.time || options.time == users.recipe.install)) {
    std::vector<double> starts(users.starts.size());
    std::ranges::transform(users.starts, starts.begin(), in_days);
    users.table.add_numbers(options.time, starts);
  }
  return std::move(users.table);
}

void describe_training(const Model& model, Console& console) {
  const LabelSummary& labels = model.labels;
  const Schema& schema = model.source();
  console.say("Trained ", model.program["name"].get<std::string>(), " on ", labels.rows, " rows (",
              labels.payers, " payers, whales from ", labels.whale_threshold, ") with ",
              schema.numbers.size(), " numeric and ", schema.categories.size(),
              " categorical features.");
  if (!schema.unused.empty())
    console.say("Not used, being constant, a row number, or only levels under min_level_rows: ",
                listed(schema.unused), '.');
  if (labels.negative_rows > 0) {
    console.say(
        labels.negative_rows, " labels are negative and add up to ",
        fixed(labels.negative_total, 2), ". ",
        model.learns_refunds() ? "The model learns them as they are."
        : model.calibration != Calibration()
            ? "The model learns them as 0, and calibration takes that sum off the total."
            : "The model learns them as 0, and without calibration the total ignores them.");
  }
  if (model.keeps_training_rows())
    console.say("The model file holds the features of training rows.");
  for (const std::string& name : model.suspected_leaks)
    console.warn("'", name,
                 "' alone all but determines the target. If it is not known when you score, leave "
                 "it out with --ignore.");
  for (const Part& part : model.parts) {
    if (!part.model)
      console.say("The part '", part.name, "' has too few rows to learn from, and is the constant ",
                  part.constant, '.');
  }
  const HeldOut& held_out = model.held_out;
  if (held_out.rows == 0) return;
  const Calibration& calibration = model.calibration;
  console.say(
      "On ", held_out.rows, " held-out rows: Gini ", fixed(held_out.gini, 4),
      calibration == Calibration() ? "" : ", calibration factor " + fixed(calibration.factor, 3),
      calibration.shift == 0 ? "" : ", shift " + fixed(calibration.shift, 3), '.');
  if (std::abs(held_out.predicted_total - held_out.actual_total) >
      0.1 * std::abs(held_out.actual_total))
    console.say("Their scores add up to ", fixed(held_out.predicted_total, 2),
                " and their labels to ", fixed(held_out.actual_total, 2),
                ", so do not read this model's scores as expected values.");
}

}  // namespace

void run_train(const Arguments& arguments) {
  Console console(arguments.quiet);
  check_output(arguments.out, arguments);
  TrainOptions options = train_options(arguments, console);
  // A wrong name should not wait for a large file.
  options.device = open_device(arguments, program::has_network(program_of(options)), console);
  const Table users = training_users(arguments, options, console);
  const Model model = train(users, options);
  model.save(arguments.out);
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
      {"expltv", model.evaluate(fresh.table, scoring)},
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
