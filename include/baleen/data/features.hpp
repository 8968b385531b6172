#pragma once

// What training saw of one column. Both kinds are fitted on training rows only, and never look at
// the label.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "baleen/core/rows.hpp"
#include "baleen/data/level_index.hpp"
#include "baleen/data/names.hpp"
#include "baleen/data/shards.hpp"

namespace baleen {

struct NumberFeature {
  std::string name;
  /// The range of the finite training values.
  double lowest = 0;
  double highest = 0;
  bool has_gaps = false;

  static NumberFeature fit(const Column& column, std::span<const Row> rows,
                           const Cluster& cluster) {
    const std::span<const double> values = column.numbers();
    double lowest = std::numeric_limits<double>::infinity();
    double highest = -lowest;
    bool has_gaps = false;
    for (const Row row : rows) {
      const double value = values[row];
      if (value >= lowest && value <= highest) continue;
      has_gaps |= std::isnan(value);
      if (!std::isfinite(value)) continue;
      lowest = std::min(lowest, value);
      highest = std::max(highest, value);
    }
    lowest = cluster.min(lowest), highest = cluster.max(highest), has_gaps = cluster.any(has_gaps);
    if (lowest > highest) return {column.name()};
    return {column.name(), lowest, highest, has_gaps};
  }

  bool is_informative() const { return lowest < highest || has_gaps; }

  /// Whether the value lies further outside the training range than that range is wide.
  bool is_extreme(double value) const {
    return std::max(value - highest, lowest - value) > highest - lowest;
  }
};

/// Each level with enough training rows gets an id; rare and unseen ones share kPooled.
struct CategoryFeature {
  static constexpr std::int32_t kPooled = 0;

  std::string name;
  /// Level i has id i + 1. They are in order of first appearance, so names do not affect a model.
  std::vector<std::string> levels{};

  static CategoryFeature fit(const Column& column, std::span<const Row> rows,
                             std::size_t fewest_rows, const Cluster& cluster) {
    if (column.is_numeric()) return fit(column.as_categories(), rows, fewest_rows, cluster);
    std::vector<std::size_t> own(column.levels().size());
    for (const Row row : rows) ++own[column.codes()[row]];
    const auto [names, counts] = joined_counts(column.levels(), std::move(own), cluster);
    const std::size_t total = cluster.count(rows.size());
    fewest_rows = lowered(fewest_rows, counts, total);
    CategoryFeature feature{column.name()};
    for (std::size_t code = 0; code < counts.size(); ++code) {
      const bool is_constant = counts[code] == total;
      if (counts[code] >= fewest_rows && !is_constant) feature.levels.push_back(names[code]);
    }
    return feature;
  }

  bool is_informative() const { return !levels.empty(); }
  int id_count() const { return static_cast<int>(levels.size()) + 1; }

  /// Finds the id of a level, also in another spelling. A look-up allocates nothing.
  class Index {
   public:
    explicit Index(const CategoryFeature& feature) : ids_(feature.levels.size()) {
      for (int id = 1; id < feature.id_count(); ++id) ids_.add(feature.levels[id - 1], id);
      for (int id = 1; id < feature.id_count(); ++id)
        ids_.add(plain_spelling(feature.levels[id - 1]), id);
    }

    std::int32_t operator()(std::string_view level) const {
      const std::int32_t id = ids_.find(level);
      return id != LevelIndex::kNone ? id : std::max(kPooled, ids_.find(plain_spelling(level)));
    }

    template <class Text>
    void find_all(std::span<const Text> texts, std::int32_t* ids) const {
      for (std::size_t i = 0; i < texts.size(); ++i) ids[i] = ids_.guess(texts[i]);
      for (std::size_t i = 0; i < texts.size(); ++i) {
        if (ids[i] == LevelIndex::kNone) ids[i] = (*this)(texts[i]);
      }
    }

   private:
    LevelIndex ids_;
  };

  /// The id of each row of a column.
  std::vector<std::int32_t> ids_of_rows(const Column& column) const {
    if (column.is_numeric()) return ids_of_rows(column.as_categories());

    std::vector<std::int32_t> of_levels(column.levels().size());
    Index(*this).find_all<std::string>(column.levels(), of_levels.data());
    std::vector<std::int32_t> ids(column.size());
    std::ranges::transform(column.codes(), ids.begin(), [&](int code) { return of_levels[code]; });
    return ids;
  }

 private:
  /// Where most rows lie in levels of middling size, such as a hundred equal campaigns, those
  /// levels are the column's meaning: the limit drops, as far as 20 rows, until 80% of the rows
  /// keep theirs.
  static std::size_t lowered(std::size_t limit, std::vector<std::size_t> counts, std::size_t rows) {
    constexpr std::size_t kLowest = 20;
    std::ranges::sort(counts, std::greater());
    std::size_t covered = 0;
    for (const std::size_t count : counts) {
      if (count < kLowest) break;
      covered += count;
      if (5 * covered >= 4 * rows) return std::min(limit, count);
    }
    return limit;
  }

  /// Exports spell one value as 1, 1.0 or True.
  static std::string_view plain_spelling(std::string_view level) {
    if (has_key(level, "true")) return "1";
    if (has_key(level, "false")) return "0";
    return level.ends_with(".0") && parse_number(level) ? level.substr(0, level.size() - 2) : level;
  }
};

}  // namespace baleen
