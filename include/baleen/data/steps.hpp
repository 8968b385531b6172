#pragma once

// Columns as the steps of a sequence: the days of all daily series, or the last purchases.

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "baleen/data/encoder.hpp"

namespace baleen {

struct StepEncoder {
  /// For each channel, its column at each step; empty where it has none.
  std::vector<std::vector<std::string>> columns{};
  /// One for each channel, so that steps can be compared.
  std::vector<NumberScale> scales{};
  /// The channel whose 0 marks an absent step, or -1. A step with no value at all is absent too.
  int presence = -1;

  /// The last `most_steps` days of each series. The series `active` says which are present, if it
  /// is as long as any.
  static StepEncoder of_days(const Schema& schema, std::size_t most_steps) {
    StepEncoder encoder;
    std::size_t longest = 0;
    for (const DailySeries& series : schema.series) longest = std::max(longest, series.days.size());
    for (const auto& [days] : schema.series) {
      if (name_key(days[0]) == "active_d1" && days.size() == longest)
        encoder.presence = encoder.channels();
      encoder.columns.emplace_back(
          days.end() - static_cast<std::ptrdiff_t>(std::min(days.size(), most_steps)), days.end());
    }
    encoder.pad();
    return encoder;
  }

  /// Columns name_s1 ... name_sN, of which the first is the latest purchase.
  static StepEncoder of_purchases(const Schema& schema, std::size_t most_steps) {
    // A column that was constant is not read, but keeps its place.
    std::map<std::string, std::string> by_key;
    for (const std::string& name : schema.unused) by_key[name_key(name)] = "";
    for (const NumberFeature& feature : schema.numbers)
      by_key[name_key(feature.name)] = feature.name;
    StepEncoder encoder;
    for (const auto& [first, any] : by_key) {
      if (!first.ends_with("_s1")) continue;
      std::vector<std::string> names;
      for (std::string key = first; names.size() < most_steps && by_key.contains(key);
           key = message(first.substr(0, first.size() - 1), names.size() + 1))
        names.push_back(by_key.at(key));
      if (std::ranges::count(names, "") < std::ssize(names))
        encoder.columns.push_back(std::move(names));
    }
    encoder.pad();
    return encoder;
  }

  int channels() const { return static_cast<int>(columns.size()); }
  int steps() const { return columns.empty() ? 0 : static_cast<int>(columns[0].size()); }
  /// The floats of a row: for each step its channels, then 1 if it is present.
  int width() const { return steps() * (channels() + 1); }

  bool reads(const std::string& name) const {
    return std::ranges::any_of(
        columns, [&](const auto& names) { return std::ranges::contains(names, name); });
  }

  /// Takes the scales from the present steps of `rows`.
  void fit(const Table& table, std::span<const Row> rows, ThreadPool& pool,
           const Cluster& cluster = kAlone) {
    const View view(*this, table);
    const std::size_t every = cluster.count(rows.size()) * steps() / 200000 + 1;
    scales.resize(columns.size());
    cluster.run(pool, channels(), [&](int channel, int /*thread*/) {
      std::vector<double> sample;
      double lowest = HUGE_VAL, highest = -HUGE_VAL;
      for (int step = 0; step < steps(); ++step) {
        for (std::size_t i = 0; i < rows.size(); ++i) {
          const double value = view.at(channel, step, rows[i]);
          if (!std::isfinite(value) || !view.is_present(step, rows[i])) continue;
          lowest = std::min(lowest, value), highest = std::max(highest, value);
          if (sample.empty() || i % every == 0) sample.push_back(value);
        }
      }
      NumberFeature range{"", cluster.min(lowest), cluster.max(highest)};
      if (range.lowest > range.highest) range = {};
      scales[channel] = NumberScale::fit(range, sample, all_rows(sample.size()), true, cluster);
    });
  }

  Floats encode(const Table& table, double clip, ThreadPool& pool) const {
    const View view(*this, table);
    Floats values(table.rows() * width());
    pool.run_blocks(table.rows(), 256, [&](std::size_t first, std::size_t end, int /*thread*/) {
      write(view, first, end, clip, values.data());
    });
    return values;
  }

  /// The encoder's columns in anything that has Table::starts_of.
  class View {
   public:
    template <class Columns>
    View(const StepEncoder& encoder, const Columns& source) : presence_(encoder.presence) {
      for (const std::vector<std::string>& names : encoder.columns)
        values_.push_back(source.starts_of(names));
    }

    double at(std::size_t channel, int step, std::size_t row) const {
      return values_[channel][step] == nullptr ? kMissing : values_[channel][step][row];
    }

    bool is_present(int step, std::size_t row) const {
      if (presence_ >= 0 && at(presence_, step, row) == 0) return false;
      for (std::size_t channel = 0; channel < values_.size(); ++channel) {
        if (!std::isnan(at(channel, step, row))) return true;
      }
      return false;
    }

   private:
    int presence_;
    std::vector<std::vector<const double*>> values_;
  };

  /// Rows first ... end - 1 to their places in a matrix of zeros.
  void write(const View& view, std::size_t first, std::size_t end, double clip,
             float* matrix) const {
    for (int step = 0; step < steps(); ++step) {
      for (std::size_t row = first; row < end; ++row) {
        if (!view.is_present(step, row)) continue;
        float* own = &matrix[row * width() + step * (columns.size() + 1)];
        for (int channel = 0; channel < channels(); ++channel)
          own[channel] = scales[channel].encode(view.at(channel, step, row), clip);
        own[channels()] = 1;
      }
    }
  }

 private:
  void pad() {
    std::size_t longest = 0;
    for (const auto& names : columns) longest = std::max(longest, names.size());
    for (auto& names : columns) names.resize(longest);
  }
};

}  // namespace baleen
