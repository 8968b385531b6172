#pragma once

// Gives the columns of a stage their places in the tile.

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "baleen/gpu/pieces.hpp"

namespace baleen::gpu {

using ColumnPlaces = std::map<int, int>;

/// In device memory columns lie in the order of their numbers, as library products need them.
inline ColumnPlaces places_in_order(std::span<const Piece> pieces, int first_free) {
  ColumnPlaces places;
  for (const Piece& piece : pieces) {
    for (const int column : piece.writes) places[column] = 0;
  }
  for (auto& [column, place] : places) place = first_free++;
  return places;
}

/// In shared memory a place is free from the level after its last reader's, or at once for the only
/// reader there if that works value by value. `pieces` are in the order of their levels.
inline ColumnPlaces reused_places(std::span<const Piece> pieces, int first_free) {
  struct LastUse {
    int level = kLoadLevel;
    int readers = 0;
  };
  std::map<int, LastUse> last;
  for (const Piece& piece : pieces) {
    for (const int column : piece.reads) {
      LastUse& use = last[column];
      use = {piece.level, use.level == piece.level ? use.readers + 1 : 1};
    }
  }
  // Eight columns that a warp reads together meet in no bank if their places differ modulo eight.
  constexpr int kClasses = 8;
  std::array<std::multimap<int, int>, kClasses> busy_until;
  std::array<int, kClasses> fresh{};
  for (int i = 0; i < kClasses; ++i) fresh[(first_free + i) % kClasses] = first_free + i;

  ColumnPlaces places;
  const auto take_over = [&](const Piece& piece) {
    if (piece.item.kind != ItemKind::kMap && piece.item.kind != ItemKind::kSum) return -1;
    for (const int column : piece.reads) {
      const LastUse use = last[column];
      if (!places.contains(column) || use.level > piece.level || use.readers > 1) continue;
      const int place = places[column];
      auto& busy = busy_until[place % kClasses];
      const auto [first, end] = busy.equal_range(piece.level);
      busy.erase(std::find_if(first, end, [&](const auto& each) { return each.second == place; }));
      return place;
    }
    return -1;
  };
  int turn = 0;
  const auto take_free = [&](int level) {
    const int of_class = turn++ % kClasses;
    auto& busy = busy_until[of_class];
    if (!busy.empty() && busy.begin()->first < level) return busy.extract(busy.begin()).mapped();
    return std::exchange(fresh[of_class], fresh[of_class] + kClasses);
  };
  for (const Piece& piece : pieces) {
    for (const int column : piece.writes) {
      int place = take_over(piece);
      if (place < 0) place = take_free(piece.level);
      places[column] = place;
      busy_until[place % kClasses].emplace(std::max(piece.level, last[column].level), place);
    }
  }
  return places;
}

}  // namespace baleen::gpu
