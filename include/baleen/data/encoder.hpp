#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "baleen/core/dataset.hpp"
#include "baleen/core/random.hpp"
#include "baleen/core/thread_pool.hpp"
#include "baleen/data/features.hpp"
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
};

struct EncoderOptions {
  /// Columns that are not features, such as the label and the id.
  std::vector<std::string> exclude{};
  /// Columns of numbers that name categories.
  std::vector<std::string> categorical{};
  /// A level is pooled if it has fewer rows than this and than 2% of the table, or fewer than 5.
  int min_level_rows = 200;
  /// In standard deviations.
  double clip = 12;
};

/// Rows of a table as a network reads them.
struct Encoded {
  Floats numbers;
  Ids categories;
  std::vector<std::uint8_t> flags;
};

/// Turns tables into the fields "numbers" and "categories". Columns are matched by name. Each field
/// has at least one column, of zeros if the table has none of its kind.
struct Encoder {
  std::vector<DailySeries> series;
  /// By name, so that the order of a table's columns does not affect a model. The numbers include
  /// the summaries of the series.
  std::vector<NumberFeature> numbers;
  std::vector<CategoryFeature> categories;
  double clip = 0;
  int min_level_rows = 0;
  /// Columns that were constant, numbered the rows, or had only rare levels.
  std::vector<std::string> unused;

