// Compiled once for each instruction set.

#include "baleen/cpu/learners/native.hpp"
#include "baleen/cpu/native.hpp"
#include "baleen/cpu/one_row/native.hpp"
#include "tables.hpp"

namespace baleen::cpu::inline BALEEN_ISA {

Tables compiled_tables() { return {&kNativeKernels, &kNativeLearnerKernels, run_row}; }

}  // namespace baleen::cpu::inline BALEEN_ISA
