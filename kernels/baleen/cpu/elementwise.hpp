#pragma once

#include <cstdint>
#include <type_traits>

#include "baleen/cpu/saturating.hpp"
#include "baleen/math/noise.hpp"

namespace baleen::cpu::inline BALEEN_ISA {

template <class Primitive, class Operand>
Vector value_of(const Operand& operand) {
  if constexpr (std::is_same_v<Primitive, math::primitive::Erf>) {
    return fast_erf(operand(0));
  } else if constexpr (std::is_same_v<Primitive, math::primitive::Tanh>) {
    return fast_tanh(operand(0));
  } else {
    return math::value_of<Primitive>(operand);
  }
}

template <class Primitive>
BALEEN_KERNEL void map(float* tile, const int* reads, const int* writes, int count) {
  for (int i = 0; i < count; ++i, reads += Primitive::kArity) {
    const float* operands[Primitive::kArity];
    for (int k = 0; k < Primitive::kArity; ++k) operands[k] = tile + reads[k];
    float* result = tile + writes[i];
    for (int at = 0; at < kTileRows; at += kLanes) {
      const auto operand = [&](int k) { return load<Vector>(operands[k] + at); };
      store(value_of<Primitive>(operand), result + at);
    }
  }
}

BALEEN_KERNEL void sum(float* tile, const int* reads, const int* terms, const int* writes,
                       int count) {
  for (int i = 0; i < count; ++i, terms += 2) {
    Vector total[kColumnVectors];
    BALEEN_UNROLL for (Vector& each : total) each = Vector(0.0F);
    for (int term = 0; term < terms[0]; ++term) {
      const float* a = tile + *reads++;
      BALEEN_UNROLL for (int v = 0; v < kColumnVectors; ++v) {
        total[v] += load<Vector>(a + v * kLanes);
      }
    }
    for (int term = 0; term < terms[1]; ++term) {
      const float* a = tile + *reads++;
      const float* b = tile + *reads++;
      BALEEN_UNROLL for (int v = 0; v < kColumnVectors; ++v) {
        total[v] = xsimd::fma(load<Vector>(a + v * kLanes), load<Vector>(b + v * kLanes), total[v]);
      }
    }
    float* result = tile + writes[i];
    BALEEN_UNROLL for (int v = 0; v < kColumnVectors; ++v) store(total[v], result + v * kLanes);
  }
}

BALEEN_KERNEL void splat(float* tile, Placed writes, const float* values) {
  for (int i = 0; i < writes.count; ++i) {
    const Vector value(values[writes.places[i]]);
    float* result = tile + writes.columns[i];
    for (int at = 0; at < kTileRows; at += kLanes) store(value, result + at);
  }
}

BALEEN_KERNEL void noise(float* tile, Placed writes, std::uint32_t key, std::uint32_t first_row) {
  for (int i = 0; i < writes.count; ++i) {
    const std::uint32_t column_key = math::mix(key, writes.places[i]);
    float* result = tile + writes.columns[i];
    for (int row = 0; row < kTileRows; ++row) {
      result[row] = math::uniform_noise(column_key, first_row + row);
    }
  }
}

BALEEN_KERNEL void copy(const float* from, const int* reads, float* to, const int* writes,
                        int count) {
  for (int i = 0; i < count; ++i) {
    const float* source = from + reads[i];
    float* target = to + writes[i];
    for (int at = 0; at < kTileRows; at += kLanes) store(load<Vector>(source + at), target + at);
  }
}

inline float sum_of_lanes(const Vector& x) {
#if XSIMD_VERSION_MAJOR >= 9
  return xsimd::reduce_add(x);
#else
  return xsimd::hadd(x);
#endif
}

BALEEN_KERNEL void total(const float* tile, Placed reads, int rows, float* sums) {
  for (int i = 0; i < reads.count; ++i) {
    const float* column = tile + reads.columns[i];
    Vector lanes(0.0F);
    int row = 0;
    for (; row + kLanes <= rows; row += kLanes) lanes += load<Vector>(column + row);
    float column_sum = sum_of_lanes(lanes);
    for (; row < rows; ++row) column_sum += column[row];
    sums[reads.places[i]] += column_sum;
  }
}

BALEEN_KERNEL void add(const float* from, float* to, int count) {
  sweep(1, count, [&]<class Number>(Number, int /*row*/, int at) {
    store(load<Number>(to + at) + load<Number>(from + at), to + at);
  });
}

BALEEN_KERNEL double sum_of_squares(const float* values, int count) {
  Vector lanes(0.0F);
  int at = 0;
  for (; at + kLanes <= count; at += kLanes) lanes += math::square(load<Vector>(values + at));
  double result = sum_of_lanes(lanes);
  for (; at < count; ++at) result += values[at] * values[at];
  return result;
}

}  // namespace baleen::cpu::inline BALEEN_ISA
