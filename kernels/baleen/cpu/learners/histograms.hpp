#pragma once

#include <cstddef>
#include <cstdint>

#include "baleen/cpu/learners/table.hpp"
#include "baleen/cpu/simd.hpp"

namespace baleen::cpu::inline BALEEN_ISA {

using SumsRegister = xsimd::batch<std::int64_t, Quad::arch_type>;

/// A row's columns are done together: their bins differ, so no addition waits for the last.
template <bool TakesAll>
void fill_rows(const FillJob job) {
  constexpr std::size_t kAhead = 16;
  constexpr std::size_t kApart = kHistogramStride * sizeof(Sums);
  constexpr int kAtOnce = 8;
  const int first_column = job.columns[0], last_column = job.columns[job.column_count - 1];
  for (std::size_t i = 0; i < job.row_count; ++i) {
    if (i + kAhead < job.row_count) {
      const std::size_t later = job.rows[i + kAhead];
      __builtin_prefetch(job.codes + later * job.stride + first_column);
      __builtin_prefetch(job.codes + later * job.stride + last_column);
      __builtin_prefetch(job.of_rows + later);
    }
    const std::uint8_t* codes = job.codes + job.rows[i] * job.stride;
    const auto own = SumsRegister::load_aligned(&job.of_rows[job.rows[i]].value);
    // Counting in bytes keeps the compiler from spending instructions on the fixed distances.
    char* histograms = reinterpret_cast<char*>(job.histograms);
    const auto add = [&](std::ptrdiff_t first, int k) {
      char* place =
          histograms + codes[TakesAll ? first + k : job.columns[first + k]] * sizeof(Sums);
      auto* bin = reinterpret_cast<std::int64_t*>(place + k * kApart);
      (SumsRegister::load_aligned(bin) + own).store_aligned(bin);
    };
    std::ptrdiff_t first = 0;
    for (; first + kAtOnce <= job.column_count; first += kAtOnce, histograms += kAtOnce * kApart) {
      BALEEN_UNROLL for (int k = 0; k < kAtOnce; ++k) add(first, k);
    }
    BALEEN_UNROLL for (int k = 0; k < kAtOnce - 1; ++k) {
      if (first + k >= job.column_count) break;
      add(first, k);
    }
  }
}

BALEEN_KERNEL void fill(const FillJob& job) {
  bool takes_all = true;
  for (int k = 0; k < job.column_count; ++k) takes_all &= job.columns[k] == k;
  takes_all ? fill_rows<true>(job) : fill_rows<false>(job);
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

}  // namespace baleen::cpu::inline BALEEN_ISA
