#pragma once

// The Block of a real GPU, and the kernels.

#include <cstdint>
#include <cuda/atomic>

#include "baleen/cuda/passes.hpp"

namespace baleen::gpu {

inline constexpr int kBlockWarps = 16;

class DeviceBlock {
 public:
  /// The shuffle tells the compiler that all lanes agree, so it does not guard their branches.
  __device__ DeviceBlock() : warp_(static_cast<int>(__shfl_sync(~0U, threadIdx.x / kLanes, 0))) {}

  __device__ int warp() const { return warp_; }
  __device__ static int warps() { return kBlockWarps; }

  /// Unlike __syncthreads, warps may meet from different places in the code.
  __device__ static void sync(int times = 1) {
#pragma unroll 1
    for (; times > 0; --times) asm volatile("bar.sync 0;" ::: "memory");
  }

  template <class Work>
  __device__ static void lanes(const Work& work) {
    work(lane());
  }

  /// sync() inside lanes(). What comes before it there must not depend on it.
  __device__ static void sync_in_lane(int times, int /*lane*/) { sync(times); }

  /// Every lane gets the same bits, because each addition is done both ways round.
  template <class Term>
  __device__ static float sum(const Term& term) {
    float total = term(lane());
    for (int apart = kLanes / 2; apart > 0; apart /= 2) total += __shfl_xor_sync(~0U, total, apart);
    return total;
  }

  /// For each step, load(own, step) fills a lane's Fragments, and the warp multiplies them. Then
  /// store(own) has the sums.
  template <class Own, class Load, class Store>
  __device__ static void product(bool strict, int steps, const Load& load, const Store& store) {
    Own own(lane());
    if (strict) {
#pragma unroll 1
      for (int step = 0; step < steps; ++step) {
        load(own, step);
        own.for_each_shape([](auto&... shape) { multiply_strictly(shape...); });
      }
    } else {
#pragma unroll(Own::kDepth == 1 ? 4 : 1)
      for (int step = 0; step < steps; ++step) {
        load(own, step);
        own.for_each_shape([](auto&... shape) { multiply_on_tensor_cores(shape...); });
      }
    }
    store(own);
  }

  /// Starts a copy from device memory to shared memory.
  template <int Size>
  __device__ static void fetch(float* to, const float* from) {
    const auto address = static_cast<std::uint32_t>(__cvta_generic_to_shared(to));
    if constexpr (Size == 1) {
      asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(address), "l"(from));
    } else {
      static_assert(Size == kQuad);
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from));
    }
  }

  __device__ static void prefetch(const void* place) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(place));
  }

  __device__ static void await_fetches() { asm volatile("cp.async.wait_all;" ::: "memory"); }

  /// The last warp speaks for the block, having the least else to do.
  __device__ static void signal(std::uint32_t* arrivals) {
    if (speaks_for_block())
      asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(arrivals) : "memory");
  }

  /// The team's blocks must all be resident.
  __device__ static void await_signals(std::uint32_t* arrivals, std::uint32_t expected) {
    if (!speaks_for_block()) return;
    while (Counter(*arrivals).load(::cuda::std::memory_order_acquire) < expected) continue;
  }

  __device__ static void atomic_add(unsigned long long* sum, unsigned long long value) {
    __builtin_assume(__isGlobal(sum));
    atomicAdd(sum, value);
  }

  __device__ static std::uint32_t atomic_exchange(std::uint32_t* place, std::uint32_t value) {
    __builtin_assume(__isGlobal(place));
    return atomicExch(place, value);
  }

 private:
  int warp_;
  using Counter = ::cuda::atomic_ref<std::uint32_t, ::cuda::thread_scope_device>;

  __device__ static int lane() { return static_cast<int>(threadIdx.x % kLanes); }
  __device__ static bool speaks_for_block() { return threadIdx.x == (kBlockWarps - 1) * kLanes; }

  __device__ static std::uint32_t tf32(float value) {
    return __float_as_uint(value * kTf32Rounding);
  }

  __device__ static void multiply_on_tensor_cores(const float (&left)[4], const float (&right)[2],
                                                  float (&sums)[4]) {
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(tf32(left[0])), "r"(tf32(left[1])), "r"(tf32(left[2])), "r"(tf32(left[3])),
          "r"(tf32(right[0])), "r"(tf32(right[1])));
  }

  /// The same sums in plain float32: each lane gets its factors from those that hold them.
  __device__ static void multiply_strictly(const float (&left)[4], const float (&right)[2],
                                           float (&sums)[4]) {
#pragma unroll 1
    for (int place = 0; place < 4; ++place) {
      for (int half = 0; half < 2; ++half) {
        float rows[2];
        float columns[2];
        for (int i = 0; i < 2; ++i) {
          rows[i] = __shfl_sync(~0U, left[2 * half + i], place, 4);
          columns[i] = __shfl_sync(~0U, right[half], (lane() % 4 * 2 + i) * 4 + place);
        }
        for (int i = 0; i < 4; ++i) sums[i] += rows[i / 2] * columns[i % 2];
      }
    }
  }
};

template <Launch::Mode Mode>
static __global__ void __launch_bounds__(kBlockWarps* kLanes, 1) interpret(const Launch launch) {
  extern __shared__ __align__(16) float shared[];
  run_block<Mode>(DeviceBlock{}, launch, static_cast<int>(blockIdx.x), shared);
}

static __global__ void shuffle_rows(std::uint32_t* to, const std::uint32_t* from, int count,
                                    std::uint32_t key) {
  const std::uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) to[i] = from[math::shuffled(static_cast<int>(i), count, key)];
}

}  // namespace baleen::gpu
