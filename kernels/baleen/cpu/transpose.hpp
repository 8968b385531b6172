#pragma once

// The shuffles behind transposition. xsimd 8 has none that stay inside the 128-bit quads of a wide
// register, so this names instructions.

#include "baleen/cpu/simd.hpp"

namespace baleen::cpu::inline BALEEN_ISA {

// load_quads fills quad q of a register from at(q), and store_quads is its inverse. zip_low and
// zip_high interleave the lower and the upper halves of each quad of two registers.

#if defined(__AVX512F__)

template <class Address>
Vector load_quads(const Address& at) {
  __m512 x = _mm512_castps128_ps512(_mm_loadu_ps(at(0)));
  x = _mm512_insertf32x4(x, _mm_loadu_ps(at(1)), 1);
  x = _mm512_insertf32x4(x, _mm_loadu_ps(at(2)), 2);
  return _mm512_insertf32x4(x, _mm_loadu_ps(at(3)), 3);
}

template <class Address>
void store_quads(const Vector& x, const Address& at) {
  _mm_storeu_ps(at(0), _mm512_castps512_ps128(x));
  _mm_storeu_ps(at(1), _mm512_extractf32x4_ps(x, 1));
  _mm_storeu_ps(at(2), _mm512_extractf32x4_ps(x, 2));
  _mm_storeu_ps(at(3), _mm512_extractf32x4_ps(x, 3));
}

inline Vector zip_low(const Vector& a, const Vector& b) { return _mm512_unpacklo_ps(a, b); }
inline Vector zip_high(const Vector& a, const Vector& b) { return _mm512_unpackhi_ps(a, b); }

#elif defined(__AVX__)

template <class Address>
Vector load_quads(const Address& at) {
  return _mm256_loadu2_m128(at(1), at(0));
}

template <class Address>
void store_quads(const Vector& x, const Address& at) {
  _mm256_storeu2_m128(at(1), at(0), x);
}

inline Vector zip_low(const Vector& a, const Vector& b) { return _mm256_unpacklo_ps(a, b); }
inline Vector zip_high(const Vector& a, const Vector& b) { return _mm256_unpackhi_ps(a, b); }

#else

template <class Address>
Vector load_quads(const Address& at) {
  return load<Vector>(at(0));
}

template <class Address>
void store_quads(const Vector& x, const Address& at) {
  store(x, at(0));
}

inline Vector zip_low(const Vector& a, const Vector& b) { return xsimd::zip_lo(a, b); }
inline Vector zip_high(const Vector& a, const Vector& b) { return xsimd::zip_hi(a, b); }

#endif

/// Transposes the 4 x 4 block in each quad of the registers read(0) ... read(3).
template <class Read, class Write>
void transpose_quads(const Read& read, const Write& write) {
  const Vector a = read(0);
  const Vector b = read(1);
  const Vector c = read(2);
  const Vector d = read(3);
  write(0, zip_low(zip_low(a, c), zip_low(b, d)));
  write(1, zip_high(zip_low(a, c), zip_low(b, d)));
  write(2, zip_low(zip_high(a, c), zip_high(b, d)));
  write(3, zip_high(zip_high(a, c), zip_high(b, d)));
}

}  // namespace baleen::cpu::inline BALEEN_ISA
