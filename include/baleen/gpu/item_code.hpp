#pragma once

// Turns pieces into items and their lists. Like pieces of one level are bundled into one item.

#include <algorithm>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "baleen/gpu/column_places.hpp"
#include "baleen/gpu/streams.hpp"

namespace baleen::gpu {

class ItemCode {
 public:
  /// On the graph path, a column without a place is read from its home.
  ItemCode(Code& code, int warps, const Homes* homes)
      : code_(code),
        warps_(warps),
        homes_(homes),
        share_{plan::count_of(code.items), plan::count_of(code.lists)} {}

  ColumnPlaces places;

  /// Where its streams and lists are counted from.
  Share share() const { return share_; }

  Pass add_loads(const std::vector<IdColumns>& id_fields, Pieces pieces) {
    const int start = plan::count_of(code_.items);
    for (const auto& [field, first_column, width] : id_fields) {
      for (int first = 0; first < width; first += kItemColumns) {
        const int count = std::min(kItemColumns, width - first);
        List columns = numbers(first_column + first, count);
        for (int& each : columns) each = code_.column(each);
        code_.items.push_back({.kind = ItemKind::kLoad,
                               .option = field,
                               .out = first,
                               .a = list(columns),
                               .b = width,
                               .n = count});
      }
    }
    for (const Piece* piece : pieces) code_.items.push_back(item_of(*piece));
    const auto look_ups =
        std::stable_partition(code_.items.begin() + start, code_.items.end(),
                              [](const Item& item) { return item.kind == ItemKind::kLoad; });
    return {true, start, plan::count_of(code_.items),
            static_cast<int>(look_ups - code_.items.begin())};
  }

  /// `pieces` are in the order of their levels. Returns the list of each warp's first item.
  int add_streams(Pieces pieces) {
    Streams streams(warps_);
    for (auto first = pieces.begin(), end = first; first != pieces.end(); first = end) {
      end = std::ranges::upper_bound(pieces, (*first)->level, {}, &Piece::level);
      streams.add_level(items_of({first, end}));
    }
    List starts;
    streams.write(code_.items, starts);
    for (int& start : starts) start -= share_.first_item;
    return list(starts);
  }

  int list(List values) {
    values.resize(plan::round_up(plan::count_of(values), kQuad));
    const auto [known, is_new] = lists_.try_emplace(values, plan::count_of(code_.lists));
    if (is_new) code_.lists.append_range(values);
    return known->second - share_.first_list;
  }

 private:
  std::vector<Item> items_of(Pieces level) {
    std::vector<Item> items;
    std::map<std::tuple<ItemKind, int, int, int>, std::vector<const Piece*>> alike;
    for (const Piece* piece : level) {
      const Item& item = piece->item;
      if (item.kind == ItemKind::kMap || item.kind == ItemKind::kSum ||
          item.kind == ItemKind::kTotal) {
        alike[{item.kind, item.option, item.b, item.c}].push_back(piece);
      } else {
        items.push_back(item_of(*piece));
      }
    }
    const bool each_has_a_warp = plan::count_of(level) <= warps_;
    for (const auto& [key, pieces] : alike) {
      const int count = plan::count_of(pieces);
      int size = plan::round_up(plan::blocks_of(count, warps_), kQuad);
      if (each_has_a_warp || count <= 2) size = 1;
      if (pieces[0]->item.kind == ItemKind::kTotal) size = kLanes;
      for (int first = 0; first < count; first += size)
        items.push_back(bundle(Pieces(pieces).subspan(first, std::min(size, count - first))));
    }
    return items;
  }

  Item bundle(Pieces pieces) {
    Item item = pieces[0]->item;
    item.n = plan::count_of(pieces);
    List entries;
    List results;
    for (const Piece* piece : pieces) {
      List entry = placed(piece->reads);
      if (item.kind == ItemKind::kTotal) {
        entry.push_back(piece->item.out);
      } else if (item.kind == ItemKind::kSum) {
        results.push_back(placed(piece->writes)[0]);
      } else {
        entry.insert(entry.begin(), placed(piece->writes)[0]);
        entry.resize(kQuad);
      }
      entries.append_range(entry);
    }
    if (item.kind == ItemKind::kMap && item.n == 1) {
      std::tie(item.out, item.a, item.b, item.c) =
          std::tie(entries[0], entries[1], entries[2], entries[3]);
      return item;
    }
    item.a = list(entries);
    if (item.kind == ItemKind::kSum) item.out = item.n == 1 ? results[0] : list(results);
    return item;
  }

  Item item_of(const Piece& piece) {
    const List reads = placed(piece.reads);
    const List writes = placed(piece.writes);
    Item item = piece.item;
    if (item.kind == ItemKind::kLookUp || item.kind == ItemKind::kScatter)
      item.c = code_.column(item.c);
    switch (item.kind) {
      case ItemKind::kCopy: item.out = writes[0]; [[fallthrough]];
      case ItemKind::kSpill: item.a = reads[0]; break;
      case ItemKind::kNoise:
      case ItemKind::kReload: item.out = writes[0]; break;
      case ItemKind::kLoad:
      case ItemKind::kLookUp: item.a = list(writes); break;
      case ItemKind::kMatmul: {
        List outputs;
        for (int i = 0; i < kMatmulColumns; ++i)
          outputs.insert(outputs.end(), {-1, plan::kZeroColumn});
        for (std::size_t i = 0; i < writes.size(); ++i) {
          const auto [index, bias, rectified] = piece.outputs[i];
          outputs[2 * index] = 2 * writes[i] + (rectified ? 1 : 0);
          outputs[2 * index + 1] = bias;
        }
        item.a = list(reads);
        item.c = list(outputs);
        break;
      }
      case ItemKind::kOuter: {
        const auto right = reads.begin() + item.option * item.b;
        item.a = list({reads.begin(), right});
        item.c = list({right, reads.end()});
        break;
      }
      default: item.a = list(reads);
    }
    return item;
  }

  List placed(List operands) const {
    for (int& operand : operands) {
      if (operand <= 0) continue;
      const auto shared = places.find(operand);
      operand = shared == places.end() ? homes_->of(operand) : code_.shared_column(shared->second);
    }
    return operands;
  }

  Code& code_;
  int warps_;
  const Homes* homes_;
  Share share_;
  std::map<List, int> lists_;
};

}  // namespace baleen::gpu
