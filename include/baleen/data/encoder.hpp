#pragma once

// Inputs as the floats that networks, linear models and kernels read.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "baleen/core/dataset.hpp"
#include "baleen/data/schema.hpp"

namespace baleen {

/// A number is standardised. On the log scale it is first divided by the column's median size, so
/// that its unit does not matter, and passed through a signed logarithm.
struct NumberScale {
  /// Nothing is extrapolated beyond the training range.
  double lowest = 0;
  double highest = 0;
  /// Whether a second input marks missing values, which themselves become 0.
  bool marks_missing = false;
  /// 0 off the log scale.
  double median_size = 0;
  double mean = 0;
  double deviation = 1;

  static NumberScale fit(const NumberFeature& feature, std::span<const double> values,
                         std::span<const Row> rows, bool log_scale) {
    constexpr std::size_t kSample = 200000;
    const std::size_t every = rows.size() / kSample + 1;
    std::vector<double> sample;
    std::size_t seen = 0;
    for (const Row row : rows) {
      if (!std::isfinite(values[row])) continue;
      if (seen == 0) sample.push_back(values[row]);
      if (++seen == every) seen = 0;
    }
    NumberScale scale{feature.lowest, feature.highest, feature.has_gaps};
    if (log_scale) scale.median_size = median_size_of(sample);
    const auto count = static_cast<double>(sample.size());
    double size = 0;
    for (double& value : sample) {
      value = scale.squash(value);
      scale.mean += value / count;
      size = std::max(size, std::abs(value));
    }
    double variance = 0;
    for (const double value : sample) variance += std::pow((value - scale.mean) / size, 2) / count;
    if (variance > 1e-24) scale.deviation = size * std::sqrt(variance);
    return scale;
  }

  float encode(double value, double clip) const {
    if (std::isnan(value)) return 0;
    const double standard = (squash(std::clamp(value, lowest, highest)) - mean) / deviation;
    return static_cast<float>(std::clamp(standard, -clip, clip));
  }

 private:
  double squash(double value) const {
    if (value == 0 || median_size == 0) return value;
    const double ratio =
        std::min(std::abs(value) / median_size, std::numeric_limits<double>::max());
    return std::copysign(std::log(1 + ratio), value);
  }

  static double median_size_of(const std::vector<double>& sample) {
    std::vector<double> sizes;
    for (const double value : sample) {
      if (value != 0) sizes.push_back(std::abs(value));
    }
    const auto middle = sizes.begin() + static_cast<std::ptrdiff_t>(sizes.size() / 2);
    std::nth_element(sizes.begin(), middle, sizes.end());
    return sizes.empty() ? 1 : *middle;
  }
};

struct Scaling {
  bool log_scale = false;
  /// In standard deviations. By default, only the log scale is clipped.
  double clip = log_scale ? 12 : 1e6;
};

struct Encoder {
  std::vector<NumberScale> scales;
  double clip = 0;

  static Encoder fit(const Schema& schema, const Inputs& inputs, std::span<const Row> rows,
                     const Scaling& scaling, ThreadPool& pool) {
    require(scaling.clip > 0, "clip must be positive, not ", scaling.clip);
    Encoder encoder{std::vector<NumberScale>(schema.numbers.size()), scaling.clip};
    pool.run(static_cast<int>(schema.numbers.size()), [&](int i, int /*thread*/) {
      encoder.scales[i] =
          NumberScale::fit(schema.numbers[i], inputs.numbers[i], rows, scaling.log_scale);
    });
    return encoder;
  }

  /// How many floats the numbers of a row become.
  int width() const {
    return static_cast<int>(scales.size() +
                            std::ranges::count(scales, true, &NumberScale::marks_missing));
  }

  /// Calls put(i, place, value) for each of the floats of rows[i].
  template <class Put>
  void encode(const Inputs& inputs, std::span<const Row> rows, const Put& put) const {
    int place = 0;
    for (std::size_t feature = 0; feature < scales.size(); ++feature) {
      const NumberScale& scale = scales[feature];
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const double value = inputs.numbers[feature][rows[i]];
        put(i, place, scale.encode(value, clip));
        if (scale.marks_missing) put(i, place + 1, std::isnan(value) ? 1.0F : 0.0F);
      }
      place += scale.marks_missing ? 2 : 1;
    }
  }

  /// The floats of these rows, row after row and `stride` apart.
  Floats matrix(const Inputs& inputs, std::span<const Row> rows, std::size_t stride,
                ThreadPool& pool) const {
    Floats values(rows.size() * stride);
    pool.run_blocks(rows.size(), 512, [&](std::size_t first, std::size_t end, int /*thread*/) {
      encode(inputs, rows.subspan(first, end - first), [&](std::size_t i, int place, float value) {
        values[(first + i) * stride + place] = value;
      });
    });
    return values;
  }

  /// The fields "numbers" and "categories". Each has at least one column, of zeros if the table has
  /// none of its kind.
  Dataset dataset(const Inputs& inputs, ThreadPool& pool) const {
    Dataset data;
    const int numbers = std::max(1, width());
    data.add_numbers("numbers", matrix(inputs, all_rows(inputs.rows), numbers, pool), numbers);
    const std::size_t fields = std::max<std::size_t>(1, inputs.ids.size());
    Ids ids(inputs.rows * fields);
    pool.run_blocks(inputs.rows, 4096, [&](std::size_t first, std::size_t end, int /*thread*/) {
      for (std::size_t field = 0; field < inputs.ids.size(); ++field) {
        for (std::size_t row = first; row < end; ++row)
          ids[row * fields + field] = inputs.ids[field][row];
      }
    });
    data.add_ids("categories", std::move(ids), static_cast<int>(fields));
    return data;
  }
};

}  // namespace baleen
