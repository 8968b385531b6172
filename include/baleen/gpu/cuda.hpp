#pragma once

// The GPU as a Device. This is plain C++; a program that calls cuda() also needs baleen/cuda.cuh in
// one .cu file, or the CMake target baleen::cuda.

#include <algorithm>
#include <memory>
#include <utility>

#include "baleen/gpu/executor.hpp"
#include "baleen/gpu/fit_run.hpp"
#include "baleen/tensor/evaluate.hpp"

namespace baleen {

/// One thread at a time may use it.
class GpuDevice final : public Device {
 public:
  GpuDevice(std::shared_ptr<gpu::Runtime> runtime, const CudaOptions& options)
      : runtime_(std::move(runtime)), options_(options) {
    require(options.data_share >= 0 && options.data_share <= 1,
            "the share of device memory for data must be from 0 to 1, not ", options.data_share);
    options_.shared_bytes =
        std::min<std::size_t>(options.shared_bytes, runtime_->limits().shared_bytes);
  }

  std::size_t most_side_by_side() const override { return 1024; }

  std::unique_ptr<FitRun> start(std::span<const FitJob> jobs) override {
    return std::make_unique<gpu::GpuFitRun>(runtime_, jobs, options_);
  }

  OutputValues evaluate(const Tensors& outputs, const Dataset& data,
                        std::span<const Row> rows) override {
    constexpr std::size_t kBatchRows = 16384;
    const int batches = batches_to_evaluate(outputs, rows.size(), kBatchRows);
    gpu::Executor executor(*runtime_, outputs, data, rows, batches, options_);
    return collect_outputs(outputs, rows, batches, executor,
                           [&](int batch, auto /*its_rows*/) { executor.run(batch); });
  }

  Rows sort_descending(Values values) override { return runtime_->sort_descending(values); }

 private:
  std::shared_ptr<gpu::Runtime> runtime_;
  CudaOptions options_;
};

/// A CUDA device for the `device` option of `fit`, `train` and `predict`. Throws if there is none.
inline std::shared_ptr<Device> cuda(const CudaOptions& options = {}) {
  return std::make_shared<GpuDevice>(gpu::open_cuda(options.device), options);
}

}  // namespace baleen
