#pragma once

// What one warp does for one item of a tile.
//
// All device logic is a template over a Block (block.cuh), so the tests run the same source on the
// host. A Block has: warp(), warps(), sync(); for its warp, lanes(f), sum(f) and product(...);
// and atomics.

#include <cstddef>
#include <cstdint>

#include "baleen/cuda/sums.hpp"
#include "baleen/math/noise.hpp"
#include "baleen/math/primitives.hpp"

namespace baleen::gpu {

struct Tile {
  const Member* member;
  const int* lists;
  /// The values that all rows share: the arena, or its staged parts.
  const float* uniforms;
  float* columns;
  std::size_t stride;
  float* stash;
  float* sums;
  /// This tile's place in the batch, its rows, and the batch's.
  int first_row;
  int rows;
  int batch_rows;
  std::uint32_t noise_key;

  BALEEN_FORMULA float& at(int column, int row) const { return columns[column * stride + row]; }
  BALEEN_FORMULA float read(int operand, int row) const {
    return operand < 0 ? uniforms[~operand] : at(operand, row);
  }
  BALEEN_FORMULA std::size_t id(int column, int row) const {
    return bits_as<std::uint32_t>(at(column, row));
  }
};

BALEEN_FORMULA inline float apply_primitive(int primitive, float a, float b, float c) {
  float result = 0;
  math::Primitives::visit(primitive, [&](auto each) {
    result = math::value_of<decltype(each)>([&](int k) { return k == 0 ? a : k == 1 ? b : c; });
  });
  return result;
}

BALEEN_FORMULA inline float sum_in_row(const Tile& tile, const Item& item, int row) {
  const int* operands = tile.lists + item.a;
  float total = 0;
  for (int i = 0; i < item.b; ++i) total += tile.read(operands[i], row);
  operands += item.b;
  for (int i = 0; i < item.c; ++i)
    total += tile.read(operands[2 * i], row) * tile.read(operands[2 * i + 1], row);
  return total;
}

/// Reads all its values before it writes any, so that the reads overlap.
BALEEN_FORMULA inline void load_row(const Tile& tile, const Item& item, int row) {
  float values[kItemColumns] = {};
  for (int k = 0; k < item.b; ++k) {
    const int* lookup = tile.lists + item.c + k * kLookupLength;
    const float* matrix = lookup[0] == kArena
                              ? tile.member->arena
                              : static_cast<const float*>(tile.member->feed.fields[lookup[0]]);
    const float* source = matrix + lookup[1] + tile.id(lookup[3], row) * lookup[2];
    for (int i = 0; i < kItemColumns; ++i) values[i] += i < item.n ? source[i] : 0;
  }
  for (int i = 0; i < kItemColumns; ++i) {
    if (i < item.n) tile.at(tile.lists[item.a + i], row) = values[i];
  }
}

/// Neighbouring lanes take neighbouring cells of one row, which memory serves in one transaction.
template <class Block>
BALEEN_FORMULA void scatter_rows(const Tile& tile, const Item& item, int lane) {
  const int i = lane % kItemColumns;
  if (i >= item.n) return;
  for (int row = lane / kItemColumns; row < tile.rows; row += kLanes / kItemColumns) {
    const float value = tile.read(tile.lists[item.a + i], row);
    if (fabsf(value) * static_cast<float>(tile.batch_rows) < kLargestCell) {
      Block::atomic_add(tile.member->cells + item.out + tile.id(item.c, row) * item.b + i,
                        to_cell(value));
    } else {
      Block::atomic_exchange(tile.member->overflowed, 1U);
    }
  }
}

template <class Block>
BALEEN_FORMULA void run_in_row(const Tile& tile, const Item& item, int row) {
  switch (item.kind) {
    case ItemKind::kMap:
      tile.at(item.out, row) = apply_primitive(item.option, tile.read(item.a, row),
                                               tile.read(item.b, row), tile.read(item.c, row));
      break;
    case ItemKind::kSum: tile.at(item.out, row) = sum_in_row(tile, item, row); break;
    case ItemKind::kCopy:
      tile.at(item.out, row) = item.option != 0 && row >= tile.rows ? 0 : tile.read(item.a, row);
      break;
    case ItemKind::kNoise:
      tile.at(item.out, row) =
          math::uniform_noise(math::mix(tile.noise_key, item.a), tile.first_row + row);
      break;
    case ItemKind::kLoad: load_row(tile, item, row); break;
    case ItemKind::kSpill: tile.stash[item.out + row] = tile.read(item.a, row); break;
    case ItemKind::kReload: tile.at(item.out, row) = tile.stash[item.a + row]; break;
    case ItemKind::kStore:
      for (int i = 0; i < item.n; ++i)
        tile.stash[item.out + row * item.b + i] = tile.read(tile.lists[item.a + i], row);
      break;
    default: scatter_rows<Block>(tile, item, row);
  }
}

/// Each list holds columns, then as many places.
template <class Block>
BALEEN_FORMULA void multiply(const Block& block, const Tile& tile, const Item& item) {
  const int* inputs = tile.lists + item.a;
  const int* outputs = tile.lists + item.c;
  const float* weights = tile.uniforms + item.out;
  block.product(
      tile.member->strict, item.b,
      [&](int row, int k) { return tile.at(inputs[k], item.option + row); },
      [&](int k, int n) {
        return n < item.n ? weights[inputs[item.b + k] + outputs[item.n + n]] : 0.0F;
      },
      [&](int row, int n, float value) {
        if (n < item.n) tile.at(outputs[n], item.option + row) = value;
      });
}

template <class Block>
BALEEN_FORMULA void add_outer(const Block& block, const Tile& tile, const Item& item) {
  const int* left = tile.lists + item.a;
  const int* right = tile.lists + item.c;
  block.product(
      tile.member->strict, tile.rows,
      [&](int k, int row) { return k < item.b ? tile.at(left[k], row) : 0.0F; },
      [&](int row, int n) { return n < item.n ? tile.at(right[n], row) : 0.0F; },
      [&](int k, int n, float value) {
        if (k < item.b && n < item.n)
          Block::add_alone(tile.sums + item.out + left[item.b + k] + n, value);
      });
}

template <class Block>
BALEEN_FORMULA void run_item(const Block& block, const Tile& tile, const Item& item) {
  if (item.kind == ItemKind::kMatmul) return multiply(block, tile, item);
  if (item.kind == ItemKind::kOuter) return add_outer(block, tile, item);
  if (item.kind != ItemKind::kTotal)
    return block.lanes([&](int row) { run_in_row<Block>(tile, item, row); });
  const float total =
      block.sum([&](int row) { return row < tile.rows ? tile.read(item.a, row) : 0.0F; });
  block.lanes([&](int lane) {
    if (lane == 0) Block::add_alone(tile.sums + item.out, total);
  });
}

}  // namespace baleen::gpu