  static Encoder fit(const Table& table, std::span<const Row> rows,
                     const EncoderOptions& options = {}) {
    for (const std::string& name : options.exclude) (void)table[name];
    for (const std::string& name : options.categorical) (void)table[name];
    require(options.clip > 0 && options.min_level_rows > 0,
            "clip and min_level_rows must be positive");
    Encoder encoder;
    encoder.clip = options.clip;
    encoder.min_level_rows =
        std::min(options.min_level_rows, std::max(5, static_cast<int>(rows.size() / 50)));
    const auto keep = [&](auto feature, auto& kept) {
      feature.is_informative() ? kept.push_back(std::move(feature))
                               : encoder.unused.push_back(feature.name);
    };
    const auto is_feature = [&](const std::string& name) {
      return std::ranges::count(options.exclude, name) == 0;
    };
    const auto is_number_feature = [&](const std::string& name) {
      return is_feature(name) && table[name].is_numeric() &&
             std::ranges::count(options.categorical, name) == 0;
    };
    for (const Column& column : table.columns()) {
      if (is_number_feature(column.name()) && counts_rows(column.numbers())) {
        encoder.unused.push_back(column.name());
      } else if (is_number_feature(column.name())) {
        keep(NumberFeature::fit(column, rows), encoder.numbers);
      } else if (is_feature(column.name())) {
        keep(CategoryFeature::fit(column, rows, encoder.min_level_rows), encoder.categories);
      }
    }
    encoder.series = DailySeries::find(table, is_number_feature);
    for (const Table summaries = encoder.summarize(table);
         const Column& column : summaries.columns()) {
      keep(NumberFeature::fit(column, rows), encoder.numbers);
    }
    const auto by_name = [](const auto& feature) {
      return std::pair(name_key(feature.name), feature.name);
    };
    std::ranges::sort(encoder.numbers, {}, by_name);
    std::ranges::sort(encoder.categories, {}, by_name);
    require(!encoder.numbers.empty() || !encoder.categories.empty(),
            "the table has no usable feature",
            encoder.unused.empty() ? "" : "; constant, a row number, or only rare levels: ",
            listed(encoder.unused));
    return encoder;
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

  int number_width() const {
    const auto marks = std::ranges::count(numbers, true, &NumberFeature::marks_missing);
    return std::max(1, static_cast<int>(numbers.size() + marks));
  }

  /// How many ids each column of "categories" has.
  std::vector<int> id_counts() const {
    std::vector<int> counts(std::max<std::size_t>(1, categories.size()), 1);
    std::ranges::transform(categories, counts.begin(), &CategoryFeature::id_count);
    return counts;
  }

  Encoded encode(const Table& table, ThreadPool& pool) const {
    const Sources sources = find_sources(table);
    const std::size_t rows = table.rows();
    Encoded encoded{Floats(rows * number_width()), Ids(rows * id_counts().size()),
                    std::vector<std::uint8_t>(rows)};
    constexpr std::size_t kBlock = 512;
    pool.run(static_cast<int>((rows + kBlock - 1) / kBlock), [&](int block, int /*thread*/) {
      encode_rows(sources, block * kBlock, std::min(rows, (block + 1) * kBlock), encoded);
    });
    return encoded;
  }

  /// Hides the level of a few random rows, so that each column's pooled id has as many training
  /// rows as any other. It then stands for an average user, where it would have stayed untrained.
  void train_pooled_ids(Encoded& encoded, std::span<const Row> rows, std::uint64_t seed) const {
    for (std::size_t column = 0; column < categories.size(); ++column) {
      const auto id_of = [&](Row row) -> auto& {
        return encoded.categories[row * categories.size() + column];
      };
      auto pooled = std::ranges::count(rows, CategoryFeature::kPooled, id_of);
      Random random(seed, column);
      for (; pooled < min_level_rows; ++pooled)
        id_of(rows[random.below(rows.size())]) = CategoryFeature::kPooled;
    }
  }

  Dataset dataset(Encoded&& encoded) const {
    Dataset data;
    data.add_numbers("numbers", std::move(encoded.numbers), number_width());
    data.add_ids("categories", std::move(encoded.categories), static_cast<int>(id_counts().size()));
    return data;
  }

 private:
  struct Sources {
    std::vector<std::span<const double>> values;
    std::vector<std::span<const std::int32_t>> codes;
    std::vector<std::vector<std::int32_t>> ids_of_levels;
    std::deque<Column> converted;
    Table summaries;
  };

  /// A row number tells only how the file was sorted, which may be by the label.
  static bool counts_rows(std::span<const double> values) {
    return values.size() >= 10 && std::ranges::adjacent_find(values, [](double a, double b) {
                                    return b != a + 1;
                                  }) == values.end();
  }

  Table summarize(const Table& table) const {
    Table summaries;
    for (const DailySeries& each : series) each.summarize(table, summaries);
    return summaries;
  }

  Sources find_sources(const Table& table) const {
    Sources sources;
    sources.summaries = summarize(table);
    for (const NumberFeature& feature : numbers) {
      const Table& home = sources.summaries.contains(feature.name) ? sources.summaries : table;
      sources.values.push_back(home[feature.name].numbers());
    }
    for (const CategoryFeature& feature : categories) {
      const Column* column = &table[feature.name];
      if (column->is_numeric()) column = &sources.converted.emplace_back(column->as_categories());
      sources.codes.push_back(column->codes());
      sources.ids_of_levels.push_back(feature.ids_of_levels(*column));
    }
    return sources;
  }

  void encode_rows(const Sources& sources, std::size_t first, std::size_t end,
                   Encoded& encoded) const {
    const std::size_t width = number_width();
    for (std::size_t i = 0, place = 0; i < numbers.size();
         place += numbers[i++].marks_missing ? 2 : 1) {
      for (std::size_t row = first; row < end; ++row) {
        const double value = sources.values[i][row];
        float* inputs = &encoded.numbers[row * width + place];
        inputs[0] = numbers[i].encode(value, clip);
        if (std::isnan(value) && numbers[i].marks_missing) inputs[1] = 1;
        if (std::isnan(value) && !numbers[i].marks_missing) encoded.flags[row] |= kMissingNumber;
        if (numbers[i].is_extreme(value)) encoded.flags[row] |= kExtremeNumber;
      }
    }
    for (std::size_t i = 0; i < categories.size(); ++i) {
      for (std::size_t row = first; row < end; ++row) {
        const std::int32_t id = sources.ids_of_levels[i][sources.codes[i][row]];
        encoded.categories[row * categories.size() + i] = id;
        if (id == CategoryFeature::kPooled) encoded.flags[row] |= kPooledLevel;
      }
    }
  }
};

}  // namespace baleen
