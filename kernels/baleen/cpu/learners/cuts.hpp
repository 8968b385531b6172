#pragma once

#include <cstdint>

#include "baleen/cpu/learners/table.hpp"
#include "baleen/cpu/simd.hpp"

namespace baleen::cpu::inline BALEEN_ISA {

/// The running totals of a stretch of groups. Adding an integer below 2^51 to the bits of kBias
/// gives the double kBias + that integer, so the totals become doubles with no conversion.
struct RunningTotals {
  static constexpr int kLength = 64;
  static constexpr double kBias = 0x1.8p52;

  alignas(64) double values[kLength + kDoubleLanes];
  alignas(64) double weights[kLength + kDoubleLanes];

  void set(int i, std::int64_t value, std::int64_t weight) {
    constexpr auto kBits = __builtin_bit_cast(std::int64_t, kBias);
    values[i] = __builtin_bit_cast(double, kBits + value);
    weights[i] = __builtin_bit_cast(double, kBits + weight);
  }
};

template <class Criterion>
struct Side {
  Side(const Doubles& value_steps, const Doubles& weight_steps, const CutRules& rules) {
    const Doubles value = value_steps * rules.grid.value_step;
    const Doubles weight = weight_steps * rules.grid.weight_step + rules.l2;
    prediction =
        xsimd::min(xsimd::max(value / weight, Doubles(rules.lowest)), Doubles(rules.highest));
    merit = Criterion::merit(value, weight, prediction);
  }

  Doubles prediction;
  Doubles merit;
};

template <class Criterion>
BALEEN_KERNEL Cut best_cut(const CutJob& job, const CutRules& given_rules) {
  const CutRules rules = given_rules;
  const int row_bits = rules.grid.row_bits;
  const auto rows_of = [&](std::int64_t mass) {
    return mass & ((std::int64_t{1} << row_bits) - 1);
  };

  // Skip the cuts that leave too few rows on the low side.
  Sums low{};
  int first = 0;
  for (; first < job.count && rows_of(low.mass + job.groups[first].mass) < rules.fewest_rows;
       ++first) {
    low = {low.value + job.groups[first].value, low.mass + job.groups[first].mass};
  }
  const std::int64_t most_rows = rows_of(job.total.mass) - rules.fewest_rows;
  const Doubles total_value(static_cast<double>(job.total.value));
  const Doubles total_weight(static_cast<double>(job.total.mass >> row_bits));
  const Doubles parent = Side<Criterion>(total_value, total_weight, rules).merit;
  // Less than this is rounding.
  const Doubles noise = xsimd::abs(parent) * 1e-13 + 1e-300;
  Doubles floor = xsimd::max(noise, Doubles(job.floor));

  Cut best{-1, 0};
  RunningTotals totals;
  for (int length = RunningTotals::kLength; length == RunningTotals::kLength; first += length) {
    const int most = smaller(RunningTotals::kLength, job.count - first);
    for (length = 0; length < most; ++length) {
      const Sums& group = job.groups[first + length];
      low = {low.value + group.value, low.mass + group.mass};
      if (rows_of(low.mass) > most_rows) break;
      totals.set(length, low.value, low.mass >> row_bits);
    }
    if (length == 0) break;
    // The spare lanes repeat the last cut, which they then cannot beat.
    Doubles(totals.values[length - 1]).store_unaligned(totals.values + length);
    Doubles(totals.weights[length - 1]).store_unaligned(totals.weights + length);

    for (int at = 0; at < length; at += kDoubleLanes) {
      const Doubles value = Doubles::load_aligned(totals.values + at) - RunningTotals::kBias;
      const Doubles weight = Doubles::load_aligned(totals.weights + at) - RunningTotals::kBias;
      const Side<Criterion> below(value, weight, rules);
      const Side<Criterion> above(total_value - value, total_weight - weight, rules);
      Doubles gain = below.merit + above.merit - parent;
      if (rules.direction != 0) {
        const Doubles rise = (above.prediction - below.prediction) * Doubles(rules.direction);
        gain = xsimd::select(rise < Doubles(0.0), Doubles(0.0), gain);
      }
      const Doubles kept = xsimd::select(gain >= floor, gain, Doubles(0.0));
      if (job.gains != nullptr && at + kDoubleLanes <= length) {
        double* sums = job.gains + first + at;
        (Doubles::load_unaligned(sums) + kept).store_unaligned(sums);
        continue;
      }
      if (!xsimd::any(gain >= floor)) continue;
      alignas(64) double gains[kDoubleLanes];
      kept.store_aligned(gains);
      if (job.gains != nullptr) {
        for (int lane = 0; lane < length - at; ++lane) job.gains[first + at + lane] += gains[lane];
        continue;
      }

      for (int lane = 0; lane < kDoubleLanes; ++lane) {
        best.last = gains[lane] > best.gain ? first + at + lane : best.last;
        best.gain = gains[lane] > best.gain ? gains[lane] : best.gain;
      }
      floor = Doubles(best.gain);
    }
  }
  return best;
}

}  // namespace baleen::cpu::inline BALEEN_ISA
