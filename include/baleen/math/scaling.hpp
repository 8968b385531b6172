#pragma once

#include <limits>

#include "baleen/math/number.hpp"

namespace baleen::math {

/// ln(1 + |x| / unit), with the sign of x.
template <class T>
T signed_log(const T& x, const T& unit) {
  const T size = log(T(1) + min(abs(x) / unit, T(std::numeric_limits<double>::max())));
  return where(x < T(0), -size, size);
}

template <class T>
T standardized(const T& x, const T& mean, const T& deviation, const T& clip) {
  return min(max((x - mean) / deviation, -clip), clip);
}

}  // namespace baleen::math
