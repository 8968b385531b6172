#pragma once

#include <gtest/gtest.h>

#include "baleen/gpu/cuda.hpp"
#include "gpu/host_runtime.hpp"

namespace baleen::test {

struct Backend {
  bool is_real;
  bool fused;

  friend std::ostream& operator<<(std::ostream& out, const Backend& each) {
    return out << (each.is_real ? "cuda_" : "host_") << (each.fused ? "fused" : "graph");
  }
};

/// Runs on both paths, played by the host and on a real GPU. Without one, those tests skip.
class OnGpu : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override {
    if (!GetParam().is_real) return;
    try {
#ifdef BALEEN_WITH_CUDA
      runtime_ = gpu::open_cuda(0);
#else
      fail("built without CUDA");
#endif
    } catch (const Error& error) {
      ASSERT_EQ(std::getenv("BALEEN_REQUIRE_GPU"), nullptr) << error.what();
      GTEST_SKIP() << error.what();
    }
  }

  std::shared_ptr<Device> device(CudaOptions options = {.strict_float32 = true}) const {
    if (!GetParam().fused) options.shared_bytes = 0;
    return std::make_shared<GpuDevice>(runtime_, options);
  }

  int multiprocessors() const { return runtime_->limits().multiprocessors; }

 private:
  std::shared_ptr<gpu::Runtime> runtime_ = std::make_shared<HostRuntime>();
};

#define BALEEN_ON_EVERY_BACKEND(suite)                                                  \
  INSTANTIATE_TEST_SUITE_P(All, suite,                                                  \
                           testing::Values(Backend{false, true}, Backend{false, false}, \
                                           Backend{true, true}, Backend{true, false}),  \
                           testing::PrintToStringParamName())

}  // namespace baleen::test
