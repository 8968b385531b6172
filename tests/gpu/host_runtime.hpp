#pragma once

// A GPU played by the host: it runs the kernels' own source with a thread for each warp, so
// barriers are needed here as they are there, and ThreadSanitizer sees a missing one. Tensor cores
// are played from the instruction's documented layout.

#include <algorithm>
#include <array>
#include <atomic>
#include <barrier>
#include <bit>
#include <cstring>
#include <deque>
#include <thread>

#include "baleen/core/aligned.hpp"
#include "baleen/cuda/fragments.hpp"
#include "baleen/cuda/passes.hpp"
#include "baleen/cuda/runtime.hpp"
#include "baleen/metrics/ranks.hpp"

namespace baleen::test {

inline float rounded_to_tf32(float value) {
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x1000U) & ~0x1fffU);
}

struct HostBlock {
  int own_warp;
  int warp_count;
  std::barrier<>* barrier;

  int warp() const { return own_warp; }
  int warps() const { return warp_count; }
  void sync() const {
    if (warp_count > 1) barrier->arrive_and_wait();
  }

  template <class Work>
  static void lanes(const Work& work) {
    for (int lane = 0; lane < gpu::kLanes; ++lane) work(lane);
  }

  template <class Term>
  static float sum(const Term& term) {
    float total = 0;
    lanes([&](int lane) { total += term(lane); });
    return total;
  }

  template <class Left, class Right, class Store>
  static void product(bool strict, int depth, const Left& left, const Right& right,
                      const Store& store) {
    std::vector<gpu::Fragments> all;
    lanes([&](int lane) { all.emplace_back(lane); });
    if (strict) lanes([&](int lane) { all[lane].multiply_strictly(depth, left, right); });
    for (int k = 0; !strict && k < depth; k += gpu::kProductDepth) {
      lanes([&](int lane) { all[lane].load(k, depth, left, right); });
      multiply_as_mma(all);
    }
    lanes([&](int lane) { all[lane].store(store); });
  }

  void meet(std::uint32_t* arrivals, std::uint32_t expected) const {
    sync();
    if (own_warp != 0) return;
    const std::atomic_ref count(*arrivals);
    count.fetch_add(1, std::memory_order_release);
    while (count.load(std::memory_order_acquire) < expected) std::this_thread::yield();
  }

  static void add_alone(float* sum, float value) { *sum += value; }
  static void atomic_add(unsigned long long* sum, unsigned long long value) {
    std::atomic_ref(*sum).fetch_add(value, std::memory_order_relaxed);
  }

  template <class T>
  static T atomic_exchange(T* place, T value) {
    return std::atomic_ref(*place).exchange(value, std::memory_order_relaxed);
  }

 private:
  /// For each matrix entry, the lane and the register that hold it in mma.m16n8k8 with TF32.
  static void multiply_as_mma(std::vector<gpu::Fragments>& all) {
    for (int m = 0; m < 16; ++m) {
      for (int n = 0; n < 8; ++n) {
        for (int k = 0; k < 8; ++k) {
          all[m % 8 * 4 + n / 2].sums[m / 8 * 2 + n % 2] +=
              rounded_to_tf32(all[m % 8 * 4 + k % 4].left[m / 8 + k / 4 * 2]) *
              rounded_to_tf32(all[n * 4 + k % 4].right[k / 4]);
        }
      }
    }
  }
};

class HostRuntime final : public gpu::Runtime {
 public:
  Limits machine{
      .multiprocessors = 3, .shared_bytes = 227 << 10, .free_bytes = std::size_t{1} << 30U};
  int warps = 2;
  /// What has been asked of it.
  int fused_launches = 0;
  int library_products = 0;
  int pinned_buffers = 0;
  int waits = 0;

  Limits limits() override { return machine; }

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    require(bytes <= machine.free_bytes, "failed to allocate ", bytes, " bytes of device memory");
    const auto memory = std::make_shared<AlignedVector<std::byte>>(bytes);
    return {memory, memory->data()};
  }

  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override {
    ++pinned_buffers;
    return allocate(bytes);
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    require(!is_recording_, "a copy was recorded");
    if (bytes > 0) std::memcpy(to, from, bytes);
  }

  void wait() override { ++waits; }

  void launch(const gpu::Launch& launch) override {
    require(launch.shared_bytes <= machine.shared_bytes, "too much shared memory");
    require(launch.team == 1 || launch.blocks <= machine.multiprocessors,
            "a team would wait for ever");
    fused_launches += launch.mode == gpu::Launch::Mode::kFused ? 1 : 0;
    give([this, launch] {
      const int at_once = launch.team > 1 ? launch.blocks : 2;
      for (int first = 0; first < launch.blocks; first += at_once)
        run_blocks(launch, first, std::min(first + at_once, launch.blocks));
    });
  }

  void multiply(const gpu::Gemm& gemm, bool strict) override {
    ++library_products;
    give([gemm, strict] {
      const auto at = [](const gpu::Gemm::Matrix& x, std::size_t row,
                         std::size_t column) -> float& {
        return x.first[x.transposed ? row * x.stride + column : column * x.stride + row];
      };
      const auto factor = [strict](float value) { return strict ? value : rounded_to_tf32(value); };
      for (int n = 0; n < gemm.n; ++n) {
        for (int m = 0; m < gemm.m; ++m) {
          float total = gemm.accumulates ? at(gemm.c, m, n) : 0;
          for (int k = 0; k < gemm.k; ++k)
            total += factor(at(gemm.a, m, k)) * factor(at(gemm.b, k, n));
          at(gemm.c, m, n) = total;
        }
      }
    });
  }

  std::function<void()> record(const std::function<void()>& work) override {
    is_recording_ = true;
    work();
    is_recording_ = false;
    return [graph = std::exchange(recorded_, {})] {
      for (const auto& node : graph) node();
    };
  }

  std::vector<std::uint32_t> sort_descending(std::span<const double> values) override {
    return sort_on_cpu(values);
  }

 private:
  void give(const std::function<void()>& work) {
    is_recording_ ? recorded_.push_back(work) : work();
  }

  /// Shared memory starts full of NaN, so that reading what nothing wrote shows.
  void run_blocks(const gpu::Launch& launch, int first, int end) const {
    std::deque<Floats> shared;
    std::deque<std::barrier<>> barriers;
    std::vector<std::jthread> threads;
    for (int index = first; index < end; ++index) {
      float* memory = shared.emplace_back(launch.shared_bytes / sizeof(float), NAN).data();
      std::barrier<>* barrier = &barriers.emplace_back(warps);
      for (int warp = 0; warp < warps; ++warp) {
        threads.emplace_back([=, this] {
          const auto run = launch.mode == gpu::Launch::Mode::kFused
                               ? gpu::run_block<true, HostBlock>
                               : gpu::run_block<false, HostBlock>;
          run({warp, warps, barrier}, launch, index, memory);
        });
      }
    }
  }

  bool is_recording_ = false;
  std::vector<std::function<void()>> recorded_;
};

}  // namespace baleen::test
