#pragma once

#include <thrust/execution_policy.h>
#include <thrust/functional.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <algorithm>
#include <vector>

#include "baleen/cuda/block.cuh"
#include "baleen/cuda/products.cuh"

namespace baleen::gpu {

/// One device.
class CudaRuntime final : public Runtime {
 public:
  explicit CudaRuntime(int device) : device_(device) {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    require(status == cudaSuccess, "no CUDA device can be used: ", cudaGetErrorString(status));
    require(device >= 0 && device < count, "there is no CUDA device ", device,
            "; this machine has ", count);
    const int major = attribute(cudaDevAttrComputeCapabilityMajor);
    require(major >= 8, "CUDA device ", device, " has compute capability ", major, ".",
            attribute(cudaDevAttrComputeCapabilityMinor), ", and Baleen needs 8.0");
    select();
    stream_ = new_stream();
    for (const Launch::Mode mode :
         {Launch::Mode::kFused, Launch::Mode::kFusedLongCode, Launch::Mode::kOnePass}) {
      check(cudaFuncSetAttribute(kernel_for(mode), cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 limits().shared_bytes),
            "load the kernel");
    }
  }

  Limits limits() override {
    return {attribute(cudaDevAttrMultiProcessorCount), kBlockWarps,
            attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)};
  }

  std::size_t free_bytes() override {
    select();
    std::size_t unused = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&unused, &total), "measure its memory");
    return unused;
  }

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    if (bytes == 0) return nullptr;
    select();
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes), message("allocate ", bytes, " bytes of device memory"));
    std::shared_ptr<void> owned(memory, cudaFree);
    check(cudaMemsetAsync(memory, 0, bytes, stream_.get()), "clear memory");
    return owned;
  }

  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override {
    select();
    void* memory = nullptr;
    check(cudaMallocHost(&memory, bytes), message("pin ", bytes, " bytes of host memory"));
    return {memory, cudaFreeHost};
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    select();
    if (bytes > 0)
      check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_.get()), "copy memory");
  }

  void wait() override { check(cudaStreamSynchronize(stream_.get()), "run a kernel"); }

  void launch(const Launch& launch) override {
    select();
    Launch copied = launch;
    void* arguments[] = {&copied};
    const void* kernel = kernel_for(launch.mode);
    const dim3 grid(launch.blocks);
    const dim3 block(kBlockWarps * kLanes);
    // Blocks that wait for each other must all be resident, which a cooperative launch promises.
    check(launch.team > 1 ? cudaLaunchCooperativeKernel(kernel, grid, block, arguments,
                                                        launch.shared_bytes, stream_.get())
                          : cudaLaunchKernel(kernel, grid, block, arguments, launch.shared_bytes,
                                             stream_.get()),
          "launch a kernel");
  }

  /// One product seldom fills the card, so all but the first branch off to streams of their own.
  void multiply(std::span<const Gemm> gemms, bool strict) override {
    const std::size_t count = std::min(gemms.size(), branches().size());
    for (std::size_t i = 1; i < count; ++i) follow(branches_[0], branches_[i]);
    for (std::size_t i = 0; i < gemms.size(); ++i) {
      const Branch& branch = branches_[i % count];
      branch.products.multiply(gemms[i], strict, branch.stream.get());
    }
    for (std::size_t i = 1; i < count; ++i) follow(branches_[i], branches_[0]);
  }

  std::function<void()> record(const std::function<void()>& work) override {
    select();
    branches();  // Starting cuBLASLt allocates, which must not be captured.
    check(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeRelaxed), "record a graph");
    cudaGraph_t graph = nullptr;
    try {
      work();
    } catch (...) {
      if (cudaStreamEndCapture(stream_.get(), &graph) == cudaSuccess) cudaGraphDestroy(graph);
      throw;
    }
    check(cudaStreamEndCapture(stream_.get(), &graph), "record a graph");
    const Owned<cudaGraph_t> recorded(graph, cudaGraphDestroy);
    cudaGraphExec_t instance = nullptr;
    check(cudaGraphInstantiateWithFlags(&instance, graph, 0), "prepare a graph");
    return [owned = Owned<cudaGraphExec_t>(instance, cudaGraphExecDestroy), stream = stream_] {
      check(cudaGraphLaunch(owned.get(), stream.get()), "launch a graph");
    };
  }

  void shuffle(std::uint32_t* to, const std::uint32_t* from, int count,
               std::uint32_t key) override {
    constexpr int kThreads = 256;
    select();
    shuffle_rows<<<(count - 1) / kThreads + 1, kThreads, 0, stream_.get()>>>(to, from, count, key);
    check(cudaGetLastError(), "shuffle the rows");
  }

  std::vector<std::uint32_t> sort_descending(std::span<const double> values) override {
    std::vector<std::uint32_t> order(values.size());
    const auto key_memory = allocate(values.size_bytes());
    const auto place_memory = allocate(order.size() * sizeof order[0]);
    auto* keys = static_cast<double*>(key_memory.get());
    auto* places = static_cast<std::uint32_t*>(place_memory.get());
    copy(keys, values.data(), values.size_bytes());
    try {
      const auto on_stream = thrust::cuda::par.on(stream_.get());
      thrust::sequence(on_stream, places, places + order.size());
      thrust::stable_sort_by_key(on_stream, keys, keys + order.size(), places,
                                 thrust::greater<double>());
    } catch (const std::exception& error) {
      fail("CUDA failed to sort: ", error.what());
    }
    copy(order.data(), places, order.size() * sizeof order[0]);
    wait();
    return order;
  }

 private:
  struct Branch {
    Owned<cudaStream_t> stream;
    Owned<cudaEvent_t> event;
    Products products;
  };

  static Owned<cudaStream_t> new_stream() {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    return {stream, cudaStreamDestroy};
  }

  /// What `later` is given next waits for all that `earlier` has been given.
  static void follow(const Branch& earlier, const Branch& later) {
    check(cudaEventRecord(earlier.event.get(), earlier.stream.get()), "order two streams");
    check(cudaStreamWaitEvent(later.stream.get(), earlier.event.get()), "order two streams");
  }

  static const void* kernel_for(Launch::Mode mode) {
    return visit_mode(
        mode, [](auto known) { return reinterpret_cast<const void*>(interpret<known.value>); });
  }

  /// The current device belongs to the calling thread, which may have changed.
  void select() const { check(cudaSetDevice(device_), "select the device"); }

  int attribute(cudaDeviceAttr name) const {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, name, device_), "describe the device");
    return value;
  }

  /// The first is the runtime's own stream.
  const std::vector<Branch>& branches() {
    constexpr std::size_t kBranches = 4;
    while (branches_.size() < kBranches) {
      cudaEvent_t event = nullptr;
      check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
      const Owned<cudaEvent_t> owned(event, cudaEventDestroy);
      branches_.push_back({branches_.empty() ? stream_ : new_stream(), owned,
                           Products(allocate(Products::kWorkspaceBytes))});
    }
    return branches_;
  }

  int device_;
  Owned<cudaStream_t> stream_;
  std::vector<Branch> branches_;
};

}  // namespace baleen::gpu
