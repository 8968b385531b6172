#pragma once

// A tile of rows, and the items that move values between it and device memory.
//
// All device logic is a template over a Block (block.cuh), so the tests run the same source on the
// host.

#include <cstddef>
#include <cstdint>

#include "baleen/cuda/pack.hpp"
#include "baleen/cuda/sums.hpp"

namespace baleen::gpu {

struct Tile {
  const Member& member;
  bool is_in_shared_memory;
  const int* lists;
  const float* staged;
  float* columns;
  /// This tile's place in the batch, its rows, the batch's, and the batch's place in the epoch.
  int first_row;
  int rows;
  int batch_rows;
  int first_position;
  /// Its shard, and whether an earlier tile has left sums there.
  float* sums;
  bool adds;
  std::uint32_t step_number;
  /// On the graph path: its columns in device memory, how far apart they lie, and the arena.
  float* homes = nullptr;
  unsigned stride = 0;
  const float* arena = nullptr;

  BALEEN_FORMULA float& at(int column, int row) const {
    if (!is_in_shared_memory) {
      if (column < kInSharedMemory)
        return homes[std::size_t{stride} * static_cast<unsigned>(column) + row];
      column -= kInSharedMemory;
    }
    return *reinterpret_cast<float*>(reinterpret_cast<char*>(columns + row) + column);
  }

  template <int Size>
  BALEEN_FORMULA Pack<float, Size> read(int operand, int row) const {
    if (is_in_shared_memory) return read_pack<Size>(&at(operand, operand < 0 ? 0 : row));
    if (operand >= 0) return read_pack<Size>(&at(operand, row));
    Pack<float, Size> copies;
    for (float& each : copies.values) each = arena[~operand];
    return copies;
  }

  /// A quad of rows, with zeros for those past the batch.
  BALEEN_FORMULA Pack<float, kQuad> in_batch(Pack<float, kQuad> values, int row) const {
    for (int i = 0; i < kQuad; ++i) values[i] = row + i < rows ? values[i] : 0.0F;
    return values;
  }

  /// Rows past the end of the batch repeat its last, so every lane holds real values.
  BALEEN_FORMULA std::uint32_t row_in_data(int row) const {
    const int position = first_position + smaller(first_row + row, batch_rows - 1);
    return member.feed.rows == nullptr ? position - member.feed.origin : member.feed.rows[position];
  }

  BALEEN_FORMULA float* stash() const {
    return member.stash +
           static_cast<std::size_t>(first_row / kTileRows) * member.program.stash_size;
  }

