#pragma once

// Runs the tasks of a plan: whatever works on whole buffers and not on a tile.

#include <algorithm>
#include <array>
#include <cstdint>

#include "baleen/tensor/run/steps.hpp"

namespace baleen::run {

/// A visitor for plan::Task, for one batch on one thread.
struct TaskRunner {
  const cpu::KernelTable& kernels;
  Memory& memory;
  int rows;
  int thread;

  int tiles() const { return plan::blocks_of(rows, kernels.tile_rows); }
  int rows_in(int tile) const {
    return std::min(kernels.tile_rows, rows - tile * kernels.tile_rows);
  }

  void operator()(const plan::ShardSumTask& task) const {
    float* result = memory.write(task.result);
    std::fill_n(result, task.count, 0.0F);
    for (int shard = 0; shard < plan::shards_for(tiles()); ++shard) {
      kernels.add(memory.shard(shard) + task.first, result, task.count);
    }
  }

  void operator()(const plan::OuterTask& task) const {
    float* result = memory.write(task.result);
    for (int k = 0; k < task.height; ++k) std::fill_n(result + k * task.stride, task.width, 0.0F);
    for (int index = 0; index < tiles(); ++index) {
      const auto ahead = memory.stash(std::min(index + 1, tiles() - 1)) - memory.stash(index);
      const Tile tile{index, rows_in(index),         memory.stash(index), result,
                      0,     static_cast<int>(ahead)};
      for (const plan::Step& step : task.steps) run_step(kernels, memory, step, tile);
    }
  }

  void operator()(const plan::ScatterTask& task) const {
    SparseRows* sparse = task.sparse_output < 0 ? nullptr : &memory.sparse(task.sparse_output);
    float* table = sparse == nullptr ? memory.write(task.result) : sparse->values.data();
    std::fill_n(table, (sparse == nullptr ? task.height : sparse->count) * task.width, 0.0F);
    if (sparse != nullptr) sparse->count = 0;
    std::array<std::uint32_t, kLongestTile> slots{};
    for (int tile = 0; tile < tiles(); ++tile) {
      for (const auto& [stashed, id_column] : task.parts) {
        // Another core may have written these.
        const int ahead = std::min(tile + 2, tiles() - 1);
        cpu::prefetch(memory.stash(ahead) + stashed.place, stashed.stride * kernels.tile_rows);
        cpu::prefetch(memory.ids(ahead, id_column), kernels.tile_rows);
        const std::uint32_t* ids = memory.ids(tile, id_column);
        if (sparse != nullptr) ids = sparse->find_slots(ids, rows_in(tile), slots.data());
        kernels.scatter(memory.stash(tile) + stashed.place, stashed.stride, ids, rows_in(tile),
                        task.width, table);
      }
    }
    if (sparse != nullptr) sparse->forget_slots();
  }

  /// Passes the buffers through the workspace, so that the tile kernels serve here too.
  void operator()(const plan::MapTask& task) const {
    const int length = kernels.tile_rows;
    float* columns = memory.scratch(thread);
    const std::array<int, 3> reads{length, 2 * length, 3 * length};
    const int write = 0;
    for (int first = 0; first < task.count; first += length) {
      const int count = std::min(length, task.count - first);
      for (std::size_t k = 0; k < task.operands.size(); ++k) {
        std::copy_n(memory.read(task.operands[k]) + first, count, columns + reads[k]);
      }
      kernels.map[task.primitive](columns, reads.data(), &write, 1);
      std::copy_n(columns, count, memory.write(task.result) + first);
    }
  }

  void operator()(const plan::RemapTask& task) const {
    float* result = memory.write(task.result);
    std::fill_n(result, task.count, 0.0F);
    for (const Run& run : task.runs) {
      const float* operand = memory.read(task.operands[run.input]);
      if (run.is_copy()) {
        kernels.add(operand + run.from, result + run.to, run.count);
      } else if (run.to_step == 0) {
        double total = result[run.to];
        for (int i = 0; i < run.count; ++i) total += operand[run.source(i)];
        result[run.to] = static_cast<float>(total);
      } else {
        for (int i = 0; i < run.count; ++i) result[run.target(i)] += operand[run.source(i)];
      }
    }
  }

  void operator()(const plan::ProductTask& task) const {
    const auto strided = [&](const plan::Matrix& matrix) {
      return cpu::Strided{memory.read(matrix.first), matrix.row_step, matrix.column_step};
    };
    kernels.product(strided(task.left), strided(task.right), task.height, task.depth, task.width,
                    memory.write(task.result), memory.scratch(thread));
  }
};

}  // namespace baleen::run
