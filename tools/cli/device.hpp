#pragma once

#include <memory>

#include "baleen/gpu/cuda.hpp"
#include "baleen/nn/fit.hpp"
#include "commands.hpp"
#include "console.hpp"

namespace baleen::cli {

inline std::shared_ptr<Device> open_device(const Arguments& arguments, bool for_networks,
                                           Console& console) {
  if (arguments.device != "cpu" && !for_networks)
    console.say("Only networks use --device; this runs on the CPU.");
  if (arguments.device == "cpu" || !for_networks) return device_or_cpu(nullptr, arguments.threads);
#ifdef BALEEN_WITH_CUDA
  return cuda({.strict_float32 = arguments.strict_float32});
#else
  fail("this baleen was built without CUDA; build it where nvcc is installed");
#endif
}

}  // namespace baleen::cli
