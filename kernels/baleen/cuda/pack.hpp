#pragma once

#include "baleen/cuda/program.hpp"

/// Unrolls the loop that follows, on the device only.
#ifdef __CUDA_ARCH__
#define BALEEN_PRAGMA(text) _Pragma(#text)
#define BALEEN_DEVICE_UNROLL(times) BALEEN_PRAGMA(unroll times)
#else
#define BALEEN_DEVICE_UNROLL(times)
#endif

namespace baleen::gpu {

/// Neighbouring values that a lane moves in one access.
template <class T, int Size>
struct alignas(sizeof(T) * Size < 16 ? sizeof(T) * Size : 16) Pack {
  T values[Size];

  BALEEN_FORMULA T& operator[](int i) { return values[i]; }
  BALEEN_FORMULA const T& operator[](int i) const { return values[i]; }
};

/// `first` must be aligned for the pack.
template <int Size, class T>
BALEEN_FORMULA Pack<T, Size>& pack_at(T* first) {
  return *reinterpret_cast<Pack<T, Size>*>(first);
}

template <int Size, class T>
BALEEN_FORMULA Pack<T, Size> read_pack(const T* first) {
  return *reinterpret_cast<const Pack<T, Size>*>(first);
}

BALEEN_FORMULA constexpr int smaller(int a, int b) { return a < b ? a : b; }

}  // namespace baleen::gpu
