#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace baleen {

/// Allocates on cache-line boundaries, so that no SIMD load straddles two lines. Large arrays ask
/// for huge pages: shuffled rows and embedding look-ups would otherwise miss the TLB each time.
template <class T>
struct AlignedAllocator {
  using value_type = T;

  AlignedAllocator() = default;
  template <class U>
  AlignedAllocator(const AlignedAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) {
    void* memory = ::operator new(count * sizeof(T), alignment(count));
#ifdef __linux__
    if (is_huge(count)) madvise(memory, count * sizeof(T), MADV_HUGEPAGE);
#endif
    return static_cast<T*>(memory);
  }

  void deallocate(T* memory, std::size_t count) { ::operator delete(memory, alignment(count)); }

  bool operator==(const AlignedAllocator&) const = default;

 private:
  static constexpr std::size_t kHugePage = std::size_t{1} << 21U;

  static bool is_huge(std::size_t count) { return count * sizeof(T) >= kHugePage; }
  static std::align_val_t alignment(std::size_t count) {
    return std::align_val_t{is_huge(count) ? kHugePage : 64};
  }
};

template <class T>
using AlignedVector = std::vector<T, AlignedAllocator<T>>;

using Floats = AlignedVector<float>;
using Ids = AlignedVector<std::int32_t>;

}  // namespace baleen
