#pragma once

#include <numbers>

#include "baleen/math/number.hpp"

namespace baleen::math {

/// Written so that a NaN passes through and a diverged fit is noticed.
template <class T>
BALEEN_FORMULA T relu(const T& x) {
  return where(x < T(0), T(0), x);
}

template <class T>
BALEEN_FORMULA T sigmoid(const T& x) {
  return T(1) / (T(1) + exp(-x));
}

template <class T>
BALEEN_FORMULA T softplus(const T& x) {
  return relu(x) + log1p(exp(-abs(x)));
}

template <class T>
T log_sigmoid(const T& x) {
  return -softplus(-x);
}

template <class T>
T leaky_relu(const T& x, const T& slope) {
  return where(x < T(0), slope * x, x);
}

template <class T>
T elu(const T& x) {
  return where(x > T(0), x, expm1(where(x > T(0), T(0), x)));
}

template <class T>
T silu(const T& x) {
  return x * sigmoid(x);
}

template <class T>
T gelu(const T& x) {
  return T(0.5) * x * (T(1) + erf(x * T(std::numbers::sqrt2 / 2)));
}

/// ln(exp(a) + exp(b)) without overflow.
template <class T>
T log_add_exp(const T& a, const T& b) {
  return a + softplus(b - a);
}

}  // namespace baleen::math
