#pragma once

// Gives the columns of a stage their places in the tile.

#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>
#include <utility>

#include "baleen/gpu/pieces.hpp"

namespace baleen::gpu {

/// The places of columns in device memory.
class Homes {
 public:
  explicit Homes(int first_free) : size_(first_free) {}

  int size() const { return size_; }
  bool has(int column) const { return column < plan::count_of(places_) && places_[column] > 0; }
  int of(int column) const { return places_[column]; }

  int reserve(int count) { return std::exchange(size_, size_ + count); }

  void give(int column, int place) {
    if (column >= plan::count_of(places_)) places_.resize(column + 1);
    places_[column] = place;
  }

  void ensure(int column) {
    if (!has(column)) give(column, reserve(1));
  }

 private:
  int size_;
  List places_;
};

/// The places of columns in shared memory.
using ColumnPlaces = std::unordered_map<int, int>;

/// In shared memory a place is free from the level after its last reader's, or at once for the only
/// reader there if that works value by value. `pieces` are in the order of their levels.
template <class NeedsPlace>
ColumnPlaces reused_places(Pieces pieces, int first_free, const NeedsPlace& needs_place) {
  struct LastUse {
    int level = kLoadLevel;
    int readers = 0;
  };
  std::unordered_map<int, LastUse> last(pieces.size());
  for (const Piece* piece : pieces) {
    for (const int column : piece->reads) {
      LastUse& use = last[column];
      use = {piece->level, use.level == piece->level ? use.readers + 1 : 1};
    }
  }
  // Eight columns that a warp reads together meet in no bank if their places differ modulo eight.
  constexpr int kClasses = 8;
  std::array<std::set<std::pair<int, int>>, kClasses> busy_until;
  std::array<int, kClasses> fresh{};
  for (int i = 0; i < kClasses; ++i) fresh[(first_free + i) % kClasses] = first_free + i;

  ColumnPlaces places(pieces.size());
  const auto take_over = [&](const Piece& piece) {
    if (piece.item.kind != ItemKind::kMap && piece.item.kind != ItemKind::kSum) return -1;
    for (const int column : piece.reads) {
      const LastUse use = last[column];
      if (!places.contains(column) || use.level > piece.level || use.readers > 1) continue;
      const int place = places[column];
      busy_until[place % kClasses].erase({piece.level, place});
      return place;
    }
    return -1;
  };
  int turn = 0;
  const auto take_free = [&](int level) {
    const int of_class = turn++ % kClasses;
    auto& busy = busy_until[of_class];
    if (!busy.empty() && busy.begin()->first < level)
      return busy.extract(busy.begin()).value().second;
    return std::exchange(fresh[of_class], fresh[of_class] + kClasses);
  };
  for (const Piece* piece : pieces) {
    for (const int column : piece->writes) {
      if (!needs_place(column)) continue;
      int place = take_over(*piece);
      if (place < 0) place = take_free(piece->level);
      places[column] = place;
      busy_until[place % kClasses].emplace(std::max(piece->level, last[column].level), place);
    }
  }
  return places;
}

}  // namespace baleen::gpu
