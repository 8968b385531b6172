#pragma once

#include <cstddef>
#include <cstdint>

#include "baleen/cpu/simd.hpp"

namespace baleen::cpu {
inline namespace BALEEN_ISA {

/// Updates `count` weights, after `prepare` has seen each.
template <class Prepare>
void update_weights(const math::UpdateRule& rule, Weights weights, const float* gradient, int count,
                    const Prepare& prepare) {
  sweep(count, [&]<class Number>(Number, int at) {
    math::Weight<Number> w{load<Number>(weights.values + at), load<Number>(weights.means + at),
                           load<Number>(weights.variances + at)};
    prepare(w);
    math::update(rule, load<Number>(gradient + at), w);
    store(w.value, weights.values + at);
    store(w.mean, weights.means + at);
    store(w.variance, weights.variances + at);
  });
}

BALEEN_KERNEL void update(const math::UpdateRule& rule, Weights weights, const float* gradient,
                          int count) {
  const math::UpdateRule local = rule;  // The compiler may then keep it in registers.
  update_weights(local, weights, gradient, count, [](auto& /*weight*/) {});
}

BALEEN_KERNEL void update_rows(const math::UpdateRule& rule, Weights weights,
                               RowGradients gradients, const RowHistory& history) {
  const math::UpdateRule local = rule;
  const int width = gradients.width;
  for (int i = 0; i < gradients.count; ++i) {
    const float* gradient = gradients.values + static_cast<std::size_t>(i) * width;
    int zeros = 0;
    while (zeros < width && gradient[zeros] == 0) ++zeros;
    if (zeros == width) continue;

    const std::size_t row = gradients.rows == nullptr ? i : gradients.rows[i];
    const std::uint32_t pause = history.step - history.last_step[row] - 1;
    history.last_step[row] = history.step;
    const math::Lag lag = pause < history.known ? history.lags[pause]
                                                : history.longer_lag(rule, static_cast<int>(pause));
    const std::size_t at = row * width;
    update_weights(local, {weights.values + at, weights.means + at, weights.variances + at},
                   gradient, width, [&](auto& weight) { math::catch_up(local, lag, weight); });
  }
}

}  // namespace BALEEN_ISA
}  // namespace baleen::cpu