  template <int Size>
  BALEEN_FORMULA void add_to_sums(int place, Pack<float, Size> values) const {
    if (adds) {
      const Pack<float, Size> before = read_pack<Size>(sums + place);
      for (int i = 0; i < Size; ++i) values[i] += before[i];
    }
    pack_at<Size>(sums + place) = values;
  }
};

/// In a load or a scatter, neighbouring lanes take neighbouring values of one row, which memory
/// serves in one transaction. So each lane has one column, and this many rows.
inline constexpr int kRowsOfALane = kTileRows * kItemColumns / kLanes;

/// In shared memory the values arrive by the next Block::await_fetches.
template <class Block, class RowOf>
BALEEN_FORMULA void load_rows(const Block& block, const Tile& tile, const Item& item,
                              const float* matrix, int lane, const RowOf& row_of) {
  constexpr int kApart = kLanes / kItemColumns;
  const int i = lane % kItemColumns;
  if (i >= item.n) return;
  const int first = lane / kItemColumns;
  float* to = &tile.at(tile.lists[item.a + i], first);
  const float* from[kRowsOfALane];
  for (int j = 0; j < kRowsOfALane; ++j)
    from[j] = matrix + item.out + i +
              std::size_t{row_of(first + j * kApart)} * static_cast<unsigned>(item.b);
  if (tile.is_in_shared_memory) {
    for (int j = 0; j < kRowsOfALane; ++j) block.template fetch<1>(to + j * kApart, from[j]);
    return;
  }
  // Reading all before writing any lets the reads overlap.
  float values[kRowsOfALane];
  for (int j = 0; j < kRowsOfALane; ++j) values[j] = *from[j];
  for (int j = 0; j < kRowsOfALane; ++j) to[j * kApart] = values[j];
}

template <class Block>
BALEEN_FORMULA void load_field(const Block& block, const Tile& tile, const Item& item,
                               const void* field, int lane) {
  load_rows(block, tile, item, static_cast<const float*>(field), lane,
            [&](int row) { return tile.row_in_data(row); });
}

/// Brings to L2 what the load will read `distance` rows later in the epoch.
template <class Block>
BALEEN_FORMULA void prefetch_field(const Tile& tile, const Item& item, const void* field,
                                   int distance, int lane) {
  const Feed& feed = tile.member.feed;
  const unsigned position =
      static_cast<unsigned>(tile.first_position + tile.first_row) + distance + lane;
  if (feed.rows == nullptr || position >= static_cast<unsigned>(feed.row_count)) return;
  Block::prefetch(static_cast<const float*>(field) + item.out +
                  std::size_t{feed.rows[position]} * item.b + item.n - 1);
}

template <class Block>
BALEEN_FORMULA void look_up(const Block& block, const Tile& tile, const Item& item, int lane) {
  load_rows(block, tile, item, tile.member.arena, lane,
            [&](int row) { return bits_as<std::uint32_t>(tile.at(item.c, row)); });
}

template <class Block>
BALEEN_FORMULA void scatter_rows(const Tile& tile, const Item& item, int lane) {
  const Member& member = tile.member;
  if (item.d >= 0) {
    member.batch_ids[item.d + tile.first_row + lane] =
        lane < tile.rows ? bits_as<int>(tile.at(item.c, lane)) : -1;
  }
  const int i = lane % kItemColumns;
  if (i >= item.n) return;
  const int operand = tile.lists[item.a + i];
  Cells* const cells = member.cells;
  float values[kRowsOfALane];
  int ids[kRowsOfALane];
  for (int first = 0; first < kRowsOfALane; first += kQuad) {
    const int row = lane / kItemColumns * kRowsOfALane + first;
    const auto quad = tile.in_batch(tile.read<kQuad>(operand, row), row);
    const auto its_ids = read_pack<kQuad>(&tile.at(item.c, row));
    for (int j = 0; j < kQuad; ++j) {
      values[first + j] = quad[j];
      ids[first + j] = bits_as<int>(its_ids[j]);
    }
  }
  bool fits = true;
  for (const float value : values)
    fits &= fabsf(value) * static_cast<float>(tile.batch_rows) < kLargestCell;
  // Additions to one cell take turns, so a large batch first joins those of a common id.
  constexpr int kCrowdedBatch = 2048;
  if (tile.batch_rows > kCrowdedBatch) {
    for (int j = 0; j < kRowsOfALane; ++j) {
      for (int later = 0; later < kRowsOfALane; ++later) {
        if (later <= j || ids[later] != ids[j]) continue;
        values[j] += values[later];
        values[later] = 0;
      }
    }
  }
  for (int j = 0; j < kRowsOfALane; ++j) {
    if (values[j] != 0)
      Block::atomic_add(cell_at(cells, item.out + i + ids[j] * item.b), to_cell(values[j]));
  }
  if (!fits) Block::atomic_exchange(member.overflowed, 1U);
}

/// A lane sums one column.
BALEEN_FORMULA inline void total_rows(const Tile& tile, const Item& item, int lane) {
  if (lane >= item.n) return;
  const auto entry = read_pack<2>(tile.lists + item.a + 2 * lane);
  float total = 0;
  for (int row = 0; row < kTileRows; row += kQuad) {
    const auto values = tile.in_batch(tile.read<kQuad>(entry[0], row), row);
    total += (values[0] + values[1]) + (values[2] + values[3]);
  }
  tile.add_to_sums<1>(entry[1], {total});
}

}  // namespace baleen::gpu
