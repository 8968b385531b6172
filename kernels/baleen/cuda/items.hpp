#pragma once

// What one warp does for the items of its stream.
//
// For one column, a lane computes one row, which is done soonest. For more, it computes a quad of
// rows, and the warp four columns at a time, which takes the fewest instructions.

#include <tuple>

#include "baleen/cuda/tile_products.hpp"
#include "baleen/math/noise.hpp"
#include "baleen/math/primitives.hpp"

namespace baleen::gpu {

template <int Index, class... Each>
BALEEN_FORMULA std::tuple_element_t<Index, std::tuple<Each...>> type_at(math::TypeList<Each...>);

template <class Primitive, int Rows>
BALEEN_FORMULA void map_rows(const Tile& tile, const Pack<int, kQuad>& entry, int row) {
  Pack<float, Rows> operands[Primitive::kArity];
  for (int k = 0; k < Primitive::kArity; ++k) operands[k] = tile.read<Rows>(entry[k + 1], row);
  Pack<float, Rows> result;
  for (int j = 0; j < Rows; ++j)
    result[j] = math::value_of<Primitive>([&](int k) { return operands[k][j]; });
  pack_at<Rows>(&tile.at(entry[0], row)) = result;
}

template <class Primitive, class Block>
BALEEN_FORMULA void map_columns(const Block& block, const Tile& tile, const Item& item, int lane) {
  int i = lane * kQuad / kTileRows;
  const int* entries = tile.lists + item.a;
  auto entry = read_pack<kQuad>(entries + kQuad * i);
  block.sync_in_lane(item.waits, lane);
  BALEEN_DEVICE_UNROLL(1)
  while (i < item.n) {
    const auto now = entry;
    i += kQuad;
    entry = read_pack<kQuad>(entries + kQuad * i);
    map_rows<Primitive, kQuad>(tile, now, lane * kQuad % kTileRows);
  }
}

/// `quad` is the first of `terms`.
template <int Rows>
BALEEN_FORMULA Pack<float, Rows> sum_rows(const Tile& tile, const Item& item, const int* terms,
                                          Pack<int, kQuad> quad, int row) {
  Pack<float, Rows> total{};
  int pair = 0;
  BALEEN_DEVICE_UNROLL(1)
  do {
    Pack<float, Rows> x[kQuad];
    for (int k = 0; k < kQuad; ++k) x[k] = tile.read<Rows>(quad[k], row);
    quad = read_pack<kQuad>(terms += kQuad);
    for (int k = 0; k < kQuad; k += 2, ++pair) {
      for (int j = 0; j < Rows; ++j)
        total[j] =
            pair < item.c ? total[j] + x[k][j] + x[k + 1][j] : fmaf(x[k][j], x[k + 1][j], total[j]);
    }
  } while (pair < 2 * item.b);
  return total;
}

template <class Block>
BALEEN_FORMULA void sum_column(const Block& block, const Tile& tile, const Item& item, int lane) {
  const auto quad = read_pack<kQuad>(tile.lists + item.a);
  block.sync_in_lane(item.waits, lane);
  tile.at(item.out, lane) = sum_rows<1>(tile, item, tile.lists + item.a, quad, lane)[0];
}

template <class Block>
BALEEN_FORMULA void sum_columns(const Block& block, const Tile& tile, const Item& item, int lane) {
  const int row = lane * kQuad % kTileRows;
  int i = lane * kQuad / kTileRows;
  const auto terms = [&] { return tile.lists + item.a + kQuad * item.b * smaller(i, item.n - 1); };
  auto quad = read_pack<kQuad>(terms());
  block.sync_in_lane(item.waits, lane);
  BALEEN_DEVICE_UNROLL(1)
  while (i < item.n) {
    const int out = tile.lists[item.out + i];
    const int* own_terms = terms();
    const auto first = quad;
    i += kQuad;
    quad = read_pack<kQuad>(terms());
    pack_at<kQuad>(&tile.at(out, row)) = sum_rows<kQuad>(tile, item, own_terms, first, row);
  }
}

template <ItemKind Kind, class Block>
BALEEN_FORMULA void run_in_lane(const Block& block, const Tile& tile, const Item& item, int lane) {
  constexpr int kMapNumber = static_cast<int>(Kind) - static_cast<int>(ItemKind::kMap);
  const auto read = [&](int operand) { return tile.read<1>(operand, lane)[0]; };
  if constexpr (kMapNumber >= 0) {
    using Primitive = decltype(type_at<kMapNumber / 2>(math::Primitives{}));
    if constexpr (kMapNumber % 2 == 0) {
      map_columns<Primitive>(block, tile, item, lane);
    } else {
      block.sync_in_lane(item.waits, lane);
      map_rows<Primitive, 1>(tile, {item.out, item.a, item.b, item.c}, lane);
    }
  } else if constexpr (Kind == ItemKind::kSum) {
    sum_columns(block, tile, item, lane);
  } else if constexpr (Kind == ItemKind::kSumOne) {
    sum_column(block, tile, item, lane);
  } else {
    block.sync_in_lane(item.waits, lane);
    if (Kind == ItemKind::kTotal) total_rows(tile, item, lane);
    if (Kind == ItemKind::kScatter) scatter_rows<Block>(tile, item, lane);
    if (Kind == ItemKind::kCopy)
      tile.at(item.out, lane) = item.option != 0 && lane >= tile.rows ? 0 : read(item.a);
    if (Kind == ItemKind::kNoise) {
      const std::uint32_t key = math::mix(tile.member.noise_key, tile.step_number - 1);
      tile.at(item.out, lane) = math::uniform_noise(math::mix(key, item.a), tile.first_row + lane);
    }
    if (Kind == ItemKind::kSpill) tile.stash()[item.out + lane] = read(item.a);
    if (Kind == ItemKind::kReload) tile.at(item.out, lane) = tile.stash()[item.a + lane];
    for (int i = 0; Kind == ItemKind::kStore && i < item.n; ++i)
      tile.stash()[item.out + lane * item.b + i] = read(tile.lists[item.a + i]);
  }
}

inline constexpr int kItemKinds = static_cast<int>(ItemKind::kMap) + 2 * math::Primitives::kCount;

template <int Number, class Block>
BALEEN_FORMULA void run_item(const Block& block, const Tile& tile, const Item& item) {
  constexpr auto kKind = static_cast<ItemKind>(Number);
  if constexpr (kKind == ItemKind::kMatmul || kKind == ItemKind::kOuter) {
    block.sync(item.waits);
    kKind == ItemKind::kMatmul ? multiply(block, tile, item) : add_outer(block, tile, item);
  } else if constexpr (Number < kItemKinds) {
    block.lanes([&](int lane) { run_in_lane<kKind>(block, tile, item, lane); });
  }
}

// Only a switch becomes a jump table; a chain of tests takes longer than most items do.
#define BALEEN_CASE(n) \
  case n: run_item<n>(block, tile, item); break;
#define BALEEN_4_CASES(n) \
  BALEEN_CASE(n) BALEEN_CASE((n) + 1) BALEEN_CASE((n) + 2) BALEEN_CASE((n) + 3)
#define BALEEN_16_CASES(n) \
  BALEEN_4_CASES(n) BALEEN_4_CASES((n) + 4) BALEEN_4_CASES((n) + 8) BALEEN_4_CASES((n) + 12)

template <class Block>
BALEEN_FORMULA void run_stream(const Block& block, const Tile& tile, const Item* stream) {
  static_assert(kItemKinds <= 64);
  Item item = *stream;
  while (item.kind != ItemKind::kEnd) {
    // NOLINTNEXTLINE(bugprone-switch-missing-default-case): all 64 are there.
    switch (static_cast<int>(item.kind) % 64) {
      BALEEN_16_CASES(0)
      BALEEN_16_CASES(16)
      BALEEN_16_CASES(32)
      BALEEN_16_CASES(48)
    }
    const bool ends_level = item.ends_level;
    item = *++stream;
    if (ends_level) block.sync();
  }
  block.sync(item.waits);
}

#undef BALEEN_16_CASES
#undef BALEEN_4_CASES
#undef BALEEN_CASE

}  // namespace baleen::gpu
