#pragma once

// Include this in exactly one .cu file of a program, or link baleen::cuda. It defines what
// baleen::cuda() in baleen/gpu/cuda.hpp needs, and nothing else has to be compiled by nvcc.

#include "baleen/cuda/runtime.cuh"

std::shared_ptr<baleen::gpu::Runtime> baleen::gpu::open_cuda(int device) {
  return std::make_shared<CudaRuntime>(device);
}
