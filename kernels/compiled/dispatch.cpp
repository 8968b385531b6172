#include <cstdlib>
#include <string_view>
#include <vector>

#include "baleen/core/error.hpp"
#include "baleen/cpu/kernels.hpp"
#include "baleen/cpu/learners/kernels.hpp"
#include "baleen/cpu/one_row/kernel.hpp"
#include "tables.hpp"

namespace baleen::cpu {

#ifdef __aarch64__

namespace neon {
Tables compiled_tables();
}

static std::vector<Tables> supported_tables() { return {neon::compiled_tables()}; }

#else

namespace sse2 {
Tables compiled_tables();
}
namespace avx2 {
Tables compiled_tables();
}
namespace avx512 {
Tables compiled_tables();
}

static std::vector<Tables> supported_tables() {
  std::vector<Tables> tables;
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl")) {
    tables.push_back(avx512::compiled_tables());
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    tables.push_back(avx2::compiled_tables());
  }
  tables.push_back(sse2::compiled_tables());
  return tables;
}

#endif

namespace {

Tables choose_tables() {
  const char* wanted = std::getenv("BALEEN_ISA");
  std::vector<std::string_view> names;
  for (const Tables& tables : supported_tables()) {
    names.emplace_back(tables.tensors->instruction_set);
    if (wanted == nullptr || names.back() == wanted) return tables;
  }
  fail("BALEEN_ISA is '", wanted, "', but this processor runs only: ", listed(names));
}

const Tables& chosen_tables() {
  static const Tables chosen = choose_tables();
  return chosen;
}

}  // namespace

std::vector<const KernelTable*> compiled::supported_kernels() {
  std::vector<const KernelTable*> result;
  for (const Tables& tables : supported_tables()) result.push_back(tables.tensors);
  return result;
}

const KernelTable& compiled::kernels() { return *chosen_tables().tensors; }
const LearnerKernels& compiled::learner_kernels() { return *chosen_tables().learners; }

RowKernel compiled::row_kernel() { return chosen_tables().row; }

}  // namespace baleen::cpu
