#include "commands.hpp"

#include <filesystem>
#include <iomanip>
#include <iostream>
#include <numeric>

#include "baleen/data/synthetic_game.hpp"
#include "baleen/eval/compare.hpp"
#include "baleen/gpu/cuda.hpp"
#include "console.hpp"
#include "explanation.hpp"
#include "read_table.hpp"
#include "report.hpp"
#include "score_table.hpp"
#include "tidy_table.hpp"
#include "write_table.hpp"

namespace baleen::cli {
namespace {

namespace fs = std::filesystem;

void append(std::vector<std::string>& names, const std::vector<std::string>& more) {
  std::ranges::copy_if(more, std::back_inserter(names),
                       [](const auto& name) { return !name.empty(); });
}

/// Fails before the work, not after it, and never lets an output replace an input.
void check_output(const Arguments& arguments) {
  const fs::path folder = fs::absolute(arguments.out).parent_path();
  require(fs::is_directory(folder), "cannot write ", arguments.out, ": there is no folder ",
          folder);
  require(!fs::is_directory(arguments.out), "cannot write ", arguments.out, ": it is a folder");
  std::vector<std::string> inputs = arguments.tables;
  inputs.push_back(arguments.model);
  for (const std::string& input : inputs) {
    std::error_code missing;
    require(!fs::equivalent(input, arguments.out, missing), "--out would overwrite the input ",
            input);
  }
}

std::shared_ptr<Device> open_device(const Arguments& arguments, bool for_networks,
                                    Console& console) {
  if (arguments.device != "cpu" && !for_networks)
    console.say("Only networks use --device; this runs on the CPU.");
  if (arguments.device == "cpu" || !for_networks) return device_or_cpu(nullptr, arguments.threads);
#ifdef BALEEN_WITH_CUDA
  return cuda({.strict_float32 = arguments.strict_float32});
#else
  fail("this baleen was built without CUDA; build it where nvcc is installed");
#endif
}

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
  ReadOptions reading{.format = arguments.format, .ignored = arguments.ignore, .keep_others = true};
  append(reading.as_text, {arguments.id});
  append(reading.as_text, arguments.categorical);
  append(reading.needed,
         {arguments.target, arguments.weight, arguments.exposure, arguments.split_by_time});
  append(reading.needed, reading.as_text);
  for (const std::string& name : reading.ignored) {
    require(std::ranges::count(reading.needed, name) == 0, "column '", name,
            "' cannot be ignored: another option names it");
  }
  append(reading.needed, reading.ignored);
  Table table = read_table(arguments.tables, reading);
  for (const Column& column : table.columns()) {
    if (std::ranges::count(reading.needed, column.name()) > 0) continue;
    const std::string word = check_text_column(column);
    if (!word.empty())
      console.say("Column '", column.name(), "' is read as categories, because it holds '", word,
                  "'.");
  }
  return table;
}

void describe_training(const Model& model, Console& console) {
  const LabelSummary& labels = model.labels;
  const Schema& schema = model.schema;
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
        : model.calibration != 1
            ? "The model learns them as 0, and calibration takes that sum off the total."
            : "The model learns them as 0, and without calibration the total ignores them.");
  }
  if (model.learner() != nullptr && std::holds_alternative<SvmModel>(model.learner()->model))
    console.say("The model file holds the features of training rows, its support vectors.");
  if (model.held_out.rows == 0) return;
  console.say("On ", model.held_out.rows, " held-out rows: Gini ", fixed(model.held_out.gini, 4),
              ", calibration factor ", fixed(model.calibration, 3), '.');
}

/// Reads the model's features and the columns in `extra`.
Table read_for(const Model& model, const Arguments& arguments, ReadOptions extra) {
  extra.format = arguments.format;
  for (const CategoryFeature& feature : model.schema.categories)
    extra.as_text.push_back(feature.name);
  append(extra.needed, model.schema.number_columns());
  append(extra.needed, {model.exposure});
  append(extra.needed, extra.as_text);
  return read_table(arguments.tables, extra);
}

void describe_flags(const Predictions& predictions, Console& console) {
  for (const auto& [name, count] : count_flags(predictions)) {
    if (count > 0)
      console.say(count, " of ", predictions.ltv.size(), " rows are flagged ", name, '.');
  }
}

}  // namespace

void run_train(const Arguments& arguments) {
  Console console(arguments.quiet);
  check_output(arguments);
  TrainOptions options = train_options(arguments, console);
  // A wrong name should not wait for a large file.
  options.device = open_device(arguments, program::is_network(program_of(options)), console);
  const Model model = train(read_training_table(arguments, console), options);
  model.save(arguments.out);
  describe_training(model, console);
}

void run_compare(const Arguments& arguments) {
  Console console(arguments.quiet);
  TrainOptions options = train_options(arguments, console);
  const auto is_network = [](const TrainOptions& each) {
    return program::is_network(program_of(each));
  };
  options.device = open_device(
      arguments, std::ranges::any_of(contenders(options, arguments.models), is_network), console);
  const auto announce = [&](const std::string& model) {
    console.say("Cross-validating ", model, '.');
  };
  const Comparison comparison =
      compare(read_training_table(arguments, console), options,
              {.models = arguments.models, .folds = arguments.folds, .on_start = announce});
  console.erase_progress();
  arguments.json ? print_json(std::cout, comparison) : print_comparison(std::cout, comparison);
}

