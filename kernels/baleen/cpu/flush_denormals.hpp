#pragma once

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace baleen::cpu {

/// Treats numbers below 1e-38 as zero on this thread while it lives. The moments of a dead unit
/// decay into that range, where many x86 processors run a hundred times slower.
class [[maybe_unused]] FlushDenormals {
#ifdef __SSE2__
 public:
  FlushDenormals() { _mm_setcsr(saved_ | kFlushResultsAndOperands); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  static constexpr unsigned kFlushResultsAndOperands = 0x8040;
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace baleen::cpu
