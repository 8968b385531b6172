// Compiled once for each instruction set.

#include "baleen/cpu/learners/native.hpp"
#include "baleen/cpu/native.hpp"
#include "tables.hpp"

namespace baleen::cpu {
inline namespace BALEEN_ISA {

Tables compiled_tables() { return {&kNativeKernels, &kNativeLearnerKernels}; }

}  // namespace BALEEN_ISA
}  // namespace baleen::cpu
