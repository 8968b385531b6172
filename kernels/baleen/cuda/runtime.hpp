#pragma once

// All that the GPU back end asks of CUDA. Only its implementation needs nvcc.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "baleen/cuda/program.hpp"

namespace baleen::gpu {

/// c [m, n] = a [m, k] times b [k, n], column-major as in BLAS.
template <class Place>
struct BasicGemm {
  struct Matrix {
    Place first{};
    int stride = 0;
    bool transposed = false;
  };

  int m = 0;
  int n = 0;
  int k = 0;
  Matrix a;
  Matrix b;
  Matrix c;
};

using Gemm = BasicGemm<float*>;

/// Returns visit(the mode as a std::integral_constant).
template <class Visit>
auto visit_mode(Launch::Mode mode, const Visit& visit) {
  using Mode = Launch::Mode;
  switch (mode) {
    case Mode::kFused: return visit(std::integral_constant<Mode, Mode::kFused>());
    case Mode::kFusedLongCode: return visit(std::integral_constant<Mode, Mode::kFusedLongCode>());
    case Mode::kOnePass: return visit(std::integral_constant<Mode, Mode::kOnePass>());
    default: return visit(std::integral_constant<Mode, Mode::kNextStep>());
  }
}

/// Work runs in the order in which it is given. Every failure throws an Error.
class Runtime {
 public:
  struct Limits {
    int multiprocessors = 0;
    /// For one block.
    int warps = 0;
    int shared_bytes = 0;
  };

  Runtime() = default;
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  virtual ~Runtime() = default;

  virtual Limits limits() = 0;
  virtual std::size_t free_bytes() = 0;

  /// Device memory, filled with zeros.
  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;
  /// Host memory that the device can copy while the host goes on.
  virtual std::shared_ptr<void> allocate_pinned(std::size_t bytes) = 0;
  /// Both arrays must be left alone until `wait`.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void wait() = 0;

  virtual void launch(const Launch& launch) = 0;
  /// The products do not depend on each other, and may run side by side.
  virtual void multiply(std::span<const Gemm> gemms, bool strict) = 0;
  /// Returns a function that gives again, as one CUDA graph, the launches and products of `work`.
  virtual std::function<void()> record(const std::function<void()>& work) = 0;

  /// to[i] = from[math::shuffled(i, count, key)], on the device.
  virtual void shuffle(std::uint32_t* to, const std::uint32_t* from, int count,
                       std::uint32_t key) = 0;
  /// Places from the highest value to the lowest; ties keep their order.
  virtual std::vector<std::uint32_t> sort_descending(std::span<const double> values) = 0;
};

/// Defined by baleen/cuda.cuh, or by the CMake target baleen::cuda.
std::shared_ptr<Runtime> open_cuda(int device);

}  // namespace baleen::gpu
