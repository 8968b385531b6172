#pragma once

// Chooses the kernels: by the compiler's flags with the headers alone, and by the processor at run
// time with baleen::compiled.

#include <vector>

#include "baleen/cpu/kernel_table.hpp"

#ifndef BALEEN_COMPILED
#include "baleen/cpu/native.hpp"
#endif

namespace baleen::cpu {  // NOLINT(modernize-concat-nested-namespaces)

#ifdef BALEEN_COMPILED

inline namespace compiled {

/// The kernel tables that this processor can run, the fastest first.
std::vector<const KernelTable*> supported_kernels();

/// The fastest table, or the one that the environment variable BALEEN_ISA names.
const KernelTable& kernels();

}  // namespace compiled

#else

inline namespace BALEEN_ISA {

inline std::vector<const KernelTable*> supported_kernels() { return {&kNativeKernels}; }
inline const KernelTable& kernels() { return kNativeKernels; }

}  // namespace BALEEN_ISA

#endif

}  // namespace baleen::cpu
