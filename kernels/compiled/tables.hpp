#pragma once

#include "baleen/cpu/kernel_table.hpp"
#include "baleen/cpu/learners/table.hpp"
#include "baleen/cpu/one_row/code.hpp"

namespace baleen::cpu {

/// All the kernels of one instruction set.
struct Tables {
  const KernelTable* tensors;
  const LearnerKernels* learners;
  RowKernel row;
};

}  // namespace baleen::cpu
