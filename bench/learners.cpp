// The benchmarks of trees and classic learners. Each makes its own synthetic table, unless
// BALEEN_BENCH_TABLES names a folder from compare_learners.py, which the peers read too.

#include <benchmark/benchmark.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include "baleen/classic.hpp"
#include "baleen/trees.hpp"
#include "players.hpp"

namespace baleen::bench {
namespace {

/// A file of doubles for each column. A name that starts with c is a category.
Table read_columns(const std::filesystem::path& folder) {
  Table table;
  for (const auto& file : std::set(std::filesystem::directory_iterator(folder), {})) {
    std::vector<double> values(file.file_size() / sizeof(double));
    std::ifstream(file.path(), std::ios::binary)
        .read(reinterpret_cast<char*>(values.data()),
              static_cast<std::streamsize>(file.file_size()));
    Column column = Column::of_numbers(file.path().filename(), std::move(values));
    table.add(column.name().starts_with('c') ? column.as_categories() : std::move(column));
  }
  return table;
}

struct Tables {
  Table past;
  Table fresh;

  Tables(std::size_t rows, int width) {
    const char* folder = std::getenv("BALEEN_BENCH_TABLES");
    past = folder == nullptr ? players(rows, width, 1) : read_columns(message(folder, "/past"));
    fresh = folder == nullptr ? players(100000, width, 2) : read_columns(message(folder, "/fresh"));
  }
};

double megabytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  double kilobytes = 0;
  for (std::string word; status >> word && word != field;) continue;
  status >> kilobytes;
  return kilobytes / 1024;
}

double tweedie_deviance(Values labels, Values means) {
  double total = 0;
  for (std::size_t i = 0; i < labels.size(); ++i)
    total += 4 * std::pow(std::sqrt(labels[i]) - std::sqrt(means[i]), 2) / std::sqrt(means[i]);
  return total / static_cast<double>(labels.size());
}

const Task kTask{.target = "y"};

/// Times `work` and records the memory that it adds. Returns its last result.
template <class Work>
auto measure(benchmark::State& state, const Work& work) {
  std::ofstream("/proc/self/clear_refs") << 5;  // Starts the peak anew.
  state.counters["input_mb"] = megabytes("VmRSS:");
  std::optional<decltype(work())> result;
  for ([[maybe_unused]] auto iteration : state) {
    result.reset();
    result = work();
  }
  state.counters["added_mb"] = megabytes("VmHWM:") - state.counters["input_mb"];
  return *std::move(result);
}

void fit(benchmark::State& state, std::size_t rows, int width, const auto& options) {
  const Tables tables(rows, width);
  const auto learned = measure(state, [&] { return learn(tables.past, kTask, options); });
  const std::vector<double> scores = learned.predict(tables.fresh);
  const Values labels = tables.fresh["y"].numbers();
  state.counters["quality"] = std::is_same_v<decltype(options), const BoostOptions&>
                                  ? tweedie_deviance(labels, scores)
                                  : *auc(labels, scores);
}

void oversample(benchmark::State& state) {
  const Tables tables(100000, 50);
  Task task = kTask;
  if (tables.past.contains("x49")) task.categorical = {"x47", "x48", "x49"};
  measure(state, [&] { return smote_nc(tables.past, task, {.levels = SmoteLevels::kVote}); });
}

/// Google Benchmark calls a function several times, and the fit is not what is timed.
const std::pair<Table, Learned<TreeModel>>& fitted(TreeShape shape) {
  static std::map<TreeShape, std::pair<Table, Learned<TreeModel>>> models;
  if (!models.contains(shape)) {
    const Tables tables(500000, 100);
    models.emplace(
        shape, std::pair(tables.fresh, learn(tables.past, kTask, BoostOptions{.shape = shape})));
  }
  return models.at(shape);
}

void score(benchmark::State& state, TreeShape shape) {
  const auto& [table, learned] = fitted(shape);
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(learned.predict(table));
  state.counters["rows"] = static_cast<double>(table.rows());
}

void score_one_row(benchmark::State& state) {
  const auto& [table, learned] = fitted(TreeShape::kDepthWise);
  std::vector<std::string> names;
  for (const Column& column : table.columns()) names.push_back(column.name());
  RowScorer scorer(learned, names);
  const std::size_t count = std::min<std::size_t>(table.rows(), 10000);
  std::vector<double> rows;
  for (std::size_t row = 0; row < count; ++row) {
    for (const Column& column : table.columns())
      rows.push_back(column.is_numeric() ? column.numbers()[row]
                                         : scorer.id(column.name(), column.text(row)));
  }
  std::size_t row = 0;
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(scorer({&rows[row * names.size()], names.size()}));
    row = row + 1 == count ? 0 : row + 1;
  }
  state.counters["rows"] = 1;
}

void add(const char* name, const auto& body) {
  benchmark::RegisterBenchmark(name, body)->UseRealTime()->Unit(benchmark::kMicrosecond);
}

[[maybe_unused]] const bool kLearnersAreRegistered = [] {
  using benchmark::State;
  add("fit/boost",
      [](State& state) { fit(state, 500000, 100, BoostOptions{.shape = TreeShape::kDepthWise}); });
  add("fit/boost-oblivious",
      [](State& state) { fit(state, 500000, 100, BoostOptions{.shape = TreeShape::kOblivious}); });
  add("score/boost", [](State& state) { score(state, TreeShape::kDepthWise); });
  add("score/boost-oblivious", [](State& state) { score(state, TreeShape::kOblivious); });
  add("score/one-row", score_one_row);
  add("fit/forest", [](State& state) { fit(state, 100000, 50, ForestOptions()); });
  add("fit/smote", oversample);
  add("fit/svm", [](State& state) {
    fit(state, 20000, 50, SvmOptions{.cost = 1, .gamma = 0.02, .balance = false});
  });
  return true;
}();

}  // namespace
}  // namespace baleen::bench
