#pragma once

// A sample's features as codes. Code 0 is a missing number, a number's other codes rise with it,
// and a category's code is its id + 1. Rows are renumbered: the sample's own, then any others.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "baleen/core/aligned.hpp"
#include "baleen/core/radix_sort.hpp"
#include "baleen/core/random.hpp"
#include "baleen/trees/grow/target_statistics.hpp"
#include "baleen/trees/thresholds.hpp"

namespace baleen::trees {

struct BinnedFeature {
  bool is_category = false;
  /// Whether it was made for the exact finder, so that each distinct number has a code.
  bool is_exact = false;
  int codes = 0;
  /// If exact, the number of each code from 1 on; else the threshold above each.
  std::vector<double> marks{};
  /// One of these holds each row's code.
  AlignedVector<std::uint8_t> bytes{};
  Ids wide{};

  bool is_narrow() const { return wide.empty(); }

  int code_of(Row row) const { return is_narrow() ? bytes[row] : wide[row]; }

  /// A value with this row's code, which every rule grown on these bins places as it does the row.
  double typical_value(Row row) const { return value_of_code(code_of(row)); }

  double value_of_code(int code) const {
    if (is_category) return code - 1;
    return code == 0   ? kMissing
           : code == 1 ? -std::numeric_limits<double>::infinity()
                       : marks[code - 2];
  }

  /// The last code on the low side, of a cut between two that no row of a node lies between.
  int cut(int low, int high) const { return is_exact || low == 0 ? low : (low + high - 1) / 2; }

  double threshold(int low, int high) const {
    if (low == 0) return -std::numeric_limits<double>::infinity();
    return is_exact ? between(marks[low - 1], marks[high - 1]) : marks[cut(low, high) - 1];
  }
};

/// With the threshold that parts missing values from all others, this many fit a byte.
inline constexpr int kMostBins = Thresholds::kMost;

struct BinOptions {
  int bins = kMostBins;
  /// A category with more levels is replaced by its target statistics.
  int native_levels = 0;
};

struct Bins {
  std::size_t rows = 0;
  std::vector<BinnedFeature> features{};
  /// As in TreeSum.
  std::vector<std::vector<double>> level_values{};

  /// With `blank_is_missing`, a category's empty level gets code 0.
  static Bins exact(const Sample& sample, bool blank_is_missing) {
    return each_feature(sample, sample.rows, [&](int feature, Bins& /*bins*/) {
      if (!sample.schema.is_category(feature))
        return ranks(picked(sample.inputs.numbers[feature], sample.rows));
      BinnedFeature result = ids(sample, feature, sample.rows);
      result.is_exact = true;
      const std::vector<std::string>& levels = sample.schema.category(feature).levels;
      const auto blank = std::ranges::find(levels, "") - levels.begin() + 2;
      if (blank_is_missing) std::ranges::replace(result.wide, blank, 0);
      return result;
    });
  }

  /// The thresholds come from the sample's own rows, with which `rows` must start.
  static Bins by_quantiles(const Sample& sample, std::span<const Row> rows,
                           const BinOptions& options) {
    require(options.bins >= 2 && options.bins <= kMostBins, "bins must be from 2 to ", kMostBins,
            ", not ", options.bins);
    const std::size_t own = sample.rows.size();
    return each_feature(sample, rows, [&](int feature, Bins& bins) {
      if (!sample.schema.is_category(feature)) {
        const std::span<const double> values = sample.inputs.numbers[feature];
        const NumberFeature& seen = sample.schema.numbers[feature];
        return quantiles([&](std::size_t i) { return values[rows[i]]; }, own, rows.size(),
                         options.bins, {seen.lowest, seen.highest}, sample.cluster());
      }
      if (std::cmp_less_equal(sample.schema.category(feature).levels.size(), options.native_levels))
        return narrowed(ids(sample, feature, rows));
      const std::size_t category = feature - sample.schema.numbers.size();
      const TargetStatistics statistics(sample, category);
      bins.level_values[category] = statistics.of_ids;
      const auto value_of = [&](std::size_t i) {
        return i < own ? statistics.of_rows[i]
                       : statistics.of_ids[sample.inputs.ids[category][rows[i]]];
      };
      return quantiles(value_of, own, rows.size(), options.bins, {}, sample.cluster());
    });
  }

  int size() const { return static_cast<int>(features.size()); }

 private:
  template <class Make>
  static Bins each_feature(const Sample& sample, std::span<const Row> rows, const Make& make) {
    Bins bins{rows.size(), std::vector<BinnedFeature>(sample.schema.size()),
              std::vector<std::vector<double>>(sample.schema.categories.size())};
    sample.cluster().run(sample.pool, bins.size(), [&](int feature, int /*thread*/) {
      bins.features[feature] = make(feature, bins);
    });
    return bins;
  }

