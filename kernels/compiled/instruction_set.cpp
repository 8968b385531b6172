// Compiled once for each instruction set.

#include "baleen/cpu/native.hpp"

namespace baleen::cpu {
inline namespace BALEEN_ISA {

const KernelTable* compiled_table() { return &kNativeKernels; }

}  // namespace BALEEN_ISA
}  // namespace baleen::cpu
