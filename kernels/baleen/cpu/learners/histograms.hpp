#pragma once

#include <cstddef>
#include <cstdint>

#include "baleen/cpu/learners/table.hpp"
#include "baleen/cpu/simd.hpp"

namespace baleen::cpu {
inline namespace BALEEN_ISA {

using SumsRegister = xsimd::batch<std::int64_t, Quad::arch_type>;

inline SumsRegister load_sums(const Sums& sums) { return SumsRegister::load_aligned(&sums.value); }

/// A row's columns are done together: their bins differ, so no addition waits for the last.
BALEEN_KERNEL void fill(const FillJob& shared) {
  constexpr std::size_t kAhead = 12;
  constexpr int kAtOnce = 4;
  const FillJob job = shared;
  for (std::size_t i = 0; i < job.row_count; ++i) {
    if (i + kAhead < job.row_count) {
      const std::size_t later = job.rows[i + kAhead];
      __builtin_prefetch(job.codes + later * job.stride + job.columns[0]);
      __builtin_prefetch(job.codes + later * job.stride + job.columns[job.column_count - 1]);
      __builtin_prefetch(job.of_rows + later);
    }
    const std::uint8_t* codes = job.codes + job.rows[i] * job.stride;
    const SumsRegister own = load_sums(job.of_rows[job.rows[i]]);
    const auto add_to = [&](Sums* histogram, int column) {
      Sums& bin = histogram[codes[column]];
      (load_sums(bin) + own).store_aligned(&bin.value);
    };
    Sums* histogram = job.histograms;
    int k = 0;
    for (; k + kAtOnce <= job.column_count; k += kAtOnce, histogram += kAtOnce * kHistogramStride) {
      BALEEN_UNROLL for (int j = 0; j < kAtOnce; ++j)
          add_to(histogram + j * kHistogramStride, job.columns[k + j]);
    }
    for (; k < job.column_count; ++k, histogram += kHistogramStride)
      add_to(histogram, job.columns[k]);
  }
}

BALEEN_KERNEL int drain(const FillJob& job, int which, int bins, Sums* groups,
                        std::int32_t* codes) {
  Sums* histogram = job.histograms + which * kHistogramStride;
  int count = 0;
  const auto take = [&](int code) {
    groups[count] = histogram[code];
    codes[count] = code;
    count += histogram[code].mass != 0 ? 1 : 0;
    histogram[code] = {};
  };
  if (2 * job.row_count >= static_cast<std::size_t>(bins)) {
    for (int code = 0; code < bins; ++code) take(code);
    return count;
  }
  // Most nodes of a deep tree have a handful of rows, which name their bins faster than a sweep.
  std::uint64_t seen[4] = {};
  const std::uint8_t* column = job.codes + job.columns[which];
  for (std::size_t i = 0; i < job.row_count; ++i) {
    const unsigned code = column[job.rows[i] * job.stride];
    seen[code / 64] |= std::uint64_t{1} << code % 64;
  }
  for (int word = 0; word < 4; ++word) {
    for (std::uint64_t bits = seen[word]; bits != 0; bits &= bits - 1)
      take(64 * word + __builtin_ctzll(bits));
  }
  return count;
}

}  // namespace BALEEN_ISA
}  // namespace baleen::cpu
