#pragma once

#include <algorithm>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "baleen/core/thread_pool.hpp"
#include "baleen/data/features.hpp"
#include "baleen/data/inputs.hpp"
#include "baleen/data/names.hpp"
#include "baleen/data/series.hpp"

namespace baleen {

/// Reasons to trust a row's score less; a row's flags are a sum of these.
enum RowFlag : std::uint8_t {
  /// A category had a level that was rare or unseen in training.
  kPooledLevel = 1,
  /// A number lay far outside the training range, and was read as the end of that range.
  kExtremeNumber = 2,
  /// The score reached the model's bound.
  kCapped = 4,
  /// A number was missing in a column that had no gaps in training.
  kMissingNumber = 8,
  /// The log ended before the user had been observed for long enough.
  kYoungUser = 16,
};

struct SchemaOptions {
  /// Columns that are not features, such as the label and the id.
  std::vector<std::string> exclude{};
  /// Columns of numbers that name categories.
  std::vector<std::string> categorical{};
  /// A level is pooled if it has fewer rows than this and than 2% of the table, or fewer than 5.
  int min_level_rows = 200;
  /// Takes the columns as they are: no summaries of daily series, and row numbers stay.
  bool verbatim = false;
  /// Makes a missing category a level however rare it is, so that a model can tell it from a new
  /// one.
  bool keeps_missing = false;
};

/// Which columns a model reads, matched by name. Features are numbered with the numbers first.
struct Schema {
  std::vector<DailySeries> series;
  /// By name, so that the order of a table's columns does not affect a model. The numbers include
  /// the summaries of the series.
  std::vector<NumberFeature> numbers;
  std::vector<CategoryFeature> categories;
  int min_level_rows = 0;
  /// Columns that were constant, numbered the rows, or had only rare levels.
  std::vector<std::string> unused;

  static Schema fit(const Table& table, std::span<const Row> rows, const SchemaOptions& options,
                    ThreadPool& pool, const Cluster& cluster = kAlone) {
    for (const std::string& name : options.exclude) (void)table[name];
    for (const std::string& name : options.categorical) (void)table[name];
    require(options.min_level_rows > 0, "min_level_rows must be positive");
    Schema schema;
    schema.min_level_rows = std::min(
        options.min_level_rows, std::max(5, static_cast<int>(cluster.count(rows.size()) / 50)));
    const auto is_feature = [&](const std::string& name) {
      return !std::ranges::contains(options.exclude, name);
    };
    const auto is_number_feature = [&](const std::string& name) {
      return is_feature(name) && table[name].is_numeric() &&
             !std::ranges::contains(options.categorical, name);
    };
    std::vector<const Column*> numbers;
    for (const Column& column : table.columns()) {
      if (!is_feature(column.name())) continue;
      if (!is_number_feature(column.name())) {
        schema.categories.push_back(
            CategoryFeature::fit(column, rows, schema.min_level_rows, cluster));
      } else if (!options.verbatim && counts_rows(column.numbers(), cluster)) {
        schema.unused.push_back(column.name());
      } else {
        numbers.push_back(&column);
      }
    }
    if (!options.verbatim) schema.series = DailySeries::find(table, is_number_feature);
    const Table summaries = schema.summarize(table);
    for (const Column& column : summaries.columns()) numbers.push_back(&column);
    schema.numbers.resize(numbers.size());
    cluster.run(pool, static_cast<int>(numbers.size()), [&](int i, int /*thread*/) {
      schema.numbers[i] = NumberFeature::fit(*numbers[i], rows, cluster);
    });
    schema.keep_informative(schema.numbers);
    schema.keep_informative(schema.categories);
    for (CategoryFeature& feature : schema.categories) {
      if (options.keeps_missing && !std::ranges::contains(feature.levels, ""))
        feature.levels.emplace_back();
    }
    std::ranges::sort(schema.unused);
    require(schema.size() > 0, "the table has no usable feature",
            schema.unused.empty() ? "" : "; constant, a row number, or only rare levels: ",
            listed(schema.unused));
    return schema;
  }

