#pragma once

// Writes a stage for the fused path: one pass, whose columns all lie in shared memory.

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "baleen/gpu/item_code.hpp"

namespace baleen::gpu {

class TileCode {
 public:
  TileCode(Code& code, const Setting& setting)
      : code_(code), setting_(setting), items_(code, setting.warps, nullptr) {}

  void add_stage(PieceList pieces) {
    put_off_batch_sums(pieces.all);
    std::vector<const Piece*> sorted;
    sorted.reserve(pieces.all.size());
    for (const Piece& piece : pieces.all) sorted.push_back(&piece);
    std::ranges::stable_sort(sorted, {}, &Piece::level);
    const int first_free = setting_.first_free_column();
    items_.places = reused_places(sorted, first_free, [](int /*column*/) { return true; });
    int& columns = code_.program.columns;
    columns = std::max(columns, first_free);
    for (const auto& [column, place] : items_.places) columns = std::max(columns, place + 1);

    const auto rest = std::ranges::upper_bound(sorted, kLoadLevel, {}, &Piece::level);
    Pass pass = items_.add_loads(setting_.id_fields, {sorted.begin(), rest});
    if (sorted.empty() && pass.first == pass.end) return;
    pass.streams = items_.add_streams({rest, sorted.end()});
    code_.schedule.emplace_back(pass);
  }

 private:
  /// Nothing waits for a sum over the batch, so it joins the next level that is long anyway.
  static void put_off_batch_sums(std::vector<Piece>& pieces) {
    std::set<int> long_levels;
    int last = kLoadLevel;
    for (const Piece& piece : pieces) {
      if (piece.item.kind == ItemKind::kMatmul) long_levels.insert(piece.level);
      last = std::max(last, piece.level);
    }
    long_levels.insert(last);
    for (Piece& piece : pieces) {
      if (piece.item.kind == ItemKind::kTotal || piece.item.kind == ItemKind::kOuter)
        piece.level = *long_levels.lower_bound(piece.level);
    }
  }

  Code& code_;
  const Setting& setting_;
  ItemCode items_;
};

}  // namespace baleen::gpu
