#pragma once

// Writes the passes of a stage: one if it is fused, and else one before each library product.

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "baleen/gpu/item_code.hpp"
#include "baleen/gpu/streams.hpp"

namespace baleen::gpu {

class TileCode {
 public:
  TileCode(Code& code, int warps) : code_(code), warps_(warps), items_(code, warps) {}

  /// Id fields fill the columns after the zeros, in every stage.
  void add_id_field(int field, int width) {
    for (int first = 0; first < width; first += kItemColumns) {
      const int count = std::min(kItemColumns, width - first);
      List columns = numbers(first_free_ + first, count);
      for (int& each : columns) each = code_.column(each);
      id_loads_.push_back({.kind = ItemKind::kLoad,
                           .option = field,
                           .out = first,
                           .a = items_.list(columns),
                           .b = width,
                           .n = count});
    }
    first_free_ += width;
  }

  void add_stage(std::vector<Piece> pieces, int shard_size) {
    if (code_.fused) put_off_batch_sums(pieces);
    std::ranges::stable_sort(pieces, {}, [](const Piece& piece) {
      return std::pair(piece.level, piece.gemm.has_value());
    });
    items_.places = (code_.fused ? reused_places : places_in_order)(pieces, first_free_);
    Program& program = code_.program;
    program.columns = std::max(program.columns, first_free_);
    for (const auto& [column, place] : items_.places)
      program.columns = std::max(program.columns, place + 1);
    program.shard_size = std::max(program.shard_size, shard_size);

    std::vector<const Piece*> loads;
    std::vector<const Piece*> rest;
    for (const Piece& piece : pieces) {
      if (!piece.gemm) (piece.level == kLoadLevel ? loads : rest).push_back(&piece);
    }
    Pass pass = add_loads(loads);
    auto first = rest.begin();
    const auto add_pass_through = [&](int level) {
      const auto end = std::ranges::upper_bound(rest, level, {}, &Piece::level);
      add_pass(std::exchange(pass, {.over_tiles = true}), {std::exchange(first, end), end});
    };
    for (const Piece& piece : pieces) {
      if (!piece.gemm) continue;
      add_pass_through(piece.level);
      add_gemm(*piece.gemm);
    }
    add_pass_through(kMaxSize);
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

  Pass add_loads(Pieces pieces) {
    std::vector<Item> loads = items_.items_of(pieces);
    loads.insert(loads.begin(), id_loads_.begin(), id_loads_.end());
    const auto look_ups = std::stable_partition(
        loads.begin(), loads.end(), [](const Item& item) { return item.kind == ItemKind::kLoad; });
    const int first = plan::count_of(code_.items);
    const int end = first + plan::count_of(loads);
    code_.items.insert(code_.items.end(), loads.begin(), loads.end());
    return {true, first, end, first + static_cast<int>(look_ups - loads.begin())};
  }

  void add_pass(Pass pass, Pieces pieces) {
    const bool loads = pass.end > pass.first;
    if (pieces.empty() && !loads) return;
    if (!code_.fused && !loads) {
      const int blocks_for_a_tile = kMostShards * kTileRows / code_.program.padded_rows;
      pass.parts =
          std::max(1, std::min(blocks_for_a_tile, plan::count_of(pieces) / (kQuad * warps_)));
    }
    List starts;
    for (const std::vector<const Piece*>& part : independent_parts(pieces, pass.parts)) {
      Streams streams(warps_);
      for (auto first = part.begin(), end = first; first != part.end(); first = end) {
        end = std::ranges::upper_bound(part, (*first)->level, {}, &Piece::level);
        streams.add_level(items_.items_of({first, end}));
      }
      streams.write(code_.items, starts);
    }
    pass.streams = items_.list(starts);
    code_.schedule.emplace_back(pass);
  }

  /// Parts of about equal size, none of which reads what another writes.
  static std::vector<std::vector<const Piece*>> independent_parts(Pieces pieces, int count) {
    if (count == 1) return {{pieces.begin(), pieces.end()}};
    const int size = plan::count_of(pieces);
    List parent = numbers(0, size);
    const auto root_of = [&](int i) {
      while (parent[i] != i) i = parent[i] = parent[parent[i]];
      return i;
    };
    std::map<int, int> writers;
    for (int i = 0; i < size; ++i) {
      for (const int column : pieces[i]->reads) {
        if (writers.contains(column)) parent[root_of(i)] = root_of(writers[column]);
      }
      for (const int column : pieces[i]->writes) writers[column] = i;
    }
    std::vector<std::int64_t> before(size + 1);
    for (int i = 0; i < size; ++i) ++before[root_of(i) + 1];
    std::partial_sum(before.begin(), before.end(), before.begin());
    std::vector<std::vector<const Piece*>> parts(count);
    for (int i = 0; i < size; ++i) parts[before[root_of(i)] * count / size].push_back(pieces[i]);
    return parts;
  }

  void add_gemm(PlannedGemm gemm) {
    for (MatrixPlace* matrix : {&gemm.a.first, &gemm.b.first, &gemm.c.first}) {
      if (matrix->in_scratch) matrix->index = items_.places.at(matrix->index);
    }
    code_.schedule.emplace_back(gemm);
  }

  Code& code_;
  int warps_;
  ItemCode items_;
  std::vector<Item> id_loads_;
  int first_free_ = plan::kZeroColumn + 1;
};

}  // namespace baleen::gpu
