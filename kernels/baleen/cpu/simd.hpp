#pragma once

// The register types for the instruction set that the compiler's flags allow.
//
// baleen::compiled builds the kernels once for each set. Whatever they instantiate must be unique
// to that build, or the linker may hand AVX-512 code to an older processor. So kernels live in a
// namespace named for the set, use no containers, and have every call inlined.

#include <xsimd/xsimd.hpp>

#include "baleen/cpu/kernel_table.hpp"

#if defined(__AVX512F__)
#define BALEEN_ISA avx512
#elif defined(__AVX2__)
#define BALEEN_ISA avx2
#elif defined(__AVX__)
#define BALEEN_ISA avx
#elif defined(__SSE2__)
#define BALEEN_ISA sse2
#elif defined(__aarch64__)
#define BALEEN_ISA neon
#else
#error "Baleen's kernels need x86-64 or 64-bit Arm"
#endif

// With a sanitizer's checks in every inlined copy, g++ needs minutes and over 10 GB.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define BALEEN_KERNEL inline
#else
#define BALEEN_KERNEL [[gnu::flatten]] inline
#endif
#define BALEEN_UNROLL _Pragma("GCC unroll 16")

namespace baleen::cpu::inline BALEEN_ISA {

using Vector = xsimd::batch<float>;
using Doubles = xsimd::batch<double>;
inline constexpr int kLanes = Vector::size;
inline constexpr int kDoubleLanes = Doubles::size;

#ifdef __aarch64__
using Quad = Vector;
inline constexpr int kRegisters = 32;
#else
using Quad = xsimd::batch<float, xsimd::sse2>;
inline constexpr int kRegisters = kLanes == 16 ? 32 : 16;
#endif

/// A column is four registers: enough to hide the latency of a multiply-add or an exponential.
inline constexpr int kColumnVectors = 4;
inline constexpr int kTileRows = kColumnVectors * kLanes;

/// One float with the interface of a register, for the ends of rows.
template <class Number>
Number load(const float* from) {
  if constexpr (sizeof(Number) == sizeof(float)) {
    return *from;
  } else {
    return Number::load_unaligned(from);
  }
}

template <class Number>
void store(const Number& value, float* to) {
  if constexpr (sizeof(Number) == sizeof(float)) {
    *to = value;
  } else {
    value.store_unaligned(to);
  }
}

/// Covers `width` floats of each row with calls body(Number{}, row, offset), using the widest
/// numbers that fit. The rows' ends get loops of their own, so short rows cost no tests.
template <class Body>
void sweep(int rows, int width, const Body& body) {
  int at = width / kLanes * kLanes;
  for (int row = 0; at > 0 && row < rows; ++row) {
    for (int first = 0; first < at; first += kLanes) body(Vector{}, row, first);
  }
  const auto take = [&]<class Number>(Number) {
    constexpr int kFloats = sizeof(Number) / 4;
    for (; kFloats < kLanes && at + kFloats <= width; at += kFloats) {
      for (int row = 0; row < rows; ++row) body(Number{}, row, at);
    }
  };
#ifdef __AVX512F__
  take(xsimd::batch<float, xsimd::avx>{});
#endif
  take(Quad{});
  take(float{});
}

constexpr int smaller(int a, int b) { return a < b ? a : b; }

}  // namespace baleen::cpu::inline BALEEN_ISA
