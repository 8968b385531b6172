#pragma once

// What the commands that train share: their options, their table, and what they say of a model.

#include <algorithm>
#include <utility>
#include <vector>

#include "baleen/models/train.hpp"
#include "log_input.hpp"
#include "report.hpp"
#include "shards.hpp"
#include "tidy_table.hpp"

namespace baleen::cli {

inline TrainOptions train_options(const Arguments& arguments, Console& console) {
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
          .model = arguments.model,
          .settings = arguments.settings,
          .whale_threshold = arguments.whale_threshold,
          .time = arguments.split_by_time,
          .gap = arguments.gap,
          .seed = arguments.seed,
          .threads = arguments.threads,
          .progress = show,
          .cluster = arguments.cluster,
          .checkpoint = arguments.checkpoint,
          .checkpoint_seconds = arguments.checkpoint_seconds};
}

inline Table read_training_table(const Arguments& arguments, Console& console) {
  ReadOptions reading{.format = arguments.format,
                      .ignored = arguments.ignore,
                      .keep_others = true,
                      .threads = arguments.threads};
  reading.need_text({arguments.id});
  reading.need_text(arguments.categorical);
  reading.need_amounts({arguments.target, arguments.weight, arguments.exposure});
  reading.need_numbers({arguments.split_by_time});
  for (const std::string& name : reading.ignored)
    require(!std::ranges::contains(reading.needed, name), "column '", name,
            "' cannot be ignored: another option names it");
  reading.need(reading.ignored);
  WholeTable read =
      read_shard(own_inputs(arguments.tables, arguments), reading, *arguments.cluster);
  describe_text_columns(read, console);
  return std::move(read.table);
}

/// Whether users are observed from their own starts, and those are spread over time.
inline bool starts_can_split(const UserTable& users, const Cluster& cluster) {
  std::vector<Micros> starts = cluster.sample(users.starts);
  std::ranges::sort(starts);
  const auto at = [&](int tenths) { return starts[starts.size() * tenths / 10]; };
  return !users.recipe.cutoff && !starts.empty() && at(4) < at(6) && at(6) < at(8) && at(7) < at(9);
}

/// From a table, or from a log, for which it completes the options. With `by_start`, a log is split
/// by its users' starts where it can be.
inline Table training_users(const Arguments& arguments, TrainOptions& options, Console& console,
                            bool by_start = false) {
  if (arguments.log.recipe.user.empty()) return read_training_table(arguments, console);
  UserTable users = read_users(own_inputs(arguments.tables, arguments), recipe_of(arguments),
                               arguments, arguments.categorical, {}, console);
  options = options_for(users, options);
  options.ignore = arguments.ignore;
  if (by_start && options.time.empty() && starts_can_split(users, *arguments.cluster))
    options.time = users.recipe.time;
  if (!options.time.empty() &&
      (options.time == users.recipe.time || options.time == users.recipe.install)) {
    std::vector<double> starts(users.starts.size());
    std::ranges::transform(users.starts, starts.begin(), in_days);
    users.table.add_numbers(options.time, starts);
  }
  return std::move(users.table);
}

inline void describe_training(const Model& model, Console& console) {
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
      console.say("The part '", part.name,
                  "' has too few examples to learn from, and is the constant ", part.constant, '.');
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

}  // namespace baleen::cli
