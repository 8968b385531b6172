#pragma once

// The kernel table for the instruction set that this file is compiled for.

#include "baleen/cpu/elementwise.hpp"
#include "baleen/cpu/gemm.hpp"
#include "baleen/cpu/optimizer.hpp"
#include "baleen/cpu/rows.hpp"
#include "baleen/cpu/streaming.hpp"

#define BALEEN_QUOTE(text) #text
#define BALEEN_NAME_OF(macro) BALEEN_QUOTE(macro)

namespace baleen::cpu::inline BALEEN_ISA {

template <class... Each>
constexpr KernelTable make_table(math::PrimitiveList<Each...> /*primitives*/) {
  return {.instruction_set = BALEEN_NAME_OF(BALEEN_ISA),
          .lanes = kLanes,
          .tile_rows = kTileRows,
          .map = {map<Each>...},
          .sum = sum,
          .splat = splat,
          .noise = noise,
          .copy = copy,
          .stream = stream,
          .finish_streaming = finish_streaming,
          .total = total,
          .gather = gather,
          .add_rows = add_rows,
          .store_rows = store_rows,
          .scatter = scatter,
          .matmul = matmul,
          .outer = outer,
          .product = product,
          .add = add,
          .sum_of_squares = sum_of_squares,
          .update = update,
          .update_rows = update_rows};
}

inline constexpr KernelTable kNativeKernels = make_table(math::Primitives{});

}  // namespace baleen::cpu::inline BALEEN_ISA
