#pragma once

// A register of look-ups in a small table, and the moves between sizes of lane. xsimd 8 has
// neither, so this is the one place that names instructions.

#include <cstdint>

#include "baleen/cpu/learners/table.hpp"
#include "baleen/cpu/simd.hpp"

namespace baleen::cpu::inline BALEEN_ISA {

using Indices = xsimd::batch<std::int32_t>;

/// A register of floats from as many doubles.
inline Vector load_rounded(const double* from) {
  using Wide [[gnu::vector_size(2 * sizeof(Vector))]] = double;
  using Narrow [[gnu::vector_size(sizeof(Vector))]] = float;
  Wide wide;
  __builtin_memcpy(&wide, from, sizeof wide);
  return __builtin_bit_cast(Vector, __builtin_convertvector(wide, Narrow));
}

#if defined(__AVX512F__)

inline Indices widen(const std::uint8_t* bytes) {
  return _mm512_cvtepu8_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes)));
}

inline void narrow(const Indices& indices, std::uint8_t* bytes) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(bytes), _mm512_cvtepi32_epi8(indices));
}

/// Entry (index % Size) of a table. Two registers hold 32 entries, which beats a gather.
template <int Size>
Vector lookup(const float* table, const Indices& index) {
  if constexpr (Size <= kShortestTable) {
    const Indices within = Size < kShortestTable ? index & Indices(Size - 1) : index;
    return _mm512_permutex2var_ps(load<Vector>(table), within, load<Vector>(table + kLanes));
  } else {
    return _mm512_mask_blend_ps(_mm512_test_epi32_mask(index, Indices(Size / 2)),
                                lookup<Size / 2>(table, index),
                                lookup<Size / 2>(table + Size / 2, index));
  }
}

#else

inline Indices widen(const std::uint8_t* bytes) {
#ifdef __AVX2__
  return _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(bytes)));
#else
  alignas(64) std::int32_t lanes[kLanes];
  BALEEN_UNROLL for (int i = 0; i < kLanes; ++i) lanes[i] = bytes[i];
  return Indices::load_aligned(lanes);
#endif
}

inline void narrow(const Indices& indices, std::uint8_t* bytes) {
  alignas(64) std::int32_t lanes[kLanes];
  indices.store_aligned(lanes);
  BALEEN_UNROLL for (int i = 0; i < kLanes; ++i) bytes[i] = static_cast<std::uint8_t>(lanes[i]);
}

template <int Size>
Vector lookup(const float* table, const Indices& index) {
#ifdef __AVX2__
  if constexpr (Size == kLanes) {
    return _mm256_permutevar8x32_ps(load<Vector>(table), index);
  } else if constexpr (Size < kLanes) {
    return lookup<kLanes>(table, index & Indices(Size - 1));
  } else if constexpr (Size <= 8 * kLanes) {
    const __m256i in_upper_half = _mm256_slli_epi32(index, __builtin_clz(Size / 2));
    return _mm256_blendv_ps(lookup<Size / 2>(table, index),
                            lookup<Size / 2>(table + Size / 2, index),
                            _mm256_castsi256_ps(in_upper_half));
  }
#endif
  alignas(64) std::int32_t lanes[kLanes];
  alignas(64) float found[kLanes];
  index.store_aligned(lanes);
  BALEEN_UNROLL for (int i = 0; i < kLanes; ++i) found[i] = table[lanes[i] & (Size - 1)];
  return load<Vector>(found);
}

#endif

}  // namespace baleen::cpu::inline BALEEN_ISA
