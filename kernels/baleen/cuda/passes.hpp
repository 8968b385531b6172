#pragma once

// What one block does in a launch.

#include <cstddef>
#include <cstdint>

#include "baleen/cuda/tasks.hpp"

namespace baleen::gpu {

/// Where a block finds its program, shared values and columns: in shared memory when fused.
struct Workplace {
  bool is_fused;
  const Item* items;
  const Task* tasks;
  const int* lists;
  const int* levels;
  float* staged;
  float* columns;
};

/// Each thread reads several values before it writes any, so that the reads overlap.
template <class Block, class T>
BALEEN_FORMULA void copy_together(const Block& block, const T* from, T* to, int count) {
  constexpr int kAtOnce = sizeof(T) > sizeof(int) ? 1 : 8;
  const int threads = block.warps() * kLanes;
  block.lanes([&](int lane) {
    for (int first = block.warp() * kLanes + lane; first < count; first += kAtOnce * threads) {
      T values[kAtOnce] = {};
      for (int i = 0; i < kAtOnce; ++i) {
        if (first + i * threads < count) values[i] = from[first + i * threads];
      }
      for (int i = 0; i < kAtOnce; ++i) {
        if (first + i * threads < count) to[first + i * threads] = values[i];
      }
    }
  });
}

/// Rows past the end of the batch repeat its last, so every lane holds real values.
template <class Block>
BALEEN_FORMULA void load_ids(const Block& block, const Step& step, const Tile& tile) {
  const Member& member = step.member;
  const Feed& feed = member.feed;
  block.lanes([&](int lane) {
    const int in_batch = tile.first_row + lane;
    const int position = step.first_position + (in_batch < step.rows ? in_batch : step.rows - 1);
    const std::size_t row =
        feed.rows == nullptr
            ? position - feed.origin
            : feed.rows[math::shuffled(position, feed.row_count, feed.shuffle_key)];
    if (block.warp() == 0) tile.at(0, lane) = bits_as<float>(static_cast<std::uint32_t>(row));
    for (int i = block.warp(); i < member.program.id_columns.size; i += block.warps()) {
      const IdColumn column = member.program.id_columns.data[i];
      const int id =
          static_cast<const int*>(feed.fields[column.field])[row * column.width + column.index];
      tile.at(i + 1, lane) = bits_as<float>(id);
      member.batch_ids[static_cast<std::size_t>(i + 1) * member.program.padded_rows + in_batch] =
          id;
    }
  });
}

/// Runs the tiles of one shard; `part` says which share of each level's items.
template <class Block>
BALEEN_FORMULA void run_shard(const Block& block, const Step& step, const Workplace& place,
                              const Pass& pass, int shard, int part) {
  const Member& member = step.member;
  const Program& program = member.program;
  float* sums = member.shards + static_cast<std::size_t>(shard) * program.shard_size;
  if (pass.begins_stage) {
    block.lanes([&](int lane) {
      for (int i = block.warp() * kLanes + lane; i < pass.shard_size; i += block.warps() * kLanes)
        sums[i] = 0;
    });
  }
  const bool is_fused = place.is_fused;
  for (int index = shard; index < step.tiles; index += step.shards) {
    const int first_row = index * kTileRows;
    const int rows_left = step.rows - first_row;
    const Tile tile{&member,
                    place.lists,
                    is_fused ? place.staged : member.arena,
                    is_fused ? place.columns : member.scratch + first_row,
                    static_cast<std::size_t>(is_fused ? kSharedStride : program.padded_rows),
                    member.stash + static_cast<std::size_t>(index) * program.stash_size,
                    sums,
                    first_row,
                    rows_left < 0           ? 0
                    : rows_left < kTileRows ? rows_left
                                            : kTileRows,
                    step.rows,
                    math::mix(member.noise_key, step.number - 1)};
    if (pass.begins_stage) load_ids(block, step, tile);
    block.sync();
    for (int level = pass.first; level < pass.end; ++level) {
      const int end = place.levels[2 * level + 1];
      for (int i = place.levels[2 * level] + part * block.warps() + block.warp(); i < end;
           i += pass.parts * block.warps()) {
        for (Item item = place.items[i];; item = place.items[item.then]) {
          run_item(block, tile, item);
          if (item.then == 0) break;
        }
      }
      block.sync();
    }
  }
}

/// This block is number `rank` of the `team` that shares the pass.
template <class Block>
BALEEN_FORMULA void run_pass(const Block& block, const Step& step, const Workplace& place,
                             const Pass& pass, int rank, int team) {
  const Program& program = step.member.program;
  if (pass.over_tiles) {
    for (int i = 0; rank < step.shards && i < program.staged.size; ++i) {
      const StagedRange range = program.staged.data[i];
      copy_together(block, step.member.arena + range.from, place.staged + range.to, range.count);
    }
    for (int unit = rank; unit < step.shards * pass.parts; unit += team) {
      run_shard(block, step, place, pass, unit / pass.parts, unit % pass.parts);
    }
    return;
  }
  const Task* tasks = place.tasks;
  for (int chunk = block.warp() * team + rank, low = pass.first; chunk < pass.parts;
       chunk += team * block.warps()) {
    for (int high = pass.end; high - low > 1;) {
      const int middle = (low + high) / 2;
      (tasks[middle].first_chunk <= chunk ? low : high) = middle;
    }
    const Task task = tasks[low];
    run_chunk(block, step, task, chunk - task.first_chunk);
  }
}

/// After the Member, shared memory holds the columns, the staged values and, if there is room, the
/// code.
template <class Block>
BALEEN_FORMULA Workplace move_in(const Block& block, const Program& program, float* shared) {
  const Workplace place{true,
                        program.items.data,
                        program.tasks.data,
                        program.lists.data,
                        program.levels.data,
                        shared + program.columns * kSharedStride,
                        shared};
  if (!program.code_is_shared) return place;
  auto* items = reinterpret_cast<Item*>(place.staged + program.staged_size);
  auto* tasks = reinterpret_cast<Task*>(items + program.items.size);
  auto* lists = reinterpret_cast<int*>(tasks + program.tasks.size);
  int* levels = lists + program.lists.size;
  copy_together(block, place.items, items, program.items.size);
  copy_together(block, place.tasks, tasks, program.tasks.size);
  copy_together(block, place.lists, lists, program.lists.size);
  copy_together(block, place.levels, levels, program.levels.size);
  block.sync();
  return {true, items, tasks, lists, levels, place.staged, place.columns};
}

/// The mode is known when compiling, so that a fused tile is addressed as shared memory.
template <bool Fused, class Block>
BALEEN_FORMULA void run_block(const Block& block, const Launch& launch, int index, float* shared) {
  Member& original = launch.members[Fused ? index / launch.team : 0];
  if (launch.mode == Launch::Mode::kNextStep) {
    return block.lanes([&](int lane) {
      if (block.warp() == 0 && lane == 0) ++original.steps_done;
    });
  }
  if (Fused) {
    // Each team barrier empties L1, and the counters at the Member's end are not to be copied.
    copy_together(block, reinterpret_cast<const char*>(&original), reinterpret_cast<char*>(shared),
                  offsetof(Member, arrivals));
    block.sync();
  }
  const Member& member = Fused ? *reinterpret_cast<const Member*>(shared) : original;
  const Program& program = member.program;

  const Workplace place = Fused
                              ? move_in(block, program, shared + kSharedMemberBytes / sizeof(float))

                              : Workplace{false,
                                          program.items.data,
                                          program.tasks.data,
                                          program.lists.data,
                                          program.levels.data,
                                          nullptr,
                                          nullptr};
  const int team = Fused ? launch.team : launch.blocks;
  const int first = member.feed.first_step + (Fused ? 0 : member.steps_done);
  const int end = Fused ? member.feed.end_step : first + 1;
  const int passes = Fused ? program.passes.size : 1;
  std::uint32_t arrivals = 0;
  for (int in_epoch = first; in_epoch < end; ++in_epoch) {
    const Step step(member, in_epoch);
    for (int i = 0; i < passes; ++i) {
      const Pass pass = Fused ? program.passes.data[i] : launch.pass;
      run_pass(block, step, place, pass, index % team, team);
      if (Fused && team > 1) block.meet(&original.arrivals, arrivals += team);
      block.sync();
    }
  }
}

}  // namespace baleen::gpu
