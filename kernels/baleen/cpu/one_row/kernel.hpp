#pragma once

// Chooses the kernel for one row, in the same way as cpu/kernels.hpp.

#include "baleen/cpu/one_row/code.hpp"

#ifndef BALEEN_COMPILED
#include "baleen/cpu/one_row/native.hpp"
#endif

namespace baleen::cpu {  // NOLINT(modernize-concat-nested-namespaces)

#ifdef BALEEN_COMPILED
inline namespace compiled {
RowKernel row_kernel();
}
#else
inline namespace BALEEN_ISA {
inline RowKernel row_kernel() { return run_row; }
}  // namespace BALEEN_ISA
#endif

}  // namespace baleen::cpu
