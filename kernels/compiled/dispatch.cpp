#include <cstdlib>
#include <string_view>
#include <vector>

#include "baleen/core/error.hpp"
#include "baleen/cpu/kernels.hpp"

namespace baleen::cpu {

#ifdef __aarch64__

namespace neon {
const KernelTable* compiled_table();
}

std::vector<const KernelTable*> compiled::supported_kernels() { return {neon::compiled_table()}; }

#else

namespace sse2 {
const KernelTable* compiled_table();
}
namespace avx2 {
const KernelTable* compiled_table();
}
namespace avx512 {
const KernelTable* compiled_table();
}

std::vector<const KernelTable*> compiled::supported_kernels() {
  std::vector<const KernelTable*> tables;
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl")) {
    tables.push_back(avx512::compiled_table());
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    tables.push_back(avx2::compiled_table());
  }
  tables.push_back(sse2::compiled_table());
  return tables;
}

#endif

namespace {

const KernelTable& choose_kernels() {
  const char* wanted = std::getenv("BALEEN_ISA");
  std::vector<std::string_view> names;
  for (const KernelTable* table : supported_kernels()) {
    names.emplace_back(table->instruction_set);
    if (wanted == nullptr || names.back() == wanted) return *table;
  }
  fail("BALEEN_ISA is '", wanted, "', but this processor runs only: ", listed(names));
}

}  // namespace

const KernelTable& compiled::kernels() {
  static const KernelTable& chosen = choose_kernels();
  return chosen;
}

}  // namespace baleen::cpu
