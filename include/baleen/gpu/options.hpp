#pragma once

#include <cstddef>

namespace baleen {

struct CudaOptions {
  int device = 0;
  /// Whether products are plain float32. By default they are TF32, which keeps 10 bits of each
  /// factor.
  bool strict_float32 = false;
  /// The share of the free device memory that data sets may take. Those that need more stream.
  double data_share = 0.5;
  /// The size of each pinned buffer, for all models together.
  std::size_t stream_bytes = std::size_t{64} << 20U;
  /// The most shared memory that a fused block may use. A model that needs more is not fused.
  std::size_t shared_bytes = ~std::size_t{0};
};

}  // namespace baleen