  static BinnedFeature ids(const Sample& sample, int feature, std::span<const Row> rows) {
    const auto column = sample.inputs.ids[feature - sample.schema.numbers.size()];
    BinnedFeature result{.is_category = true,
                         .codes = sample.schema.category(feature).id_count() + 1,
                         .wide = Ids(rows.size())};
    std::ranges::transform(rows, result.wide.begin(), [&](Row row) { return column[row] + 1; });
    return result;
  }

  static BinnedFeature narrowed(BinnedFeature feature) {
    if (feature.codes > 256) return feature;
    feature.bytes.assign(feature.wide.begin(), feature.wide.end());
    feature.wide = Ids();
    return feature;
  }

  static BinnedFeature ranks(const std::vector<double>& values) {
    std::vector<std::pair<double, Row>> order, scratch;
    for (Row row = 0; row < values.size(); ++row) {
      if (!std::isnan(values[row])) order.emplace_back(values[row], row);
    }
    radix_sort(order, scratch, [](const auto& each) { return order_key(each.first); });
    BinnedFeature result{.is_exact = true, .wide = Ids(values.size())};
    for (const auto& [value, row] : order) {
      if (result.marks.empty() || result.marks.back() != value) result.marks.push_back(value);
      result.wide[row] = static_cast<std::int32_t>(result.marks.size());
    }
    result.codes = static_cast<int>(result.marks.size()) + 1;
    return result;
  }

  /// `ends` are values that must not be missed, such as the 1 of a rare flag.
  template <class ValueOf>
  static BinnedFeature quantiles(const ValueOf& value_of, std::size_t own, std::size_t rows,
                                 int bins, std::initializer_list<double> ends,
                                 const Cluster& cluster) {
    constexpr std::size_t kSample = 1 << 16;
    const std::size_t stretch = (cluster.count(own) - 1) / kSample + 1;
    std::vector<double> sample;
    Random random;  // An even step could fall in with a pattern in the rows.
    for (std::size_t first = 0; first < own; first += stretch) {
      const double value = value_of(first + random.below(std::min(stretch, own - first)));
      if (!std::isnan(value)) sample.push_back(value);
    }
    sample = cluster.joined(std::move(sample));
    sample.insert(sample.end(), ends);
    std::vector<double> scratch;
    radix_sort(sample, scratch, order_key);
    BinnedFeature result{.marks = even_marks(sample, bins)};
    result.codes = static_cast<int>(result.marks.size()) + 2;
    result.bytes.resize(rows);
    const Thresholds thresholds(result.marks);
    std::array<double, 1024> block{};
    for (std::size_t first = 0; first < rows; first += block.size()) {
      const std::size_t count = std::min(block.size(), rows - first);
      for (std::size_t i = 0; i < count; ++i) block[i] = value_of(first + i);
      thresholds.find({block.data(), count}, &result.bytes[first]);
    }
    return result;
  }

  /// A value that fills a bin alone, such as a spend of 0, gets one; the others share the rest.
  static std::vector<double> even_marks(const std::vector<double>& sorted, std::size_t bins) {
    std::vector<std::size_t> counts;
    for (std::size_t i = 0; i < sorted.size(); ++i)
      i > 0 && sorted[i] == sorted[i - 1] ? ++counts.back() : counts.emplace_back(1);
    const auto is_heavy = [&](std::size_t count) { return count * bins >= sorted.size(); };
    std::size_t light_left = sorted.size(), heavy_left = 0;
    for (const std::size_t count : counts) {
      light_left -= is_heavy(count) ? count : 0;
      heavy_left += is_heavy(count) ? 1 : 0;
    }
    std::vector<double> marks;
    for (std::size_t i = 0, end = 0, filled = 0; i + 1 < counts.size(); ++i) {
      const std::size_t bins_left = bins - marks.size();
      end += counts[i];
      is_heavy(counts[i]) ? --heavy_left : filled += counts[i];
      const bool is_full =
          is_heavy(counts[i]) || counts.size() - i <= bins_left ||
          (bins_left > heavy_left + 1 &&
           (is_heavy(counts[i + 1]) || filled * (bins_left - heavy_left) >= light_left));
      if (!is_full || bins_left == 1) continue;
      marks.push_back(between(sorted[end - 1], sorted[end]));
      light_left -= std::exchange(filled, 0);
    }
    return marks;
  }
};

}  // namespace baleen::trees
