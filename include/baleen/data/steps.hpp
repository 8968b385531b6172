#pragma once

// Columns as the steps of a sequence: the days of all daily series, or the last purchases.

#include <algorithm>
#include <cmath>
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

  /// The last `most_steps` days. The series `active` says which are present.
  static StepEncoder of_days(const Schema& schema, std::size_t most_steps) {
    StepEncoder encoder;
    for (const DailySeries& series : schema.series) encoder.columns.push_back(series.days);
    encoder.arrange();
    const auto dropped = std::max<std::ptrdiff_t>(0, encoder.steps() - std::ptrdiff_t(most_steps));
    for (int channel = 0; channel < encoder.channels(); ++channel) {
      std::vector<std::string>& days = encoder.columns[channel];
      if (name_key(days[0]) == name_key("active_d1") && !days.back().empty())
        encoder.presence = channel;
      days.erase(days.begin(), days.begin() + dropped);
    }
    return encoder;
  }

  /// Columns name_s1 ... name_sN, of which the first is the latest purchase.
  static StepEncoder of_purchases(const Schema& schema, std::size_t most_steps) {
    StepEncoder encoder;
    for (const NumberFeature& first : schema.numbers) {
      if (!first.name.ends_with("_s1") && !first.name.ends_with("_S1")) continue;
      std::vector<std::string> names;
      for (std::string name = first.name;
           names.size() < most_steps &&
           std::ranges::count(schema.numbers, name, &NumberFeature::name) > 0;
           name = message(first.name.substr(0, first.name.size() - 1), names.size() + 1)) {
        names.push_back(name);
      }
      encoder.columns.push_back(std::move(names));
    }
    encoder.arrange();
    return encoder;
  }

  int channels() const { return static_cast<int>(columns.size()); }
  int steps() const { return columns.empty() ? 0 : static_cast<int>(columns[0].size()); }
  /// The floats of a row: for each step its channels, then 1 if it is present.
  int width() const { return steps() * (channels() + 1); }

  bool reads(const std::string& name) const {
    return std::ranges::any_of(
        columns, [&](const auto& names) { return std::ranges::count(names, name) > 0; });
  }

  /// Takes the scales from the present steps of `rows`.
  void fit(const Table& table, std::span<const Row> rows, ThreadPool& pool) {
    const View view(*this, table);
    scales.resize(columns.size());
    pool.run(channels(), [&](int channel, int /*thread*/) {
      const std::size_t every = rows.size() * steps() / 200000 + 1;
      std::vector<double> sample;
      NumberFeature range;
      for (int step = 0; step < steps(); ++step) {
        for (std::size_t i = 0; i < rows.size(); ++i) {
          const double value = view.at(channel, step, rows[i]);
          if (!std::isfinite(value) || !view.is_present(step, rows[i])) continue;
          range.lowest = sample.empty() ? value : std::min(range.lowest, value);
          range.highest = sample.empty() ? value : std::max(range.highest, value);
          if (sample.empty() || i % every == 0) sample.push_back(value);
        }
      }
      scales[channel] = NumberScale::fit(range, sample, all_rows(sample.size()), true);
    });
  }

  Floats encode(const Table& table, double clip, ThreadPool& pool) const {
    const View view(*this, table);
    Floats values(table.rows() * width());
    pool.run_blocks(table.rows(), 256, [&](std::size_t first, std::size_t end, int /*thread*/) {
      for (int step = 0; step < steps(); ++step) {
        for (std::size_t row = first; row < end; ++row) {
          if (!view.is_present(step, row)) continue;
          float* own = &values[row * width() + step * (columns.size() + 1)];
          for (int channel = 0; channel < channels(); ++channel)
            own[channel] = scales[channel].encode(view.at(channel, step, row), clip);
          own[channels()] = 1;
        }
      }
    });
    return values;
  }

 private:
  class View {
   public:
    View(const StepEncoder& encoder, const Table& table) : presence_(encoder.presence) {
      for (const std::vector<std::string>& names : encoder.columns) {
        std::vector<const double*>& own = values_.emplace_back();
        for (const std::string& name : names)
          own.push_back(name.empty() ? nullptr : table[name].numbers().data());
      }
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

  /// By name, so that the order of a table's columns does not matter, and all equally long.
  void arrange() {
    std::ranges::sort(columns, {},
                      [](const auto& names) { return std::pair(name_key(names[0]), names[0]); });
    std::size_t longest = 0;
    for (const auto& names : columns) longest = std::max(longest, names.size());
    for (auto& names : columns) names.resize(longest);
  }
};

}  // namespace baleen
