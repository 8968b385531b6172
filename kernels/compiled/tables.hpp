#pragma once

#include "baleen/cpu/kernel_table.hpp"
#include "baleen/cpu/learners/table.hpp"

namespace baleen::cpu {

/// All the kernels of one instruction set.
struct Tables {
  const KernelTable* tensors;
  const LearnerKernels* learners;
};

}  // namespace baleen::cpu
