#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "baleen/classic/similarities.hpp"

namespace baleen {

inline constexpr int kHighestDegree = 10;

namespace classic {

/// The decision value of x is bias + the sum of coefficient times similarity(vector, x).
struct Machine {
  cpu::Similarity kind{};
  Points vectors{};
  std::vector<double> coefficients{};
  double bias = 0;

  std::vector<double> decide(const Points& points) const {
    std::vector<double> values = Similarities(points, kind).weighted_sums(vectors, coefficients);
    values.resize(points.size());
    for (double& value : values) value += bias;
    return values;
  }
};

}  // namespace classic

/// It holds some training rows, the support vectors. Its output is above 0 for a likely payer.
struct SvmModel {
  Encoder encoder;
  double cost = 0;
  classic::Machine machine;

  Outputs score(const Inputs& inputs, ThreadPool& pool) const {
    Outputs outputs{std::vector<double>(inputs.rows)};
    const Rows rows = all_rows(inputs.rows);
    pool.run_blocks(inputs.rows, 512, [&](std::size_t first, std::size_t end, int /*thread*/) {
      ThreadPool alone(1);
      const auto points =
          classic::Points::of(encoder, inputs, std::span(rows).subspan(first, end - first), alone);
      std::ranges::copy(machine.decide(points), &outputs[0][first]);
    });
    return outputs;
  }
};

}  // namespace baleen
