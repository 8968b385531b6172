#pragma once

// How one column becomes a network's input. Both kinds are fitted on training rows only, and never
// look at the label.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>

#include <unordered_map>
#include <vector>

#include "baleen/core/rows.hpp"
#include "baleen/data/column.hpp"
#include "baleen/data/names.hpp"

namespace baleen {

/// A number is divided by the column's median size, so that its unit does not matter, passed
/// through a signed logarithm, standardised and clipped. A missing one becomes 0.
struct NumberFeature {
  std::string name;
  double scale = 1;
  double mean = 0;
  double deviation = 1;
  /// The range of the training values. Nothing is extrapolated beyond it.
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();
  /// Whether training saw gaps, in which case a second input marks them.
  bool marks_missing = false;

  static NumberFeature fit(const Column& column, std::span<const Row> rows) {
    NumberFeature feature{column.name()};
    const std::span<const double> values = column.numbers();
    // Moments come from an even sample of the values; the range comes from them all.
    constexpr std::size_t kSample = 200000;
    const std::size_t every = rows.size() / kSample + 1;
    std::vector<double> sample;
    std::size_t skip = 0;
    for (const Row row : rows) {
      feature.marks_missing |= std::isnan(values[row]);
      if (!std::isfinite(values[row])) continue;
      feature.lowest = std::min(feature.lowest, values[row]);
      feature.highest = std::max(feature.highest, values[row]);
      if (skip-- > 0) continue;
      sample.push_back(values[row]);
      skip = every - 1;
    }
    if (sample.empty()) return {.name = column.name(), .lowest = 0, .highest = 0};
    feature.fit_moments(std::move(sample));
    return feature;
  }

  bool is_informative() const { return lowest < highest || marks_missing; }

  float encode(double value, double clip) const {
    if (std::isnan(value)) return 0;
    const double standard = (squash(std::clamp(value, lowest, highest)) - mean) / deviation;
    return static_cast<float>(std::clamp(standard, -clip, clip));
  }

  /// Whether the value lies further outside the training range than that range is wide.
  bool is_extreme(double value) const {
    return value - highest > highest - lowest || lowest - value > highest - lowest;
  }

 private:
  double squash(double value) const {
    const double ratio = std::min(std::abs(value) / scale, std::numeric_limits<double>::max());
    return value == 0 ? 0 : std::copysign(std::log(1 + ratio), value);
  }

  void fit_moments(std::vector<double> sample) {
    std::vector<double> sizes;
    for (const double value : sample) {
      if (value != 0) sizes.push_back(std::abs(value));
    }
    const auto middle = sizes.begin() + static_cast<std::ptrdiff_t>(sizes.size() / 2);
    std::nth_element(sizes.begin(), middle, sizes.end());
    if (!sizes.empty()) scale = *middle;
    const auto count = static_cast<double>(sample.size());
    for (double& value : sample) {
      value = squash(value);
      mean += value / count;
    }
    double variance = 0;
    for (const double value : sample) variance += (value - mean) * (value - mean) / count;
    if (variance > 1e-24) deviation = std::sqrt(variance);
  }
};

/// Each level with enough training rows gets an id; rare and unseen ones share kPooled.
struct CategoryFeature {
  static constexpr std::int32_t kPooled = 0;

  std::string name;
  /// Level i has id i + 1. They are in order of first appearance, so names do not affect a model.
  std::vector<std::string> levels{};

  static CategoryFeature fit(const Column& column, std::span<const Row> rows,
                             std::size_t fewest_rows) {
    if (column.is_numeric()) return fit(column.as_categories(), rows, fewest_rows);
    std::vector<std::size_t> counts(column.levels().size());
    for (const Row row : rows) ++counts[column.codes()[row]];
    fewest_rows = lowered(fewest_rows, counts, rows.size());
    CategoryFeature feature{column.name()};
    for (std::size_t code = 0; code < counts.size(); ++code) {
      const bool is_constant = counts[code] == rows.size();
      if (counts[code] >= fewest_rows && !is_constant)
        feature.levels.push_back(column.levels()[code]);
    }
    return feature;
  }

  bool is_informative() const { return !levels.empty(); }
  int id_count() const { return static_cast<int>(levels.size()) + 1; }

  /// The id of each level of a column of categories.
  std::vector<std::int32_t> ids_of_levels(const Column& column) const {
    std::unordered_map<std::string, std::int32_t> id_of;
    for (int id = 1; id < id_count(); ++id) id_of.emplace(levels[id - 1], id);
    for (int id = 1; id < id_count(); ++id) id_of.emplace(plain_spelling(levels[id - 1]), id);
    std::vector<std::int32_t> ids;
    for (const std::string& level : column.levels()) {
      const auto known = id_of.find(id_of.contains(level) ? level : plain_spelling(level));
      ids.push_back(known == id_of.end() ? kPooled : known->second);
    }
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
  static std::string plain_spelling(const std::string& level) {
    if (name_key(level) == "true") return "1";
    if (name_key(level) == "false") return "0";
    return level.ends_with(".0") && parse_number(level) ? level.substr(0, level.size() - 2) : level;
  }
};

}  // namespace baleen
