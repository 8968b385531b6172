#pragma once

#include "baleen/cpu/elementwise.hpp"
#include "baleen/cpu/gemm.hpp"
#include "baleen/cpu/one_row/code.hpp"

namespace baleen::cpu::inline BALEEN_ISA {

inline Vector operand_at(const float* values, int operand, int at) {
  const float* first = values + (operand >> 1);
  return (operand & 1) != 0 ? Vector(*first) : load<Vector>(first + at);
}

template <class Primitive>
BALEEN_KERNEL void map_row(const RowRun& run, const RowOperation& operation) {
  const int* operands = run.arguments + operation.first_argument;
  float* values = run.values;
  for (int at = 0, count = operation.count, write = operation.write; at < count; at += kLanes) {
    const auto operand = [&](int k) { return operand_at(values, operands[k], at); };
    store(value_of<Primitive>(operand), values + write + at);
  }
}

BALEEN_KERNEL void sum_row(const RowRun& run, const RowOperation& operation) {
  float* values = run.values;
  for (int at = 0; at < operation.count; at += kLanes) {
    const int* operands = run.arguments + operation.first_argument;
    Vector total(0.0F);
    for (int i = 0; i < operation.length; ++i) total += operand_at(values, *operands++, at);
    for (int i = 0; i < operation.pairs; ++i, operands += 2)
      total = xsimd::fma(operand_at(values, operands[0], at), operand_at(values, operands[1], at),
                         total);
    store(total, values + operation.write + at);
  }
}

/// Outputs from `first` on in blocks of so many registers, then the rest in smaller blocks.
template <int Vectors>
void multiply_row_from(const RowRun& run, const RowOperation& operation, int first) {
  const int stride = (operation.count + kRowAlignment - 1) / kRowAlignment * kRowAlignment;
  const int* places = run.arguments + operation.first_argument;
  const float* const inputs[1] = {run.values};
  for (; first + (Vectors - 1) * kLanes < operation.count; first += Vectors * kLanes) {
    Block<1, Vectors> block;
    block.clear();
    const float* weights = run.weights + operation.weights + first;
    for (int k = 0; k < operation.length; ++k, weights += stride)
      block.add(inputs, places[k], weights);
    block.each([&](Vector& sum, int /*row*/, int at) {
      store(sum, run.values + operation.write + first + at);
    });
  }
  if constexpr (Vectors > 1)
    multiply_row_from<Vectors == 8 ? 4 : Vectors - 1>(run, operation, first);
}

BALEEN_KERNEL void multiply_row(const RowRun& run, const RowOperation& operation) {
  multiply_row_from<8>(run, operation, 0);
}

BALEEN_KERNEL void load_row(const RowRun& run, const RowOperation& operation) {
  float* to = run.values + operation.write;
  const int* lookup = run.arguments + operation.first_argument;
  for (int i = 0; i < operation.length; ++i, lookup += 4) {
    const float* from =
        run.sources[lookup[0]] + lookup[1] + std::ptrdiff_t{lookup[2]} * run.ids[lookup[3]];
    sweep(1, operation.count, [&]<class Number>(Number, int /*row*/, int at) {
      store(i == 0 ? load<Number>(from + at) : load<Number>(to + at) + load<Number>(from + at),
            to + at);
    });
  }
}

template <class... Each>
void run_operations(const RowRun& run, math::PrimitiveList<Each...> /*primitives*/) {
  using Kernel = void (*)(const RowRun&, const RowOperation&);
  static constexpr Kernel kKernels[] = {map_row<Each>..., sum_row, multiply_row, load_row};
  for (const RowOperation* each = run.operations; each != run.end; ++each)
    kKernels[each->kind](run, *each);
}

inline void run_row(const RowRun& run) { run_operations(run, math::Primitives{}); }

}  // namespace baleen::cpu::inline BALEEN_ISA
