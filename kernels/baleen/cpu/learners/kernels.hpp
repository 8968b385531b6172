#pragma once

// Chooses the learners' kernels, in the same way as cpu/kernels.hpp.

#include "baleen/cpu/learners/table.hpp"

#ifndef BALEEN_COMPILED
#include "baleen/cpu/learners/native.hpp"
#endif

namespace baleen::cpu {  // NOLINT(modernize-concat-nested-namespaces)

#ifdef BALEEN_COMPILED

inline namespace compiled {
const LearnerKernels& learner_kernels();
}

#else

inline namespace BALEEN_ISA {
inline const LearnerKernels& learner_kernels() { return kNativeLearnerKernels; }
}  // namespace BALEEN_ISA

#endif

}  // namespace baleen::cpu
