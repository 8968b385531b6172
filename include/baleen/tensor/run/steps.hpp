#pragma once

// Hands each step of a tile program to its kernel.

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>

#include "baleen/cpu/kernel_table.hpp"
#include "baleen/tensor/run/memory.hpp"

namespace baleen::run {

/// No instruction set has longer tiles.
inline constexpr int kLongestTile = 64;

/// One tile of a batch, and the areas in which its steps work.
struct Tile {
  int index = 0;
  int rows = 0;
  float* columns = nullptr;
  float* sums = nullptr;
  std::uint32_t noise_key = 0;
  /// The distance to the next tile's columns, if those are in the stash.
  int ahead = 0;
};

inline void load(const cpu::KernelTable& kernels, Memory& memory, const plan::Step& step,
                 const Tile& tile) {
  const auto source_of = [&](const plan::Lookup& lookup) {
    return cpu::RowSource{memory.read(lookup.first), static_cast<std::size_t>(lookup.stride),
                          memory.ids(tile.index, lookup.id_column)};
  };
  const int width = plan::count_of(step.writes);
  if (step.lookups.size() == 1) {
    return kernels.gather(source_of(step.lookups[0]), tile.columns, step.writes.data(), width);
  }
  // Several look-ups are summed as rows in the workspace, and transposed once.
  static constexpr auto kInOrder = [] {
    std::array<std::uint32_t, kLongestTile> ids{};
    std::ranges::iota(ids, 0);
    return ids;
  }();
  const auto stride = static_cast<std::size_t>(kernels.tile_rows);
  std::fill_n(tile.columns, stride * stride, 0.0F);
  std::array<cpu::RowSource, 16> group{};
  for (std::size_t first = 0; first < step.lookups.size(); first += group.size()) {
    const auto count = static_cast<int>(std::min(group.size(), step.lookups.size() - first));
    std::transform(&step.lookups[first], &step.lookups[first] + count, group.begin(), source_of);
    kernels.add_rows(group.data(), count, width, tile.columns);
  }
  kernels.gather({tile.columns, stride, kInOrder.data()}, tile.columns, step.writes.data(), width);
}

inline void run_step(const cpu::KernelTable& kernels, Memory& memory, const plan::Step& step,
                     const Tile& tile) {
  using plan::StepKind;
  const cpu::Placed reads{step.reads.data(), step.read_places.data(), plan::count_of(step.reads)};
  const cpu::Placed writes{step.writes.data(), step.write_places.data(),
                           plan::count_of(step.writes)};
  float* columns = tile.columns;
  switch (step.kind) {
    case StepKind::kLoad: return load(kernels, memory, step, tile);
    case StepKind::kSplat: return kernels.splat(columns, writes, memory.read(step.address));
    case StepKind::kNoise:
      return kernels.noise(columns, writes, tile.noise_key, tile.index * kernels.tile_rows);
    case StepKind::kMap:
      return kernels.map[step.primitive](columns, reads.columns, writes.columns, writes.count);
    case StepKind::kSum:
      return kernels.sum(columns, reads.columns, step.terms.data(), writes.columns, writes.count);
    case StepKind::kMatmul:
      return kernels.matmul(columns, memory.read(step.address), reads, writes);
    case StepKind::kSpill:
      return (memory.stash_outgrows_caches() ? kernels.stream : kernels.copy)(
          columns, reads.columns, memory.stash(tile.index), reads.places, reads.count);
    case StepKind::kReload:
      if (memory.stash_outgrows_caches())
        memory.prefetch_stash(tile.index, writes.places[0], writes.count);
      return kernels.copy(memory.stash(tile.index), writes.places, columns, writes.columns,
                          writes.count);
    case StepKind::kStore:
      return kernels.store_rows(columns, reads.columns, step.stride,
                                memory.stash(tile.index) + step.place);
    case StepKind::kPack: return kernels.store_rows(columns, reads.columns, step.stride, columns);
    case StepKind::kTotal: return kernels.total(columns, reads, tile.rows, tile.sums);
    case StepKind::kScatter:
      return kernels.scatter(columns, step.stride, memory.ids(tile.index, step.id_column),
                             tile.rows, step.width, tile.sums + step.place);
    case StepKind::kOuter:
      return kernels.outer(columns, reads, columns + step.place, step.width, tile.rows, tile.sums,
                           tile.ahead);
  }
}

}  // namespace baleen::run
