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
#include "baleen/cpu/learners/kernels.hpp"
#include "baleen/data/schema.hpp"
#include "baleen/math/scaling.hpp"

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
                         std::span<const Row> rows, bool log_scale, const Cluster& cluster) {
    constexpr std::size_t kSample = 200000;
    const std::size_t every = cluster.count(rows.size()) / kSample + 1;
    std::vector<double> sample;
    std::size_t seen = 0;
    for (const Row row : rows) {
      if (!std::isfinite(values[row])) continue;
      if (seen == 0) sample.push_back(values[row]);
      if (++seen == every) seen = 0;
    }
    sample = cluster.joined(std::move(sample));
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
    return static_cast<float>(
        math::standardized(squash(std::clamp(value, lowest, highest)), mean, deviation, clip));
  }

 private:
  double squash(double value) const {
    return value == 0 || median_size == 0 ? value : math::signed_log(value, median_size);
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

/// Encodes the numbers of rows, a register of features at a time, and allocates nothing. One for
/// each thread.
class RowEncoder {
 public:
  RowEncoder(std::span<const NumberScale> scales, double clip)
      : clip_(clip),
        groups_((scales.size() + kGroup - 1) / kGroup),
        values_(kRows * kGroup * groups_.size()) {
    for (std::size_t i = 0; i < kGroup * groups_.size(); ++i) {
      const NumberScale scale = i < scales.size() ? scales[i] : NumberScale();
      cpu::ScaleGroup& group = groups_[i / kGroup];
      group.lowest[i % kGroup] = scale.lowest;
      group.highest[i % kGroup] = scale.highest;
      group.median_size[i % kGroup] = scale.median_size;
      group.mean[i % kGroup] = scale.mean;
      group.deviation[i % kGroup] = scale.deviation;
      if (i < scales.size()) places_.push_back(i + marked_.size());
      if (scale.marks_missing) marked_.push_back(i);
    }
  }

  /// Row after row, `stride` apart.
  void write(const Inputs& inputs, std::span<const Row> rows, std::size_t stride, float* to) {
    const std::size_t features = places_.size(), width = kGroup * groups_.size();
    for (std::size_t first = 0; first < rows.size() && features > 0; first += kRows) {
      const std::span<const Row> some = rows.subspan(first, std::min(kRows, rows.size() - first));
      for (std::size_t i = 0; i < some.size(); ++i) {
        for (std::size_t k = 0; k < features; ++k)
          values_[i * width + k] = inputs.numbers[k][some[i]];
        for (const std::size_t k : marked_)
          to[i * stride + places_[k] + 1] = std::isnan(values_[i * width + k]) ? 1 : 0;
      }
      kernel_(groups_.data(), static_cast<int>(groups_.size()), clip_, values_.data(),
              static_cast<int>(some.size()));
      for (std::size_t i = 0; i < some.size(); ++i, to += stride) {
        for (std::size_t k = 0; k < features; ++k)
          to[places_[k]] = static_cast<float>(values_[i * width + k]);
      }
    }
  }

 private:
  static constexpr std::size_t kGroup = cpu::ScaleGroup::kFeatures, kRows = 16;

  decltype(cpu::LearnerKernels::scale_numbers) kernel_ = cpu::learner_kernels().scale_numbers;
  double clip_;
  std::vector<cpu::ScaleGroup> groups_;
  /// Of each feature among a row's floats; and the features that have a second one.
  std::vector<std::size_t> places_;
  std::vector<std::size_t> marked_;
  AlignedVector<double> values_;
};

struct Encoder {
  std::vector<NumberScale> scales;
  double clip = 0;

  static Encoder fit(const Schema& schema, const Inputs& inputs, std::span<const Row> rows,
                     const Scaling& scaling, ThreadPool& pool, const Cluster& cluster = kAlone) {
    require(scaling.clip > 0, "clip must be positive, not ", scaling.clip);
    Encoder encoder{std::vector<NumberScale>(schema.numbers.size()), scaling.clip};
    cluster.run(pool, static_cast<int>(schema.numbers.size()), [&](int i, int /*thread*/) {
      encoder.scales[i] =
          NumberScale::fit(schema.numbers[i], inputs.numbers[i], rows, scaling.log_scale, cluster);
    });
    return encoder;
  }

  /// How many floats the numbers of a row become.
  int width() const {
    return static_cast<int>(scales.size() +
                            std::ranges::count(scales, true, &NumberScale::marks_missing));
  }

  /// The floats of these rows, row after row and `stride` apart.
  Floats matrix(const Inputs& inputs, std::span<const Row> rows, std::size_t stride,
                ThreadPool& pool) const {
    Floats values(rows.size() * stride);
    pool.run_blocks(rows.size(), 512, [&](std::size_t first, std::size_t end, int /*thread*/) {
      row_encoder().write(inputs, rows.subspan(first, end - first), stride,
                          values.data() + first * stride);
    });
    return values;
  }

  RowEncoder row_encoder() const { return {scales, clip}; }

  /// The fields "numbers" and "categories". Each has at least one column, of zeros if the table has
  /// none of its kind.
  Dataset dataset(const Inputs& inputs, ThreadPool& pool) const {
    Dataset data;
    const int numbers = std::max(1, width());
    data.add_numbers("numbers", matrix(inputs, all_rows(inputs.rows), numbers, pool), numbers);
    const std::size_t fields = std::max<std::size_t>(1, inputs.ids.size());
    Ids ids(inputs.rows * fields);
    pool.run_blocks(inputs.rows, 4096, [&](std::size_t first, std::size_t end, int /*thread*/) {
      inputs.write_ids(first, end, ids.data());
    });
    data.add_ids("categories", std::move(ids), static_cast<int>(fields));
    return data;
  }
};

}  // namespace baleen
