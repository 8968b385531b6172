#pragma once

#include "baleen/cpu/learners/table.hpp"
#include "baleen/cpu/simd.hpp"
#include "baleen/math/scaling.hpp"

namespace baleen::cpu::inline BALEEN_ISA {

BALEEN_KERNEL void scale_numbers(const ScaleGroup* scales, int groups, double clip, double* values,
                                 int rows) {
  const Doubles zero(0.0);
  for (int row = 0; row < rows; ++row) {
    for (const ScaleGroup* scale = scales; scale != scales + groups; ++scale) {
      for (int at = 0; at < ScaleGroup::kFeatures; at += kDoubleLanes, values += kDoubleLanes) {
        const auto part = [at](const double* all) { return Doubles::load_unaligned(all + at); };
        const Doubles given = Doubles::load_unaligned(values), unit = part(scale->median_size);
        const auto is_missing = xsimd::isnan(given);
        Doubles x =
            min(max(select(is_missing, zero, given), part(scale->lowest)), part(scale->highest));
        if (xsimd::any(unit > zero)) x = select(unit > zero, math::signed_log(x, unit), x);
        x = math::standardized(x, part(scale->mean), part(scale->deviation), Doubles(clip));
        select(is_missing, zero, x).store_unaligned(values);
      }
    }
  }
}

}  // namespace baleen::cpu::inline BALEEN_ISA
