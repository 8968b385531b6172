#pragma once

// Gives the columns of a stage their places, and writes its items and passes.

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "baleen/gpu/pieces.hpp"

namespace baleen::gpu {

class TileCode {
 public:
  explicit TileCode(Code& code) : code_(code) {}

  void add_stage(std::vector<Piece> pieces, int shard_size) {
    // Fused, products go first, being the longest. Otherwise chains must keep their order.
    std::ranges::stable_sort(pieces, {}, [this](const Piece& piece) {
      return std::pair(piece.level, code_.fused ? -static_cast<int>(piece.item.kind) : 0);
    });
    code_.fused ? reuse_places(pieces) : keep_in_order(pieces);
    code_.program.shard_size = std::max(code_.program.shard_size, shard_size);
    code_.schedule.emplace_back(Pass{true, level_count(), level_count(), true, shard_size});
    for (auto first = pieces.begin(), end = first; first != pieces.end(); first = end) {
      end = std::find_if(first, pieces.end(),
                         [&](const Piece& piece) { return piece.level > first->level; });
      add_level({first, end});
    }
  }

 private:
  int level_count() const { return plan::count_of(code_.levels) / 2; }
  int first_value_column() const { return plan::count_of(code_.id_columns) + 1; }

  void keep_in_order(const std::vector<Piece>& pieces) {
    place_.clear();
    for (const Piece& piece : pieces) {
      for (const int column : piece.writes) place_[column] = 0;
    }
    int next = first_value_column();
    for (auto& [column, place] : place_) place = next++;
    code_.program.columns = std::max(code_.program.columns, next);
  }

  /// A place is free from the level after its last reader's.
  void reuse_places(const std::vector<Piece>& pieces) {
    std::map<int, int> last_level;
    for (const Piece& piece : pieces) {
      for (const int column : piece.reads) last_level[column] = piece.level;
    }
    place_.clear();
    std::multimap<int, int> busy_until;
    int next = first_value_column();
    for (const Piece& piece : pieces) {
      for (const int column : piece.writes) {
        if (place_.contains(column)) continue;
        const bool reuses = !busy_until.empty() && busy_until.begin()->first < piece.level;
        place_[column] = reuses ? busy_until.extract(busy_until.begin()).mapped() : next++;
        busy_until.emplace(std::max(piece.level, last_level[column]), place_[column]);
      }
    }
    code_.program.columns = std::max(code_.program.columns, next);
  }

  /// Outside shared memory a wide level is a pass of its own, on more blocks than there are tiles.
  void add_level(std::span<const Piece> pieces) {
    constexpr int kItemsForABlock = 4 * kBlockWarps;
    if (const int chains = add_items(pieces); chains > 0) {
      const int blocks_for_a_tile =
          std::max(1, kMostShards * kTileRows / std::max(1, code_.program.padded_rows));
      const int parts = code_.fused || chains <= kItemsForABlock
                            ? 1
                            : std::min(blocks_for_a_tile, chains / kBlockWarps);
      auto* open = std::get_if<Pass>(&code_.schedule.back());
      if (open != nullptr && open->parts == 1 && parts == 1) {
        open->end = level_count();
      } else {
        code_.schedule.emplace_back(Pass{
            .over_tiles = true, .first = level_count() - 1, .end = level_count(), .parts = parts});
      }
    }
    for (const Piece& piece : pieces) {
      if (!piece.gemm) continue;
      PlannedGemm gemm = *piece.gemm;
      for (MatrixPlace* matrix : {&gemm.a.first, &gemm.b.first, &gemm.c.first}) {
        if (matrix->in_scratch) matrix->index = place_.at(matrix->index);
      }
      code_.schedule.emplace_back(gemm);
    }
  }

  /// Adds a level's items, those that start chains first, and returns how many do.
  int add_items(std::span<const Piece> pieces) {
    const int first = plan::count_of(code_.items);
    std::map<int, int> last_of_chain;
    std::vector<const Piece*> followers;
    for (const Piece& piece : pieces) {
      if (piece.gemm) continue;
      const bool starts =
          last_of_chain.try_emplace(piece.chain, plan::count_of(code_.items)).second;
      starts ? code_.items.push_back(item_of(piece)) : followers.push_back(&piece);
    }
    if (!last_of_chain.empty())
      code_.levels.insert(code_.levels.end(), {first, plan::count_of(code_.items)});
    for (const Piece* piece : followers) {
      const int index = plan::count_of(code_.items);
      code_.items[std::exchange(last_of_chain[piece->chain], index)].then = index;
      code_.items.push_back(item_of(*piece));
    }
    return plan::count_of(last_of_chain);
  }

  Item item_of(const Piece& piece) {
    const List reads = placed(piece.reads);
    const List writes = placed(piece.writes);
    Item item = piece.item;
    switch (item.kind) {
      case ItemKind::kMap:
        return {item.kind, item.option, writes[0], reads[0], reads[reads.size() / 2], reads.back()};
      case ItemKind::kSum: return {item.kind, 0, writes[0], list(reads), item.b, item.c};
      case ItemKind::kCopy: return {item.kind, item.option, writes[0], reads[0]};
      case ItemKind::kNoise:
      case ItemKind::kReload: return {item.kind, 0, writes[0], item.a};
      case ItemKind::kLoad:
        return {
            item.kind, 0, 0, list(writes), item.b, list(piece.read_places), plan::count_of(writes)};
      case ItemKind::kSpill:
      case ItemKind::kTotal: return {item.kind, 0, item.out, reads[0]};
      case ItemKind::kMatmul:
        return {item.kind,
                item.option,
                shared_place(item.out),
                list(reads, piece.read_places),
                plan::count_of(reads),
                list(writes, piece.write_places),
                plan::count_of(writes)};
      case ItemKind::kOuter: {
        const int height = plan::count_of(piece.read_places);
        return {item.kind,
                0,
                item.out,
                list({reads.begin(), reads.begin() + height}, piece.read_places),
                height,
                list({reads.begin() + height, reads.end()}),
                plan::count_of(reads) - height};
      }
      default: return {item.kind, 0, item.out, list(reads), item.b, item.c, plan::count_of(reads)};
    }
  }

  List placed(List operands) const {
    for (int& operand : operands)
      operand = operand < 0 ? ~shared_place(~operand) : place_.at(operand);
    return operands;
  }

  /// Where a tile finds a value of the arena.
  int shared_place(int place) const {
    if (!code_.fused) return place;
    const StagedRange& range =
        *std::prev(std::ranges::upper_bound(code_.staged, place, {}, &StagedRange::from));
    return range.to + place - range.from;
  }

  int list(List values, const List& more = {}) {
    values.insert(values.end(), more.begin(), more.end());
    const auto [known, is_new] = lists_.try_emplace(values, plan::count_of(code_.lists));
    if (is_new) code_.lists.insert(code_.lists.end(), values.begin(), values.end());
    return known->second;
  }

  Code& code_;
  std::map<int, int> place_;
  std::map<List, int> lists_;
};

}  // namespace baleen::gpu
