#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <string_view>
#include <type_traits>

#include "baleen/core/error.hpp"

namespace baleen::gpu {

inline void check(cudaError_t status, std::string_view doing) {
  if (status == cudaSuccess) return;
  // Clears the error where it can be, so that it is not blamed on a later call.
  (void)cudaGetLastError();
  fail("CUDA failed to ", doing, ": ", cudaGetErrorString(status));
}

/// Owns a CUDA handle. Destroying cannot throw; if it fails, so will the next checked call.
template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

}  // namespace baleen::gpu
