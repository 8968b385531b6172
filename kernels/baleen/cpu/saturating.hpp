#pragma once

// erf and tanh as one quotient of polynomials each. xsimd's compute two branches and an
// exponential, and take two to three times as long. The coefficients minimise the largest relative
// error, which in float32 stays below 5e-7.

#include "baleen/cpu/simd.hpp"

namespace baleen::cpu::inline BALEEN_ISA {

/// The highest power comes first.
template <int Count>
Vector polynomial(const Vector& x, const float (&coefficients)[Count]) {
  Vector total(coefficients[0]);
  BALEEN_UNROLL for (int i = 1; i < Count; ++i) total =
      xsimd::fma(total, x, Vector(coefficients[i]));
  return total;
}

/// x above(x^2) / below(x^2), and exactly 1 or -1 from `limit` on. A NaN passes through.
template <int Count>
Vector saturating(const Vector& x, float limit, const float (&above)[Count],
                  const float (&below)[Count]) {
  const Vector size = abs(x), one(1.0F);
  const Vector y = size * polynomial(x * x, above) / polynomial(x * x, below);
  return select((size >= Vector(limit)) | (y > one), one, y) | bitofsign(x);
}

inline Vector fast_erf(const Vector& x) {
  return saturating(
      x, 3.92F,
      {2.05008147e-06F, 0.000284884215F, 0.00376567048F, 0.0527488878F, 0.190407676F, 1.12837915F},
      {3.80917332e-05F, 0.00116254906F, 0.014969323F, 0.114109616F, 0.50207715F, 1.0F});
}

inline Vector fast_tanh(const Vector& x) {
  return saturating(x, 9.0F,
                    {1.33545913e-08F, 2.06090258e-05F, 0.00349558441F, 0.133810224F, 0.999999979F},
                    {7.7765279e-07F, 0.000328562895F, 0.0258769677F, 0.46714338F, 1.0F});
}

}  // namespace baleen::cpu::inline BALEEN_ISA
