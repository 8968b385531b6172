#pragma once

#include <cstddef>
#include <cstdint>

#include "baleen/cpu/simd.hpp"

namespace baleen::cpu::inline BALEEN_ISA {

/// Calls change(weight) for the weights at `at` in a row of `width`.
template <class Number, class Change>
void change_weights(Weights weights, std::size_t row, int width, int at, const Change& change) {
  float* value = weights.values + row * width + at;
  float* mean = weights.moments + 2 * row * width + at;
  math::Weight<Number> weight{load<Number>(value), load<Number>(mean), load<Number>(mean + width)};
  change(weight);
  store(weight.value, value);
  store(weight.mean, mean);
  store(weight.root, mean + width);
}

// The rule comes by value, so that the compiler may keep it in registers across stores.
BALEEN_KERNEL void update(math::UpdateRule rule, Weights weights, const float* gradient,
                          int count) {
  sweep(1, count, [&]<class Number>(Number, int /*row*/, int at) {
    change_weights<Number>(weights, 0, count, at, [&](auto& weight) {
      math::update(rule, load<Number>(gradient + at), weight);
    });
  });
}

inline constexpr int kRowGroup = 128;

/// Lists which of up to kRowGroup rows are not all zero, with no branch that the data decides.
inline int list_nonzero_rows(const float* rows, int count, int width, int* listed) {
  int nonzero[kRowGroup] = {};
  sweep(count, width, [&]<class Number>(Number, int row, int at) {
    const auto differs = load<Number>(rows + row * width + at) != Number(0.0F);
    if constexpr (sizeof(Number) == sizeof(float)) {
      nonzero[row] |= differs;
    } else {
      nonzero[row] |= xsimd::any(differs);
    }
  });
  int found = 0;
  for (int row = 0; row < count; ++row) {
    listed[found] = row;
    found += nonzero[row];
  }
  return found;
}

BALEEN_KERNEL void update_rows(math::UpdateRule rule, Weights weights, RowGradients gradients,
                               RowHistory history) {
  const int width = gradients.width;
  for (int first = 0; first < gradients.count; first += kRowGroup) {
    const float* group = gradients.values + first * width;
    int listed[kRowGroup];
    const int count =
        list_nonzero_rows(group, smaller(kRowGroup, gradients.count - first), width, listed);

    std::uint32_t rows[kRowGroup];
    std::uint32_t late_rows[kRowGroup];
    std::uint32_t pauses[kRowGroup];
    int late = 0;
    for (int i = 0; i < count; ++i) {
      const std::uint32_t row =
          gradients.rows == nullptr ? first + listed[i] : gradients.rows[first + listed[i]];
      __builtin_prefetch(weights.moments + std::size_t{2} * row * width, 1);
      const std::uint32_t pause = history.step - history.last_step[row] - 1;
      rows[i] = late_rows[late] = row;
      pauses[late] = pause;
      late += pause > 0 ? 1 : 0;
    }
    for (int i = 0; i < count; ++i) history.last_step[rows[i]] = history.step;
    math::Lag lags[kRowGroup];
    for (int i = 0; i < late; ++i) {
      lags[i] = pauses[i] < history.known ? history.lags[pauses[i]]
                                          : history.longer_lag(rule, static_cast<int>(pauses[i]));
    }

    sweep(late, width, [&]<class Number>(Number, int i, int at) {
      change_weights<Number>(weights, late_rows[i], width, at,
                             [&](auto& weight) { math::catch_up(rule, lags[i], weight); });
    });
    sweep(count, width, [&]<class Number>(Number, int i, int at) {
      change_weights<Number>(weights, rows[i], width, at, [&](auto& weight) {
        math::update(rule, load<Number>(group + listed[i] * width + at), weight);
      });
    });
  }
}

}  // namespace baleen::cpu::inline BALEEN_ISA