  int size() const { return static_cast<int>(numbers.size() + categories.size()); }
  bool is_category(int feature) const { return std::cmp_greater_equal(feature, numbers.size()); }
  const CategoryFeature& category(int feature) const {
    return categories[feature - numbers.size()];
  }
  const std::string& name(int feature) const {
    return is_category(feature) ? category(feature).name : numbers[feature].name;
  }

  /// The feature of this name, or -1.
  int find(const std::string& wanted) const {
    for (int feature = 0; feature < size(); ++feature) {
      if (name(feature) == wanted) return feature;
    }
    return -1;
  }

  /// How many ids each category has.
  std::vector<int> id_counts() const {
    std::vector<int> counts(categories.size());
    std::ranges::transform(categories, counts.begin(), &CategoryFeature::id_count);
    return counts;
  }

  /// The columns of numbers that a table must have.
  std::vector<std::string> number_columns() const {
    std::set<std::string> names;
    Table days;
    for (const DailySeries& each : series) {
      for (const std::string& day : each.days) {
        if (names.insert(day).second) days.add(Column::of_numbers(day));
      }
    }
    const Table summaries = summarize(days);
    for (const NumberFeature& feature : numbers) {
      if (!summaries.contains(feature.name)) names.insert(feature.name);
    }
    return {names.begin(), names.end()};
  }

  Inputs read(const Table& table) const {
    const auto summaries = std::make_shared<const Table>(summarize(table));
    Inputs inputs{.rows = table.rows(), .storage = {summaries}};
    for (const NumberFeature& feature : numbers) {
      const Table& home = summaries->contains(feature.name) ? *summaries : table;
      inputs.numbers.push_back(home[feature.name].numbers());
    }
    for (const CategoryFeature& feature : categories)
      inputs.ids.push_back(inputs.hold(feature.ids_of_rows(table[feature.name])));
    return inputs;
  }

  /// The sum of each row's RowFlags.
  std::vector<std::uint8_t> flags(const Inputs& inputs, ThreadPool& pool) const {
    std::vector<std::uint8_t> result(inputs.rows);
    pool.run_blocks(inputs.rows, 4096, [&](std::size_t first, std::size_t end, int /*thread*/) {
      add_flags(inputs, first, end, result.data());
    });
    return result;
  }

  void add_flags(const Inputs& inputs, std::size_t first, std::size_t end, std::uint8_t* to) const {
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const NumberFeature& feature = numbers[i];
      const double* values = inputs.numbers[i].data();
      for (std::size_t row = first; row < end; ++row) {
        if (values[row] >= feature.lowest && values[row] <= feature.highest) continue;
        if (feature.is_extreme(values[row])) to[row] |= kExtremeNumber;
        if (!feature.has_gaps && std::isnan(values[row])) to[row] |= kMissingNumber;
      }
    }
    for (const std::span<const std::int32_t> ids : inputs.ids) {
      for (std::size_t row = first; row < end; ++row)
        to[row] |= ids[row] == CategoryFeature::kPooled ? kPooledLevel : 0;
    }
  }

  /// A row number tells only how the file was sorted, which may be by the label.
  static bool counts_rows(std::span<const double> values, const Cluster& cluster) {
    const auto skips = [](double a, double b) { return b != a + 1; };
    return cluster.count(values.size()) >= 10 &&
           cluster.all(std::ranges::adjacent_find(values, skips) == values.end());
  }

 private:
  template <class Feature>
  void keep_informative(std::vector<Feature>& features) {
    for (const Feature& feature : features) {
      if (!feature.is_informative()) unused.push_back(feature.name);
    }
    std::erase_if(features, [](const Feature& feature) { return !feature.is_informative(); });
    std::ranges::sort(features, {}, [](const Feature& feature) {
      return std::pair(name_key(feature.name), feature.name);
    });
  }

  Table summarize(const Table& table) const {
    Table summaries;
    for (const DailySeries& each : series) each.summarize(table, summaries);
    return summaries;
  }
};

}  // namespace baleen
