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
#include <ranges>
#include <thread>

#include "baleen/core/aligned.hpp"
#include "baleen/cuda/passes.hpp"
#include "baleen/cuda/runtime.hpp"
#include "baleen/metrics/ranks.hpp"

namespace baleen::test {

/// Rounded to TF32, unless `strict`.
inline float as_factor(float value, bool strict) {
  if (strict) return value;
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value * gpu::kTf32Rounding) & ~0x1fffU);
}

struct HostBlock {
  int own_warp;
  int warp_count;
  std::barrier<>* barrier;
  std::vector<std::function<void()>>* fetches;

  int warp() const { return own_warp; }
  int warps() const { return warp_count; }
  void sync(int times = 1) const {
    for (; times > 0; --times) barrier->arrive_and_wait();
  }

  /// Lanes take turns here, so the first waits for all.
  void sync_in_lane(int times, int lane) const { sync(lane == 0 ? times : 0); }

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

  template <class Own, class Load, class Store>
  static void product(bool strict, int steps, const Load& load, const Store& store) {
    std::vector<Own> all;
    lanes([&](int lane) { all.emplace_back(lane); });
    for (int step = 0; step < steps; ++step) {
      std::vector<std::array<Shape, gpu::kLanes>> shapes;
      lanes([&](int lane) {
        load(all[lane], step);
        std::size_t next = 0;
        all[lane].for_each_shape([&](const float* left, const float* right, float* sums) {
          if (lane == 0) shapes.emplace_back();
          shapes[next++][lane] = {left, right, sums};
        });
      });
      for (const auto& shape : shapes) multiply_as_mma(shape, strict);
    }
    lanes([&](int lane) { store(all[lane]); });
  }

  /// The copy is made as late as a GPU may make it.
  template <int Size>
  void fetch(float* to, const float* from) const {
    fetches->emplace_back([=] { gpu::pack_at<Size>(to) = gpu::read_pack<Size>(from); });
  }

  static void prefetch(const void* /*place*/) {}

  void await_fetches() const {
    for (const auto& copy : std::exchange(*fetches, {})) copy();
  }

  void signal(std::uint32_t* arrivals) const {
    if (own_warp == 0) std::atomic_ref(*arrivals).fetch_add(1, std::memory_order_release);
  }

  void await_signals(std::uint32_t* arrivals, std::uint32_t expected) const {
    while (own_warp == 0 && std::atomic_ref(*arrivals).load(std::memory_order_acquire) < expected)
      std::this_thread::yield();
  }

  static void atomic_add(unsigned long long* sum, unsigned long long value) {
    std::atomic_ref(*sum).fetch_add(value, std::memory_order_relaxed);
  }

  static std::uint32_t atomic_exchange(std::uint32_t* place, std::uint32_t value) {
    return std::atomic_ref(*place).exchange(value, std::memory_order_relaxed);
  }

 private:
  /// One lane's registers for one instruction.
  struct Shape {
    const float* left;
    const float* right;
    float* sums;
  };

  /// For each matrix entry, the lane and the register that hold it in mma.m16n8k8 with TF32.
  static void multiply_as_mma(const std::array<Shape, gpu::kLanes>& all, bool strict) {
    for (int m = 0; m < 16; ++m) {
      for (int n = 0; n < 8; ++n) {
        for (int k = 0; k < 8; ++k) {
          all[m % 8 * 4 + n / 2].sums[m / 8 * 2 + n % 2] +=
              as_factor(all[m % 8 * 4 + k % 4].left[m / 8 + k / 4 * 2], strict) *
              as_factor(all[n * 4 + k % 4].right[k / 4], strict);
        }
      }
    }
  }
};

class HostRuntime final : public gpu::Runtime {
 public:
  Limits machine{.multiprocessors = 3, .warps = 2, .shared_bytes = 227 << 10};
  std::size_t memory_bytes = std::size_t{1} << 30U;
  /// What has been asked of it.
  int fused_launches = 0;
  int library_products = 0;
  int pinned_buffers = 0;
  int waits = 0;

  Limits limits() override { return machine; }
  std::size_t free_bytes() override { return memory_bytes; }

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    require(bytes <= memory_bytes, "failed to allocate ", bytes, " bytes of device memory");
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

  /// Last to first, since none may depend on another.
  void multiply(std::span<const gpu::Gemm> gemms, bool strict) override {
    for (const auto& gemm : std::views::reverse(gemms)) multiply_one(gemm, strict);
  }

  void multiply_one(const gpu::Gemm& gemm, bool strict) {
    ++library_products;
    give([gemm, strict] {
      const auto at = [](const gpu::Gemm::Matrix& x, std::size_t row,
                         std::size_t column) -> float& {
        return x.first[x.transposed ? row * x.stride + column : column * x.stride + row];
      };
      for (int n = 0; n < gemm.n; ++n) {
        for (int m = 0; m < gemm.m; ++m) {
          float total = 0;
          for (int k = 0; k < gemm.k; ++k)
            total += as_factor(at(gemm.a, m, k), strict) * as_factor(at(gemm.b, k, n), strict);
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

  void shuffle(std::uint32_t* to, const std::uint32_t* from, int count,
               std::uint32_t key) override {
    for (int i = 0; i < count; ++i) to[i] = from[math::shuffled(i, count, key)];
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
      std::barrier<>* barrier = &barriers.emplace_back(machine.warps);
      for (int warp = 0; warp < machine.warps; ++warp) {
        threads.emplace_back([=, this] {
          const auto run = gpu::visit_mode(
              launch.mode, [](auto known) { return gpu::run_block<known.value, HostBlock>; });
          std::vector<std::function<void()>> fetches;
          run({warp, machine.warps, barrier, &fetches}, launch, index, memory);
        });
      }
    }
  }

  bool is_recording_ = false;
  std::vector<std::function<void()>> recorded_;
};

}  // namespace baleen::test
