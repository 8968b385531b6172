#pragma once

// What one fit would take if it never stopped early, estimated before it starts.

#include <cmath>
#include <variant>

#include "baleen/models/program/learner_options.hpp"
#include "baleen/nn/fit_job.hpp"

namespace baleen {

struct FitCost {
  /// Arithmetic operations for each training row.
  double work = 0;
  double bytes = 0;

  static FitCost unlimited() { return {HUGE_VAL, HUGE_VAL}; }

  /// From the graph, because planning a huge one would itself take much memory.
  static FitCost of(const FitJob& job) {
    double operations = 0, values = 0, weights = 0;
    for (const Tensor& x : graph::in_order({job.loss})) {
      const Node& node = *x.node();
      const double size = node.shape.size();
      if (node.kind == Kind::kParameter) weights += size;
      if (!node.shape.batched()) continue;
      values += size;
      operations += size * (node.kind == Kind::kMatmul ? node.inputs[0].shape()[-1] : 1);
    }
    // A weight has a gradient, two moments and a best value. A value has a gradient and its plan.
    return {3 * operations * job.options.epochs,
            4 * (5 * weights + 2 * values * (job.batch_size() + 64))};
  }

  static FitCost of(const LearnerOptions& learner, std::size_t row_count, const Schema& schema) {
    const double rows = static_cast<double>(row_count), features = schema.size();
    const double table = 8 * rows * features;
    constexpr double kNode = 64, kHistogram = 256 * 16;
    if (const auto* boost = std::get_if<BoostOptions>(&learner)) {
      const double trees = boost->trees * (boost->loss == Loss::kZiln ? 3.0 : 1.0);
      const double leaves = std::min(
          rows, boost->shape == TreeShape::kLeafWise ? boost->leaves : std::exp2(boost->depth));
      return {trees * boost->depth * features,
              table + leaves * (2 * kNode * trees + kHistogram * features)};
    }
    if (const auto* forest = std::get_if<ForestOptions>(&learner))
      return {forest->trees * std::log2(rows) * features,
              table + kNode * forest->trees * rows / std::max(1, forest->leaf_rows)};
    if (const auto* svm = std::get_if<SvmOptions>(&learner))
      return {rows * features, table + svm->cache_megabytes * 0x1p20};
    return {features * features, table + 8 * features * features};
  }

  void require_within(const FitCost& limit) const {
    if (work > limit.work)
      throw OverLimit(message("a fit could take ", work,
                              " operations for each row, and the limit is ", limit.work));
    if (bytes > limit.bytes)
      throw OverLimit(message("a fit could take ", std::ceil(bytes / 0x1p20),
                              " MB, and the limit is ", limit.bytes / 0x1p20));
  }
};

}  // namespace baleen
