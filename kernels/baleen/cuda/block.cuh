#pragma once

// The Block of a real GPU, and the kernel.

#include <cstdint>
#include <cuda/atomic>

#include "baleen/cuda/fragments.hpp"
#include "baleen/cuda/passes.hpp"

namespace baleen::gpu {

struct DeviceBlock {
  __device__ static int warp() { return static_cast<int>(threadIdx.x / kLanes); }
  __device__ static int warps() { return kBlockWarps; }
  __device__ static void sync() { __syncthreads(); }

  template <class Work>
  __device__ static void lanes(const Work& work) {
    work(lane());
  }

  /// Every lane gets the same bits, because each addition is done both ways round.
  template <class Term>
  __device__ static float sum(const Term& term) {
    float total = term(lane());
    for (int apart = kLanes / 2; apart > 0; apart /= 2) total += __shfl_xor_sync(~0U, total, apart);
    return total;
  }

  /// Calls store(m, n, the sum over k of left(m, k) right(k, n)).
  template <class Left, class Right, class Store>
  __device__ static void product(bool strict, int depth, const Left& left, const Right& right,
                                 const Store& store) {
    Fragments own(lane());
    if (strict) {
      own.multiply_strictly(depth, left, right);
    } else {
#pragma unroll 4
      for (int k = 0; k < depth; k += kProductDepth) {
        own.load(k, depth, left, right);
        multiply_on_tensor_cores(own);
      }
    }
    own.store(store);
  }

  /// Waits until `arrivals` reaches `expected`. The team's blocks must all be resident.
  __device__ static void meet(std::uint32_t* arrivals, std::uint32_t expected) {
    __syncthreads();
    if (threadIdx.x != 0) return;
    const ::cuda::atomic_ref<std::uint32_t, ::cuda::thread_scope_device> count(*arrivals);
    count.fetch_add(1, ::cuda::std::memory_order_release);
    while (count.load(::cuda::std::memory_order_acquire) < expected) continue;
  }

  /// No other thread adds here between two barriers. The atomic form only spares the wait for a
  /// read.
  __device__ static void add_alone(float* sum, float value) { atomicAdd(sum, value); }
  __device__ static void atomic_add(unsigned long long* sum, unsigned long long value) {
    atomicAdd(sum, value);
  }

  template <class T>
  __device__ static T atomic_exchange(T* place, T value) {
    return atomicExch(place, value);
  }

 private:
  __device__ static int lane() { return static_cast<int>(threadIdx.x % kLanes); }

  __device__ static std::uint32_t tf32(float value) {
    std::uint32_t bits = 0;
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
    return bits;
  }

  __device__ static void multiply_on_tensor_cores(Fragments& own) {
    __syncwarp();
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(own.sums[0]), "+f"(own.sums[1]), "+f"(own.sums[2]), "+f"(own.sums[3])
        : "r"(tf32(own.left[0])), "r"(tf32(own.left[1])), "r"(tf32(own.left[2])),
          "r"(tf32(own.left[3])), "r"(tf32(own.right[0])), "r"(tf32(own.right[1])));
  }
};

template <bool Fused>
static __global__ void __launch_bounds__(kBlockWarps* kLanes, 1) interpret(const Launch launch) {
  extern __shared__ __align__(16) float shared[];
  run_block<Fused>(DeviceBlock{}, launch, static_cast<int>(blockIdx.x), shared);
}

}  // namespace baleen::gpu
