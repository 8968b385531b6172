#pragma once

// Stores that go past the caches. They save reading what they overwrite, and evict nothing. xsimd 8
// has none.

#include "baleen/cpu/simd.hpp"

namespace baleen::cpu::inline BALEEN_ISA {

inline void stream_register(const Vector& x, float* to) {
#if defined(__AVX512F__)
  _mm512_stream_ps(to, x);
#elif defined(__AVX__)
  _mm256_stream_ps(to, x);
#elif defined(__SSE2__)
  _mm_stream_ps(to, x);
#else
  store(x, to);
#endif
}

BALEEN_KERNEL void stream(const float* from, const int* reads, float* to, const int* writes,
                          int count) {
  for (int i = 0; i < count; ++i) {
    for (int at = 0; at < kTileRows; at += kLanes)
      stream_register(load<Vector>(from + reads[i] + at), to + writes[i] + at);
  }
}

BALEEN_KERNEL void finish_streaming() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

}  // namespace baleen::cpu::inline BALEEN_ISA
