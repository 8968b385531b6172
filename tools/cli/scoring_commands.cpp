// The commands that read a model: predict, evaluate, explain and models.

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <numeric>

#include "baleen/eval/report.hpp"
#include "baleen/models/program/program.hpp"
#include "check_output.hpp"
#include "device.hpp"
#include "explanation.hpp"
#include "log_input.hpp"
#include "report.hpp"
#include "score_table.hpp"
#include "shards.hpp"

namespace baleen::cli {
namespace {

std::vector<std::string> category_names(const Model& model) {
  std::vector<std::string> names(model.source().categories.size());
  std::ranges::transform(model.source().categories, names.begin(), &CategoryFeature::name);
  return names;
}

ReadOptions reading_for(const Model& model, const Arguments& arguments) {
  ReadOptions reading{.format = arguments.format, .threads = arguments.threads};
  reading.need_numbers(model.source().number_columns());
  reading.need_numbers({model.exposure});
  reading.need_text(category_names(model));
  return reading;
}

/// A model that was trained on a log takes either a log or its features.
bool is_log(const Model& model, const InputFiles& inputs, const Arguments& arguments) {
  const LogArguments& log = arguments.log;
  const bool lacks_features =
      model.recipe && !inputs.empty() &&
      !has_columns(inputs[0], arguments.format, model.source().number_columns());
  if (arguments.cluster->any(lacks_features)) return true;
  require(log.cutoff.empty() && log.start.empty() && log.end.empty() && log.installs.empty() &&
              log.rates.empty(),
          "--cutoff, --start, --end, --installs and --rates are for a log, and a model that was "
          "trained on one");
  return false;
}

void describe_flags(const FlagCounts& flags, std::size_t rows, Console& console) {
  for (const auto& [name, count] : flags) {
    if (count > 0) console.say(count, " of ", rows, " rows are flagged ", name, '.');
  }
}

/// Scores a table part by part.
class Scoring {
 public:
  Scoring(const Model& model, const Arguments& arguments, TakeTable write)
      : model_(model), arguments_(arguments), write_(std::move(write)) {}

  /// If `id` is empty, rows are numbered from 1.
  void add(const Table& users, const std::string& id, const Predictions& predictions) {
    if (users.rows() == 0) return;
    Column numbers = Column::of_categories("row");
    for (std::size_t row = 1; id.empty() && row <= users.rows(); ++row)
      numbers.append(std::to_string(rows_ + row));
    Table scores = score_table(id.empty() ? numbers : users[id], predictions, arguments_.quantiles);
    if (arguments_.contributions) add_contributions(scores, model_, users, arguments_.threads);
    arguments_.whales > 0 ? keep_whales(scores) : write_(scores);
    rows_ += users.rows();
    total_ = std::accumulate(predictions.ltv.begin(), predictions.ltv.end(), total_);
    FlagCounts counts = count_flags(predictions);
    for (std::size_t i = 0; i < flags_.size(); ++i) counts[i].second += flags_[i].second;
    flags_ = counts;
  }

  void finish(Console& console) {
    const Cluster& cluster = *arguments_.cluster;
    if (arguments_.whales > 0) {
      keep_whales(whole_table(std::exchange(whales_, {}), cluster));
      write_(whales_);
    }
    rows_ = cluster.count(rows_);
    require(rows_ > 0, "the files have no rows");
    for (auto& flag : flags_) flag.second = cluster.count(flag.second);
    console.say("Scored ", rows_, " rows; predicted total ", fixed(cluster.sum(total_), 2), '.');
    describe_flags(flags_, rows_, console);
  }

 private:
  void keep_whales(const Table& scores) {
    const auto best_of = [&](const Table& table) {
      const Rows order = sort_on_cpu(
          table[table.contains("whale_score") ? "whale_score" : "predicted_ltv"].numbers());
      return table.take(std::span(order).first(std::min(arguments_.whales, order.size())));
    };
    const Table best = best_of(scores);
    std::vector<Column> columns = whales_.columns();
    for (Column& column : columns) column.append(best[column.name()]);
    whales_ = columns.empty() ? best : best_of(Table(columns));
  }

