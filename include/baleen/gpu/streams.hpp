#pragma once

// Deals the items of each level to the warps of one block.

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "baleen/cuda/program.hpp"
#include "baleen/tensor/plan/plan.hpp"

namespace baleen::gpu {

class Streams {
 public:
  explicit Streams(int warps) : warps_(warps) {}

  /// The longest items go first, each to the warp with the least work. Among equals that is the one
  /// idle for longest, which has had time to decode it.
  void add_level(std::vector<Item> items) {
    std::ranges::stable_sort(items, std::greater(), cost_of);
    for (const Item& item : items) {
      Warp& warp = *std::ranges::min_element(
          warps_, {}, [](const Warp& each) { return std::pair(each.work, each.barriers); });
      warp.work += cost_of(item);
      append(warp, item);
    }
    ++levels_;
    for (Warp& warp : warps_) {
      if (std::exchange(warp.work, 0) == 0) continue;
      warp.items.back().ends_level = true;
      warp.barriers = levels_;
    }
  }

  /// Appends all streams to `items`, and where each starts to `starts`.
  void write(std::vector<Item>& items, std::vector<int>& starts) {
    for (Warp& warp : warps_) {
      append(warp, {ItemKind::kEnd});
      starts.push_back(plan::count_of(items));
      items.append_range(warp.items);
    }
  }

 private:
  struct Warp {
    std::vector<Item> items;
    /// How many its items have passed.
    int barriers = 0;
    int work = 0;
  };

  /// Roughly, in trips to shared memory.
  static int cost_of(const Item& item) {
    switch (item.kind) {
      case ItemKind::kMap: return 2 + plan::blocks_of(item.n, kQuad);
      case ItemKind::kSum: return 2 + 2 * item.b * plan::blocks_of(item.n, kQuad);
      case ItemKind::kMatmul:
        return 4 + plan::blocks_of(item.b, kProductDepth) *
                       (1 + plan::blocks_of(item.n, kProductWidth));
      case ItemKind::kOuter: return 2 + 12 * item.option * plan::blocks_of(item.b, kProductHeight);
      case ItemKind::kTotal:
      case ItemKind::kScatter: return 8;
      default: return 3;
    }
  }

  void append(Warp& warp, Item item) const {
    constexpr std::uint16_t kMostWaits = 0xffff;
    int waits = levels_ - std::exchange(warp.barriers, levels_);
    // A total of no columns only waits.
    for (; waits > kMostWaits; waits -= kMostWaits)
      warp.items.push_back({.kind = ItemKind::kTotal, .waits = kMostWaits});
    if (item.kind == ItemKind::kSum && item.n == 1) item.kind = ItemKind::kSumOne;
    if (item.kind == ItemKind::kMap) {
      item.kind = static_cast<ItemKind>(static_cast<int>(item.kind) + 2 * item.option +
                                        (item.n == 1 ? 1 : 0));
    }
    item.waits = static_cast<std::uint16_t>(waits);
    warp.items.push_back(item);
  }

  std::vector<Warp> warps_;
  int levels_ = 0;
};

}  // namespace baleen::gpu
