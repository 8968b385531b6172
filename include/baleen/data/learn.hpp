#pragma once

// The plain way to use one learner on a table: no folds, no calibration, no derived features.

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "baleen/data/horizons.hpp"
#include "baleen/data/splits.hpp"
#include "baleen/data/stand_ins.hpp"

namespace baleen {

/// What to learn from a table. Every column that is not named here is a feature.
struct Task {
  std::string target;
  /// Marks the rows of one user, and a row's oversampled copies, so that none learns from another's
  /// label.
  std::string id{};
  std::string weight{};
  /// The time, or other size, over which the target was counted. The model then gives rates.
  std::string exposure{};
  std::vector<std::string> ignore{};
  /// Columns of numbers that name categories.
  std::vector<std::string> categorical{};
  /// Levels with fewer rows share one id.
  int min_level_rows = 1;
  /// Rows that are not learned from; boosting stops on them.
  Rows validation{};
  std::uint64_t seed = 0;
  /// 0 uses every processor. The model does not depend on it.
  int threads = 0;

  /// The rows to learn from, in order.
  Rows training_rows(const Labels& labels) const {
    std::vector<bool> is_held_out(labels.values.size());
    for (const Row row : validation) {
      require(row < is_held_out.size(), "validation row ", row, " is outside a table of ",
              is_held_out.size(), " rows");
      is_held_out[row] = true;
    }
    Rows rows = labels.counted(all_rows(is_held_out.size()));
    std::erase_if(rows, [&](Row row) { return is_held_out[row]; });
    require(!rows.empty(), "there are no rows to learn from");
    return rows;
  }

  /// Calls work(sample). `keeps_missing` is as in SchemaOptions.
  template <class Work>
  auto on(const Table& table, const Work& work, bool keeps_missing = false) const {
    const Labels labels = Labels::of(table, target, weight, exposure);
    const Rows rows = training_rows(labels);
    const Rows held_out = labels.counted(validation);
    SchemaOptions options{ignore, categorical, min_level_rows, true, keeps_missing};
    options.exclude.append_range(horizon_columns(table, target));
    for (const std::string& name : {id, weight, exposure}) {
      if (!name.empty()) options.exclude.push_back(name);
    }
    ThreadPool pool(threads);
    const Schema schema = Schema::fit(table, rows, options, pool);
    const Inputs inputs = schema.read(table);
    Sample sample{schema, inputs, labels, rows, held_out, pool, seed};
    const Rows groups = id.empty() ? Rows() : Grouping(table[id]).of_row;
    sample.groups = groups;
    return work(sample);
  }
};

/// A learner's model, with what it needs to read a table. Any number of threads may score with one.
template <class Model>
struct Learned {
  Schema schema;
  StandIns stand_ins;
  Model model;

  Outputs outputs(const Table& table, int threads = 0) const {
    ThreadPool pool(threads);
    return stand_ins.average(schema.read(table),
                             [&](const Inputs& inputs) { return model.score(inputs, pool); });
  }

  /// For each row the expected label, its rate, or the chance that it is above 0.
  std::vector<double> predict(const Table& table, int threads = 0) const {
    return std::move(outputs(table, threads)[0]);
  }
};

/// The type of `options`, such as BoostOptions, chooses the learner.
template <class Options>
auto learn(const Table& table, const Task& task, const Options& options) {
  const auto fit = [&](const Sample& sample) {
    auto model = learn(sample, options);
    return Learned<decltype(model)>{sample.schema, StandIns::fit(sample), std::move(model)};
  };
  return task.on(table, fit, requires { options.surrogates; });
}

}  // namespace baleen
