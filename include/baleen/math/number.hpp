#pragma once

// Every formula in this folder is a template over a number type T: double, a SIMD batch, a CUDA
// float or a graph Tensor. A formula calls these names unqualified, so each type brings its own
// versions.

#include <algorithm>
#include <cmath>
#include <type_traits>

/// Marks a function that CUDA kernels call too.
#ifdef __CUDACC__
#define BALEEN_FORMULA __host__ __device__
#else
#define BALEEN_FORMULA
#endif

namespace baleen::math {

using std::abs;
using std::erf;
using std::exp;
using std::expm1;
using std::log;
using std::log1p;
using std::max;
using std::min;
using std::sqrt;
using std::tanh;

/// `condition ? yes : no` for any number type. Both sides are computed, so both must be finite.
template <class Condition, class T>
BALEEN_FORMULA T where(const Condition& condition, const T& yes, const T& no) {
  if constexpr (std::is_same_v<Condition, bool>) {
    return condition ? yes : no;
  } else {
    return select(condition, yes, no);
  }
}

template <class T>
BALEEN_FORMULA T square(const T& x) {
  return x * x;
}

/// 1 where `condition` holds, else 0.
template <class T, class Condition>
BALEEN_FORMULA T indicator(const Condition& condition) {
  return where(condition, T(1), T(0));
}

}  // namespace baleen::math