void run_explain(const Arguments& arguments) {
  print_explanation(std::cout, Model::load(arguments.model), arguments.tree, arguments.dot);
}

void run_predict(const Arguments& arguments) {
  Console console(arguments.quiet);
  check_output(arguments);
  const Model model = Model::load(arguments.model);
  const PredictOptions options{arguments.embeddings, arguments.threads,
                               open_device(arguments, model.learner() == nullptr, console)};
  require(!arguments.contributions || model.trees() != nullptr,
          "only a model of trees gives contributions");
  const std::string id = arguments.id.empty() ? model.id : arguments.id;
  require(std::ranges::count(model.schema.number_columns(), id) == 0, "column '", id,
          "' cannot be the id: the model reads it as a number");
  ReadOptions reading;
  append(reading.as_text, {id});
  const Table users = read_for(model, arguments, reading);
  const Predictions predictions = model.predict(users, options);

  Table scores = score_table(users, id, predictions, arguments.quantiles);
  if (arguments.contributions) add_contributions(scores, model, users, arguments.threads);
  if (arguments.whales > 0) {
    const Rows ranking = predictions.whale_ranking();
    scores = scores.take(std::span(ranking).first(std::min(arguments.whales, ranking.size())));
  }
  const std::size_t guarded = write_table(arguments.out, scores, Precision::kSingle);
  console.say("Scored ", users.rows(), " rows; predicted total ",
              fixed(std::accumulate(predictions.ltv.begin(), predictions.ltv.end(), 0.0), 2), '.');
  describe_flags(predictions, console);
  if (guarded > 0)
    console.say(guarded,
                " ids got a leading ' so that no spreadsheet runs them; Parquet output keeps ids "
                "as they are.");
}

void run_evaluate(const Arguments& arguments) {
  Console console(arguments.quiet);
  const Model model = Model::load(arguments.model);
  const PredictOptions options{
      .threads = arguments.threads,
      .device = open_device(arguments, model.learner() == nullptr, console)};
  const std::string target = arguments.target.empty() ? model.target : arguments.target;
  const Table users = read_for(model, arguments, {.needed = {target}});
  const Values labels = checked_labels(users[target]);
  const Predictions predictions = model.predict(users, options);
  const Evaluation evaluation =
      evaluate_scores(labels, predictions.scores(), model.labels.whale_threshold, arguments.top,
                      options.device->sorter());
  if (arguments.json) return print_json(std::cout, evaluation, count_flags(predictions));
  print_metrics(std::cout, {{model.program.value("name", ""), evaluation}});
  print_details(std::cout, evaluation);
  describe_flags(predictions, console);
}

void run_models(const Arguments& arguments) {
  if (!arguments.model.empty()) {
    std::cout << program::find(arguments.model).dump(2) << '\n';
    return;
  }
  for (const program::Preset& preset : program::kPresets) {
    std::cout << std::left << std::setw(19) << preset.name << preset.description << '\n';
  }
}

void run_demo(const Arguments& arguments) {
  Console console(arguments.quiet);
  const std::shared_ptr<Device> device = open_device(arguments, true, console);

  const Table past = synthetic_game(arguments.users, 2 * arguments.seed);
  const Table fresh = synthetic_game(50000, 2 * arguments.seed + 1);
  const fs::path folder = arguments.out;
  if (!folder.empty()) {
    fs::create_directories(folder);
    write_table(folder / "demo-train.csv", past, Precision::kDouble);
    write_table(folder / "demo-test.csv", fresh, Precision::kDouble);
  }
  console.say(
      "A synthetic game: from each user's first 7 days, predict their spend in the next 60.");
  TrainOptions options = train_options(arguments, console);
  options.target = "ltv";
  options.id = "user";
  options.device = device;
  const Model model = train(past, options);
  describe_training(model, console);

  const auto total = [&](const char* name) {
    return std::accumulate(past[name].numbers().begin(), past[name].numbers().end(), 0.0);
  };
  const double multiplier = total("ltv") / total("spend");
  std::vector<double> baseline;
  for (const double spend : fresh["spend"].numbers()) baseline.push_back(multiplier * spend);
  const Predictions predictions =
      model.predict(fresh, {.threads = arguments.threads, .device = device});
  const auto evaluation_of = [&](const Scores& scores) {
    return evaluate_scores(fresh["ltv"].numbers(), scores, model.labels.whale_threshold);
  };
  std::cout << "New synthetic users; the baseline is first-week spend times "
            << fixed(multiplier, 2) << ".\n";
  print_metrics(std::cout, {{"expltv", evaluation_of(predictions.scores())},
                            {"baseline", evaluation_of({baseline})}});

  if (folder.empty()) return;
  write_table(folder / "demo-scores.csv",
              score_table(fresh, "user", predictions, arguments.quantiles), Precision::kSingle);
  model.save(folder / "demo.baleen");
  console.say("Wrote demo-train.csv, demo-test.csv, demo-scores.csv and demo.baleen to ", folder,
              '.');
}

}  // namespace baleen::cli