  const Model& model_;
  const Arguments& arguments_;
  TakeTable write_;
  std::size_t rows_ = 0;
  double total_ = 0;
  FlagCounts flags_ = count_flags({});
  Table whales_;
};

struct LabelledUsers {
  Table table;
  std::string target;
  std::vector<Column> cohorts{};
};

/// Without --cohort, the report takes the model's first categories, and of a log the install week.
LabelledUsers read_labelled(const Model& model, const Arguments& arguments, Console& console) {
  const InputFiles inputs = inputs_at(arguments.tables, arguments.format);
  std::vector<std::string> cohorts = arguments.cohorts;
  if (cohorts.empty())
    cohorts = category_names(model), cohorts.resize(std::min<std::size_t>(cohorts.size(), 3));
  LabelledUsers result{{}, arguments.target.empty() ? model.target : arguments.target};
  if (is_log(model, inputs, arguments)) {
    Recipe recipe = updated(*model.recipe, arguments);
    recipe.earlier_horizons = {};
    std::vector<std::string> as_text = category_names(model);
    if (arguments.cohorts.empty()) cohorts.emplace_back(kInstallWeek);
    for (const std::string& name : cohorts) {
      if (name != kInstallWeek && !std::ranges::contains(recipe.attributes, name) &&
          model.source().find(name) < 0)
        recipe.attributes.push_back(name), as_text.push_back(name);
    }
    UserTable users = read_users(inputs, recipe, arguments, as_text, {}, console);
    if (!users.table.contains(kInstallWeek)) users.table.add(install_weeks(users));
    result.table = std::move(users.table);
  } else {
    ReadOptions reading = reading_for(model, arguments);
    reading.need_numbers({result.target});
    for (const std::string& name : cohorts) {
      if (!std::ranges::contains(reading.needed, name)) reading.need_text({name});
    }
    result.table = read_table(inputs, reading).table;
    // Its tables hold users who have completed only shorter horizons.
    if (program::learns_horizons(model.program))
      result.table = result.table.take(labelled_rows(result.table[result.target]));
  }
  for (const std::string& name : cohorts) result.cohorts.push_back(result.table[name]);
  return result;
}

}  // namespace

void run_predict(const Arguments& arguments) {
  Console console(arguments.quiet);
  check_output(arguments.out, arguments);
  const Model model = Model::load(arguments.model);
  const PredictOptions options{
      arguments.embeddings, arguments.threads,
      open_device(arguments, program::has_network(model.program), console)};
  require(!arguments.contributions || model.trees() != nullptr,
          "only a model of trees gives contributions; train one with --model boost");
  const std::string id = arguments.id.empty() ? model.id : arguments.id;
  require(!std::ranges::contains(model.source().number_columns(), id), "column '", id,
          "' cannot be the id: the model reads it as a number");
  const Cluster& cluster = *arguments.cluster;
  require(cluster.is_alone() || arguments.whales == 0 || !id.empty(),
          "with several ranks, --whales needs --id");
  const InputFiles inputs = own_inputs(arguments.tables, arguments);
  const auto score = [&](const TakeTable& write) {
    Scoring scoring(model, arguments, write);
    if (is_log(model, inputs, arguments)) {
      const LogOptions everyone{.keep_immature = true, .up_to_date = arguments.log.cutoff.empty()};
      const UserTable users = read_users(inputs, updated(*model.recipe, arguments), arguments,
                                         category_names(model), everyone, console);
      scoring.add(users.table, UserTable::kId, model.predict(users, options));
    } else {
      ReadOptions reading = reading_for(model, arguments);
      reading.need_text({id});
      reading.may_be_empty = !cluster.is_alone();
      stream_table(inputs, reading, [&](const Table& users) {
        scoring.add(users, id, model.predict(users, options));
      });
    }
    scoring.finish(console);
  };
  const WriteOptions writing{.precision = Precision::kSingle, .threads = arguments.threads};
  // The whales are one list, which the first rank writes.
  if (arguments.whales > 0 && cluster.rank() > 0) return score([](const Table& /*whales*/) {});
  describe_guarded(arguments.whales > 0 ? write_parts(arguments.out, writing, score)
                                        : write_shard(arguments, writing, score),
                   console);
}

void run_evaluate(const Arguments& arguments) {
  Console console(arguments.quiet);
  if (!arguments.out.empty()) check_output(arguments.out, arguments);
  const Model model = Model::load(arguments.model);
  const PredictOptions options{
      .threads = arguments.threads,
      .device = open_device(arguments, program::has_network(model.program), console)};
  const LabelledUsers users = read_labelled(model, arguments, console);
  const Values labels = checked_labels(users.table[users.target]);
  const Predictions predictions = model.predict(users.table, options);
  const Evaluation evaluation =
      evaluate_scores(labels, predictions.scores(), model.labels.whale_threshold, arguments.top,
                      options.device->sorter());
  if (!arguments.out.empty())
    write_file(arguments.out, html_report(model, users.table, labels, users.cohorts, options));
  if (arguments.json) return print_json(std::cout, evaluation, count_flags(predictions));
  print_metrics(std::cout, {{model.program.value("name", ""), evaluation}});
  print_details(std::cout, evaluation);
  describe_flags(count_flags(predictions), labels.size(), console);
}

void run_explain(const Arguments& arguments) {
  print_explanation(std::cout, Model::load(arguments.model), arguments.tree, arguments.dot);
}

void run_models(const Arguments& arguments) {
  if (!arguments.model.empty()) {
    std::cout << program::find(arguments.model).dump(2) << '\n';
    return;
  }
  for (const program::Preset& preset : program::presets()) {
    std::cout << std::left << std::setw(19) << preset.name << preset.description
              << std::array{"", " [as specified]",
                            " [after its paper]"}[static_cast<int>(preset.origin)]
              << '\n';
  }
}

}  // namespace baleen::cli
